/* Adding one profile to another. */
#include "model/merge.h"

#include "model/bulk.h"
#include "model/import_events.h"

static bool is_routed_to(const sm_route *routes, size_t count, uint32_t row)
{
    for (size_t i = 0; i < count; i++) {
        if (routes[i].metric.row == row)
            return true;
    }
    return false;
}

static bool units_convert(sm_slice a, sm_slice b)
{
    return sm_slice_equal(a, b) || (sm_unit_ns(a) && sm_unit_ns(b));
}

static void match_metrics(const sm_importer *importer, sm_route *routes, bool by_role)
{
    const sm_profile *from = importer->from, *to = importer->to;
    for (size_t i = 0; i < from->metrics.count; i++) {
        const sm_metric *a = &from->metrics.at[i];
        for (uint32_t row = 0; row < to->metrics.count && routes[i].metric.row == SM_NO_METRIC.row; row++) {
            const sm_metric *b = &to->metrics.at[row];
            bool alike = by_role
                             ? (a->roles & b->roles) != 0
                             : sm_slice_equal(sm_profile_text(from, a->name), sm_profile_text(to, b->name));
            if (alike && units_convert(sm_profile_text(from, a->unit), sm_profile_text(to, b->unit)) &&
                !is_routed_to(routes, from->metrics.count, row))
                routes[i].metric.row = row;
        }
    }
}

static sm_status multiply(int64_t *value, int64_t factor)
{
    return __builtin_mul_overflow(*value, factor, value) ? SM_ERR_LIMIT : SM_OK;
}

/* Brings the receiving metric to the finer of the two units, and finds the factor for the incoming one. */
static sm_status open_route(sm_importer *importer, sm_metric incoming, sm_route *r)
{
    sm_profile *to = importer->to;
    SM_TRY(sm_import_string(importer, &incoming.unit));
    if (r->metric.row == SM_NO_METRIC.row) {
        r->metric.row = (uint32_t)to->metrics.count;
        incoming.magnitude = 0;
        SM_TRY(sm_import_string(importer, &incoming.name));
        return SM_VEC_PUSH(&to->metrics, incoming);
    }
    sm_metric *kept = &to->metrics.at[r->metric.row];
    int64_t incoming_ns = sm_unit_ns(sm_profile_text(to, incoming.unit));
    int64_t kept_ns = sm_unit_ns(sm_profile_text(to, kept->unit));
    if (incoming_ns && incoming_ns < kept_ns) {
        SM_TRY(sm_metric_multiply(to, r->metric, kept_ns / incoming_ns));
        kept->unit = incoming.unit;
    } else if (kept_ns) {
        SM_TRY(multiply(&r->factor, incoming_ns / kept_ns));
    }
    kept->estimated |= incoming.estimated;
    SM_TRY(sm_metric_refine(to, r->metric, incoming.places));
    return multiply(&r->factor, sm_power_of_ten(kept->places - incoming.places));
}

/* Two means add up over a common divisor. Leaves in `*factor` what the incoming values need for that. */
static sm_status align_divisors(sm_profile *to, int64_t divisor, int64_t *factor)
{
    int64_t common = to->divisor;
    for (int64_t rest = divisor; rest;) {
        int64_t next = common % rest;
        common = rest;
        rest = next;
    }
    SM_TRY(multiply(factor, to->divisor / common));
    SM_TRY(multiply(&to->divisor, divisor / common));
    if (to->divisor > INT64_MAX / sm_power_of_ten(SM_MAX_PLACES))
        return SM_ERR_LIMIT;
    for (uint32_t row = 0; row < to->metrics.count; row++)
        SM_TRY(sm_metric_multiply(to, (sm_metric_id){row}, divisor / common));
    return SM_OK;
}

