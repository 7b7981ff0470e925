/* Adding up profiles. */
#include "model/merge.h"

#include "model/bulk.h"
#include "model/copy.h"
#include "model/import_events.h"
#include "model/rewrite.h"
#include "model/runs.h"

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
    return sm_slice_equal(a, b) ||
           (sm_unit_find(a)->size && sm_unit_find(a)->dimension == sm_unit_find(b)->dimension);
}

/* An input can have several metrics of one quantity, as perf's `period` and `cycles`, so names go first. */
static void match_metrics(const sm_importer *importer, sm_route *routes, bool by_name)
{
    const sm_profile *from = importer->from, *to = importer->to;
    for (size_t i = 0; i < from->metrics.count; i++) {
        const sm_metric *a = &from->metrics.at[i];
        for (uint32_t row = 0; row < to->metrics.count && routes[i].metric.row == SM_NO_METRIC.row; row++) {
            const sm_metric *b = &to->metrics.at[row];
            if (sm_slice_equal(sm_profile_text(from, a->quantity), sm_profile_text(to, b->quantity)) &&
                (!by_name || sm_slice_equal(sm_profile_text(from, a->name), sm_profile_text(to, b->name))) &&
                units_convert(sm_profile_text(from, a->unit), sm_profile_text(to, b->unit)) &&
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
        incoming.base = 0;
        SM_TRY(sm_import_string(importer, &incoming.name));
        SM_TRY(sm_import_string(importer, &incoming.quantity));
        return SM_VEC_PUSH(&to->metrics, incoming);
    }
    sm_metric *kept = &to->metrics.at[r->metric.row];
    if (incoming.unit.row != kept->unit.row) {
        const sm_unit *theirs = sm_unit_find(sm_profile_text(to, incoming.unit)),
                      *ours = sm_unit_find(sm_profile_text(to, kept->unit)),
                      *common = sm_unit_common(ours, theirs);
        SM_TRY(sm_metric_multiply(to, r->metric, ours->size / common->size));
        SM_TRY(multiply(&r->factor, theirs->size / common->size));
        if (common != ours)
            SM_TRY(sm_profile_string(to, sm_slice_of(common->name), &kept->unit));
    }
    kept->estimated |= incoming.estimated;
    SM_TRY(sm_metric_refine(to, r->metric, incoming.places));
    return multiply(&r->factor, sm_power_of_ten(kept->places - incoming.places));
}

/* Two means add up over a common divisor. Leaves in `*factor` what the incoming values need for that. */
static sm_status align_divisors(sm_profile *to, int64_t divisor, int64_t *factor)
{
    int64_t common = (int64_t)sm_common_divisor((uint64_t)to->divisor, (uint64_t)divisor);
    SM_TRY(multiply(factor, to->divisor / common));
    SM_TRY(multiply(&to->divisor, divisor / common));
    if (to->divisor > INT64_MAX / sm_power_of_ten(SM_MAX_PLACES))
        return SM_ERR_LIMIT;
    for (uint32_t row = 0; row < to->metrics.count; row++)
        SM_TRY(sm_metric_multiply(to, (sm_metric_id){row}, divisor / common));
    return SM_OK;
}

/* A sum has a base only if all that went into it had one. Call this before the metric grows. */
static sm_status add_base(sm_metric *sum, const sm_metric *incoming, int64_t factor)
{
    int64_t base = incoming->base;
    SM_TRY(multiply(&base, factor));
    if ((sum->magnitude && !sum->base) || (incoming->magnitude && !base)) {
        sum->base = 0;
        return SM_OK;
    }
    return __builtin_add_overflow(sum->base, base, &sum->base) ? SM_ERR_LIMIT : SM_OK;
}

static sm_status route_metrics(sm_importer *importer, int64_t weight, sm_route *routes)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    SM_TRY(align_divisors(to, from->divisor, &weight));
    for (size_t i = 0; i < from->metrics.count; i++)
        routes[i] = (sm_route){SM_NO_METRIC, weight};
    match_metrics(importer, routes, true);
    match_metrics(importer, routes, false);
    bool sets_default = from->metrics.count && !to->run_count && (from->run_count || !to->metrics.count);
    for (size_t i = 0; i < from->metrics.count; i++) {
        SM_TRY(open_route(importer, from->metrics.at[i], &routes[i]));
        if (from->run_count)
            SM_TRY(add_base(&to->metrics.at[routes[i].metric.row], &from->metrics.at[i], routes[i].factor));
        SM_TRY(sm_metric_grow(&to->metrics.at[routes[i].metric.row], from->metrics.at[i].magnitude,
                              routes[i].factor));
    }
    if (sets_default)
        to->default_metric = routes[from->default_metric.row].metric;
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
    if (!key.run)
        return sm_profile_row(importer->to, part, key, row);
    key.run += importer->to->run_count;
    return SM_DICT_APPEND(&importer->to->parts[part].keys, &key, row);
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
                                                         .runs_before = importer->to->run_count}));
    SM_TRY(sm_function_matcher_run(matcher, importer));
    size_t first = importer->to->sources.count;
    uint32_t runs_before = importer->to->run_count;
    SM_TRY(sm_import_sources(importer));
    for (uint32_t run = 1; weight != 1 && run <= importer->from->run_count; run++)
        SM_TRY(sm_profile_set_run_size(importer->to, runs_before + run,
                                       weight * sm_profile_run_size(importer->from, run)));
    for (size_t i = first; i < importer->to->sources.count && importer->from->metrics.count; i++)
        importer->to->sources.at[i].default_metric = routes[importer->from->default_metric.row].metric;
    return SM_OK;
}

