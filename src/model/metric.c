/* Metrics: units, scaling and look-up. */
#include "model/metric.h"

#include "base/text.h"

enum { MAX_NAMED = 3, MAX_LISTED = 12 };

sm_status sm_metric_multiply(sm_profile *profile, sm_metric_id metric, int64_t factor)
{
    if (factor == 1)
        return SM_OK;
    uint64_t *magnitude = &profile->metrics.at[metric.row].magnitude;
    if (*magnitude > (uint64_t)(INT64_MAX / factor))
        return SM_ERR_LIMIT;
    *magnitude *= (uint64_t)factor;
    for (size_t i = 0; i < profile->tables.count; i++) {
        for (size_t k = 0; k < profile->tables.at[i].rules.count; k++) {
            sm_event_rule *rule = &profile->tables.at[i].rules.at[k];
            if (rule->metric.row == metric.row && __builtin_mul_overflow(rule->factor, factor, &rule->factor))
                return SM_ERR_LIMIT;
        }
    }
    for (sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        if (metric.row >= sums->columns.count)
            continue;
        sm_i64_vec *column = &sums->columns.at[metric.row];
        for (size_t row = 0; row < column->count; row++)
            column->at[row] *= factor;
    }
    return SM_OK;
}

sm_status sm_metric_refine(sm_profile *profile, sm_metric_id metric, unsigned places)
{
    unsigned *kept = &profile->metrics.at[metric.row].places;
    if (places > *kept) {
        SM_TRY(sm_metric_multiply(profile, metric, sm_power_of_ten(places - *kept)));
        *kept = places;
    }
    return SM_OK;
}

static bool starts_with_event(sm_slice name, sm_slice wanted)
{
    return sm_slice_equal(sm_slice_head(name, wanted.size), wanted) &&
           (name.size == wanted.size || (name.at[wanted.size] && strchr(":/,", name.at[wanted.size])));
}

bool sm_metric_name_matches(sm_slice name, sm_slice wanted)
{
    const char *slash = memchr(name.at, '/', name.size);
    return starts_with_event(name, wanted) ||
           (slash && starts_with_event(sm_slice_between(slash + 1, name.at + name.size), wanted));
}

static unsigned role_named(sm_slice name)
{
    static const char *const names[] = {"time", "cpu", "memory", "calls", "alloc_space", "inuse_space"};
    for (size_t i = 0; i < SM_COUNT(names); i++) {
        if (sm_slice_is(name, names[i]))
            return 1U << i;
    }
    return 0;
}

static size_t count_offers(const sm_profile *profile, sm_metric_id metric)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->offers.count; i++)
        count += profile->offers.at[i].metric.row == metric.row;
    return count;
}

static sm_metric_id find_role(const sm_profile *profile, unsigned role)
{
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        if (profile->metrics.at[row].roles & role)
            return (sm_metric_id){row};
    }
    return SM_NO_METRIC;
}

static sm_slice name_of(const sm_profile *profile, uint32_t row)
{
    return sm_profile_text(profile, profile->metrics.at[row].name);
}

static void explain_hint(const sm_profile *profile, const sm_source *source, sm_error *error)
{
    if (source->hint.row)
        sm_error_append(error, "\n%s", sm_profile_text(profile, source->hint).at);
}

static sm_status fail_unknown(const sm_profile *profile, sm_slice wanted, sm_error *error)
{
    const sm_source *first = &profile->sources.at[0];
    sm_error_set(error, "%s has no metric '%s'",
                 profile->sources.count == 1 ? sm_profile_text(profile, first->path).at : "the input",
                 wanted.at);
    sm_suggestion suggestion = {.typed = wanted};
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        sm_suggestion_offer(&suggestion, name_of(profile, row));
        if (row < MAX_LISTED)
            sm_error_append(error, "%s%s", row ? ", " : " (it has ", name_of(profile, row).at);
    }
    if (profile->metrics.count)
        sm_error_append(error, profile->metrics.count > MAX_LISTED ? ", ...)" : ")");
    sm_suggestion_explain(&suggestion, error);
    explain_hint(profile, first, error);
    return SM_ERR_NOT_FOUND;
}

