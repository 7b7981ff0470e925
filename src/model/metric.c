/* Metrics: units, scaling and look-up. */
#include "model/metric.h"

#include "base/text.h"
#include "model/quantity.h"

enum { MAX_LISTED = 12 };

sm_status sm_metric_multiply(sm_profile *profile, sm_metric_id metric, int64_t factor)
{
    if (factor == 1)
        return SM_OK;
    sm_metric *own = &profile->metrics.at[metric.row];
    if (own->magnitude > (uint64_t)(INT64_MAX / factor) || own->base > INT64_MAX / factor)
        return SM_ERR_LIMIT;
    own->magnitude *= (uint64_t)factor;
    own->base *= factor;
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

/* The first source with metrics that has `had`, unless that is SM_NO_METRIC, and lacks `lacked`. */
static const sm_source *find_source(const sm_profile *profile, sm_metric_id had, sm_metric_id lacked)
{
    for (size_t at = 0; at < profile->offers.count;) {
        uint32_t source = profile->offers.at[at].source;
        bool has = had.row == SM_NO_METRIC.row, lacks = true;
        for (; at < profile->offers.count && profile->offers.at[at].source == source; at++) {
            has |= profile->offers.at[at].metric.row == had.row;
            lacks &= profile->offers.at[at].metric.row != lacked.row;
        }
        if (has && lacks)
            return &profile->sources.at[source];
    }
    return NULL;
}

/* A wait is the time of its own input only. */
static sm_metric_id find_role(const sm_profile *profile, unsigned role)
{
    sm_metric_id found = SM_NO_METRIC;
    for (uint32_t row = (uint32_t)profile->metrics.count; row--;) {
        bool is_wait = sm_slice_is(sm_profile_text(profile, profile->metrics.at[row].quantity), "delay");
        if ((profile->metrics.at[row].roles & role) && (!is_wait || found.row == SM_NO_METRIC.row))
            found.row = row;
    }
    return found;
}

static sm_slice name_of(const sm_profile *profile, uint32_t row)
{
    return sm_profile_text(profile, profile->metrics.at[row].name);
}

sm_error sm_metric_describe(const sm_profile *profile, sm_metric_id metric)
{
    sm_slice quantity = sm_profile_text(profile, profile->metrics.at[metric.row].quantity);
    sm_error text;
    sm_error_set(&text, "'%s'", name_of(profile, metric.row).at);
    if (!sm_slice_equal(quantity, name_of(profile, metric.row)))
        sm_error_append(&text, " (%s)", quantity.at);
    return text;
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
    if (first->hint.row)
        sm_error_append(error, "\n%s", sm_profile_text(profile, first->hint).at);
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
    /* Another input's name for it may have been the one that was kept. */
    for (uint32_t row = 0; row < profile->metrics.count && metric->row == SM_NO_METRIC.row; row++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->metrics.at[row].quantity),
                           sm_quantity_named(wanted)) &&
            (profile->sources.count > 1 || sm_slice_equal(sm_quantity_named(wanted), wanted)))
            metric->row = row;
    }
    return metric->row == SM_NO_METRIC.row ? fail_unknown(profile, wanted, error) : SM_OK;
}

sm_metric_id sm_metric_named(const sm_profile *profile, sm_slice name)
{
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->metrics.at[metric.row].name), name))
            return metric;
    }
    return SM_NO_METRIC;
}

sm_status sm_metric_choose(const sm_profile *profile, const char *name, sm_metric_id *metric, sm_error *error)
{
    if (!profile->metrics.count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "the input holds no profile data");
    *metric = profile->default_metric;
    if (name)
        SM_TRY(find(profile, sm_slice_of(name), metric, error));
    /* Where inputs have a quantity under two names, one name may be that of them all. */
    for (sm_metric_id other = {0}; other.row < profile->metrics.count; other.row++) {
        if (other.row != metric->row &&
            profile->metrics.at[other.row].quantity.row == profile->metrics.at[metric->row].quantity.row &&
            profile->metrics.at[other.row].unit.row == profile->metrics.at[metric->row].unit.row &&
            find_source(profile, other, *metric) && !find_source(profile, *metric, other))
            *metric = other;
    }
    return SM_OK;
}