static sm_status merge_imported(sm_importer *importer, sm_function_matcher *matcher, int64_t weight,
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

sm_status sm_merger_add(sm_merger *merger, const sm_profile *profile, int64_t weight, sm_importer *importer,
                        sm_error *error)
{
    if (!merger->sum && !(merger->sum = sm_profile_new()))
        return SM_ERR_MEMORY;
    sm_importer own = {0}, *used = importer ? importer : &own;
    used->from = profile;
    used->to = merger->sum;
    used->keeps_label_keys = merger->keeps_label_keys;
    sm_status status = merge_imported(used, &merger->matcher, weight, error);
    if (!importer)
        sm_importer_fini(&own);
    return status;
}

sm_status sm_merger_finish(sm_merger *merger, sm_status status, sm_profile **sum)
{
    sm_function_matcher_fini(&merger->matcher);
    if (status)
        sm_profile_free(merger->sum);
    *sum = status ? NULL : merger->sum;
    return status;
}

/* A copy that is fit only to be merged from, if the profile itself is not; otherwise NULL. */
static sm_status prepare(const sm_profile *profile, bool keeps_runs, bool keeps_events, sm_profile **copy,
                         sm_error *error)
{
    bool needs_run = keeps_runs && !sm_profile_keeps_runs(profile);
    if (needs_run && profile->run_count > 1)
        return sm_fail(
            error, SM_ERR_ARGUMENT,
            "a profile holds only the sum of its %u runs; read or merge it with STACKMILL_KEEP_RUNS",
            profile->run_count);
    /* A merge takes all functions of one input to be different, so those that were matched must be joined. */
    if (!needs_run && !profile->same_as.count && (keeps_events || !profile->tables.count))
        return SM_OK;
    SM_TRY(sm_profile_copy(profile, keeps_events && !needs_run, copy));
    for (sm_sums *sums = (*copy)->parts; needs_run && sums < (*copy)->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            sums->keys.at[row].run = 1;
    }
    return SM_OK;
}

sm_status sm_profiles_add_up(const sm_profile *const *profiles, size_t count, bool keeps_runs,
                             bool keeps_events, sm_profile **sum, sm_error *error)
{
    sm_merger merger = {0};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < count; i++) {
        sm_profile *copy = NULL;
        status = prepare(profiles[i], keeps_runs, keeps_events, &copy, error);
        status = status ? status : sm_merger_add(&merger, copy ? copy : profiles[i], 1, NULL, error);
        sm_profile_free(copy);
    }
    for (size_t i = 0; merger.sum && !keeps_events && i < merger.sum->sources.count; i++)
        merger.sum->sources.at[i].is_summed = true;
    if (!status && !keeps_runs)
        status = sm_profile_collapse(merger.sum, true, false);
    return sm_merger_finish(&merger, status, sum);
}