static sm_status route_metrics(sm_importer *importer, int64_t weight, sm_route *routes)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    SM_TRY(align_divisors(to, from->divisor, &weight));
    for (size_t i = 0; i < from->metrics.count; i++)
        routes[i] = (sm_route){SM_NO_METRIC, weight};
    match_metrics(importer, routes, false);
    match_metrics(importer, routes, true);
    if (!to->metrics.count)
        to->default_metric = from->default_metric;
    for (size_t i = 0; i < from->metrics.count; i++) {
        SM_TRY(open_route(importer, from->metrics.at[i], &routes[i]));
        SM_TRY(sm_metric_grow(&to->metrics.at[routes[i].metric.row], from->metrics.at[i].magnitude,
                              routes[i].factor));
    }
    for (size_t i = 0; i < from->offers.count; i++) {
        sm_offer offer = from->offers.at[i];
        SM_TRY(SM_VEC_PUSH(&to->offers, (sm_offer){offer.source + (uint32_t)to->sources.count,
                                                   routes[offer.metric.row].metric}));
    }
    return SM_OK;
}

static sm_status import_key(sm_importer *importer, sm_part part, sm_sum_key key, uint32_t *row)
{
    SM_TRY(sm_import_stack(importer, &key.stack));
    if (key.labels.row)
        SM_TRY(sm_import_labels(importer, &key.labels));
    uint32_t run = key.run ? key.run + importer->to->run_count : 0;
    return sm_profile_row(importer->to, part, (sm_sum_key){key.stack, key.labels, run}, row);
}

/* Finds the receiving row for each incoming one. */
static sm_status route_rows(sm_importer *importer, sm_part part, uint32_t *rows)
{
    const sm_sum_key *keys = importer->from->parts[part].keys.at;
    sm_u32_vec *known = &importer->plain_rows[part];
    for (uint32_t i = 0, count = importer->from->parts[part].keys.count; i < count; i++) {
        if (keys[i].labels.row || keys[i].run) {
            SM_TRY(import_key(importer, part, keys[i], &rows[i]));
            continue;
        }
        SM_TRY(SM_VEC_COVER(known, (size_t)keys[i].stack.row + 1));
        uint32_t *row = &known->at[keys[i].stack.row];
        if (!*row) {
            SM_TRY(import_key(importer, part, keys[i], row));
            ++*row;
        }
        rows[i] = *row - 1;
    }
    return SM_OK;
}

static sm_status merge_part(sm_importer *importer, sm_part part, const sm_route *routes)
{
    const sm_sums *sums = &importer->from->parts[part];
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, sums->keys.count);
    sm_status status = rows ? route_rows(importer, part, rows) : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < sums->columns.count && i < importer->from->metrics.count; i++) {
        const sm_i64_vec *column = &sums->columns.at[i];
        size_t count = column->count < sums->keys.count ? column->count : sums->keys.count;
        if (count)
            status = sm_sums_add_all(&importer->to->parts[part], routes[i].metric, rows, column->at, count,
                                     routes[i].factor);
    }
    free(rows);
    return status;
}

static sm_status merge(sm_importer *importer, sm_function_matcher *matcher, int64_t weight, sm_route *routes)
{
    if (importer->keeps_label_keys)
        SM_TRY(sm_import_label_keys(importer));
    SM_TRY(route_metrics(importer, weight, routes));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(merge_part(importer, part, routes));
    SM_TRY(sm_import_events(importer, &(sm_event_import){routes, (uint32_t)importer->to->sources.count,
                                                         importer->to->run_count, NULL}));
    SM_TRY(sm_function_matcher_run(matcher, importer));
    return sm_import_sources(importer);
}

sm_status sm_profile_merge(sm_importer *importer, sm_function_matcher *matcher, int64_t weight,
                           sm_error *error)
{
    const sm_profile *from = importer->from;
    sm_route *routes = SM_NEW_ARRAY(sm_route, from->metrics.count);
    sm_status status = routes ? merge(importer, matcher, weight, routes) : SM_ERR_MEMORY;
    free(routes);
    if (status == SM_ERR_LIMIT)
        sm_error_set(error, "%s: with this input added, the sums no longer fit in 64 bits",
                     from->sources.count ? sm_profile_text(from, from->sources.at[0].path).at : "merge");
    return status;
}