const char *sm_metric_unique_name(const sm_profile *profile, sm_metric_id metric)
{
    const sm_string_id names[] = {profile->metrics.at[metric.row].name,
                                  profile->metrics.at[metric.row].quantity};
    for (size_t i = 0; i < SM_COUNT(names); i++) {
        sm_metric_id found;
        const char *name = sm_profile_text(profile, names[i]).at;
        if (!sm_metric_choose(profile, name, &found, &(sm_error){0}) && found.row == metric.row)
            return name;
    }
    return NULL;
}

bool sm_metric_is_lacking(const sm_profile *profile, sm_metric_id metric, uint32_t source)
{
    size_t first = 0;
    for (size_t end = profile->offers.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (profile->offers.at[middle].source < source)
            first = middle + 1;
        else
            end = middle;
    }
    size_t at = first;
    for (; at < profile->offers.count && profile->offers.at[at].source == source; at++) {
        if (profile->offers.at[at].metric.row == metric.row)
            return false;
    }
    return at > first;
}

const sm_source *sm_metric_find_lacking(const sm_profile *profile, sm_metric_id metric)
{
    return find_source(profile, SM_NO_METRIC, metric);
}

sm_metric_id sm_metric_calls(const sm_profile *profile)
{
    sm_metric_id calls = find_role(profile, SM_ROLE_CALLS);
    return sm_metric_find_lacking(profile, calls) ? SM_NO_METRIC : calls;
}

sm_metric_id sm_metric_calls_for(const sm_profile *profile, sm_metric_id metric)
{
    sm_metric_id calls = find_role(profile, SM_ROLE_CALLS);
    return find_source(profile, calls, metric) || find_source(profile, metric, calls) ? SM_NO_METRIC : calls;
}

/* Whether some source has both calls and a count of samples. */
static bool samples_and_counts(const sm_profile *profile, sm_metric_id calls)
{
    unsigned found = 0;
    for (size_t i = 0; i < profile->offers.count && found != 3; i++) {
        sm_offer offer = profile->offers.at[i];
        found *= i && offer.source == profile->offers.at[i - 1].source;
        found |=
            offer.metric.row == calls.row ? 1
            : sm_slice_is(sm_profile_text(profile, profile->metrics.at[offer.metric.row].name), "samples")
                ? 2
                : 0;
    }
    return found == 3;
}

sm_measure sm_metric_calls_measure(const sm_profile *profile, sm_metric_id calls)
{
    int64_t divisor = calls.row == SM_NO_METRIC.row ? 0 : sm_metric_measure(profile, calls).divisor;
    return (sm_measure){SM_SLICE("calls"), SM_SLICE("count"), .divisor = divisor,
                        .is_partial = divisor && samples_and_counts(profile, calls)};
}

sm_measure sm_metric_measure(const sm_profile *profile, sm_metric_id metric)
{
    const sm_metric *m = &profile->metrics.at[metric.row];
    return (sm_measure){sm_profile_text(profile, m->name), sm_profile_text(profile, m->unit),
                        profile->divisor * sm_power_of_ten(m->places), m->estimated, .base = m->base};
}

int64_t sm_metrics_mean_scale(const sm_profile *profile, int64_t divisor, int64_t headroom)
{
    uint64_t largest = (uint64_t)divisor;
    for (size_t i = 0; i < profile->metrics.count; i++)
        largest = profile->metrics.at[i].magnitude > largest ? profile->metrics.at[i].magnitude : largest;
    int64_t scale = 1;
    for (unsigned places = 0; places < SM_MAX_PLACES; places++)
        scale *= largest < (uint64_t)(INT64_MAX / 10 / headroom / scale) ? 10 : 1;
    return scale;
}

int64_t sm_metric_total_of_runs(const sm_profile *profile, sm_metric_id metric, sm_run_range runs)
{
    int64_t total = 0;
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        sm_row_range rows = sm_sums_of_runs(&profile->parts[part], runs.first, runs.last);
        for (uint32_t row = rows.begin; row < rows.end; row++)
            total += sm_sums_value(&profile->parts[part], metric, row);
    }
    return total;
}

int64_t sm_metric_total(const sm_profile *profile, sm_metric_id metric)
{
    return sm_metric_total_of_runs(profile, metric, (sm_run_range){0});
}