static sm_status find(const sm_profile *profile, sm_slice wanted, sm_metric_id *metric, sm_error *error)
{
    for (metric->row = 0; metric->row < profile->metrics.count; metric->row++) {
        if (sm_slice_equal(name_of(profile, metric->row), wanted))
            return SM_OK;
    }
    *metric = find_role(profile, role_named(wanted));
    if (metric->row != SM_NO_METRIC.row)
        return SM_OK;
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        if (!sm_metric_name_matches(name_of(profile, row), wanted))
            continue;
        if (metric->row != SM_NO_METRIC.row)
            return sm_fail(error, SM_ERR_NOT_FOUND, "metric '%s' could be '%s' or '%s'; give the full name",
                           wanted.at, name_of(profile, metric->row).at, name_of(profile, row).at);
        metric->row = row;
    }
    return metric->row == SM_NO_METRIC.row ? fail_unknown(profile, wanted, error) : SM_OK;
}

/* A source without any metric was left out, with a warning of its own, so it lacks nothing. */
static const sm_source *next_lacking(const sm_profile *profile, sm_metric_id metric, size_t *offer)
{
    while (*offer < profile->offers.count) {
        uint32_t source = profile->offers.at[*offer].source;
        bool offered = false;
        for (; *offer < profile->offers.count && profile->offers.at[*offer].source == source; ++*offer)
            offered |= profile->offers.at[*offer].metric.row == metric.row;
        if (!offered)
            return &profile->sources.at[source];
    }
    return NULL;
}

static sm_status check_sources(const sm_profile *profile, sm_metric_id metric, sm_error *error)
{
    size_t offer = 0, count = 0;
    const sm_source *first = next_lacking(profile, metric, &offer);
    if (!first)
        return SM_OK;
    sm_measure measure = sm_metric_measure(profile, metric);
    sm_error_set(error, "metric '%s' (%s) is missing from", measure.name.at, measure.unit.at);
    for (const sm_source *source = first; source; source = next_lacking(profile, metric, &offer)) {
        if (count++ < MAX_NAMED)
            sm_error_append(error, "%s %s", source == first ? "" : ",",
                            sm_profile_text(profile, source->path).at);
    }
    if (count > MAX_NAMED)
        sm_error_append(error, " and %zu more", count - MAX_NAMED);
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        if (count_offers(profile, (sm_metric_id){row}) == profile->sources.count) {
            sm_error_append(error, "; all inputs have '%s'", name_of(profile, row).at);
            break;
        }
    }
    explain_hint(profile, first, error);
    return SM_ERR_NOT_FOUND;
}

sm_status sm_metric_choose(const sm_profile *profile, const char *name, sm_metric_id *metric, sm_error *error)
{
    if (!profile->metrics.count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "the input holds no profile data");
    *metric = profile->default_metric;
    if (name)
        SM_TRY(find(profile, sm_slice_of(name), metric, error));
    return check_sources(profile, *metric, error);
}

sm_metric_id sm_metric_calls(const sm_profile *profile)
{
    sm_metric_id metric = find_role(profile, SM_ROLE_CALLS);
    size_t offer = 0;
    return next_lacking(profile, metric, &offer) ? SM_NO_METRIC : metric;
}

sm_measure sm_metric_measure(const sm_profile *profile, sm_metric_id metric)
{
    const sm_metric *m = &profile->metrics.at[metric.row];
    return (sm_measure){sm_profile_text(profile, m->name), sm_profile_text(profile, m->unit),
                        profile->divisor * sm_power_of_ten(m->places), m->estimated};
}

int64_t sm_metric_total(const sm_profile *profile, sm_metric_id metric)
{
    int64_t total = 0;
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        for (uint32_t row = 0; row < profile->parts[part].keys.count; row++)
            total += sm_sums_value(&profile->parts[part], metric, row);
    }
    return total;
}
