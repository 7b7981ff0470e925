/* Metrics: adding exact values, converting units, and finding the one that a user means. */
#ifndef SM_MODEL_METRIC_H
#define SM_MODEL_METRIC_H

#include "base/number.h"
#include "model/profile.h"
#include "model/units.h"

/* The first of two counts on a line of folded stacks. */
#define SM_METRIC_BEFORE "before"

/* All that is needed to print a metric's stored values. Borrows from the profile. */
typedef struct sm_measure {
    sm_slice name, unit;
    int64_t divisor; /* stored value / divisor = the amount in `unit` */
    bool estimated;
    int64_t base;    /* see sm_metric */
    bool is_partial; /* of calls: a sampler counts only some frames', so 0 means that they are not known */
} sm_measure;

/* Hot. Returns SM_ERR_LIMIT, without a message, if the metric's sums could overflow. */
static inline sm_status sm_profile_add(sm_profile *profile, sm_part part, uint32_t row, sm_metric_id metric,
                                       int64_t value)
{
    if (!value)
        return SM_OK;
    uint64_t *magnitude = &profile->metrics.at[metric.row].magnitude;
    if (SM_UNLIKELY(sm_magnitude(value) > INT64_MAX - *magnitude))
        return SM_ERR_LIMIT;
    sm_sums *sums = &profile->parts[part];
    SM_TRY(SM_VEC_COVER(&sums->columns, (size_t)metric.row + 1));
    sm_i64_vec *column = &sums->columns.at[metric.row];
    /* Covering all that is allocated makes growth rare. */
    if (SM_UNLIKELY(row >= column->count))
        SM_TRY(SM_VEC_COVER(column, (size_t)sums->keys.index.capacity));
    *magnitude += sm_magnitude(value);
    column->at[row] += value;
    return SM_OK;
}

/* Multiplies all that a metric holds by a positive factor. Fails like sm_profile_add(). */
sm_status sm_metric_multiply(sm_profile *profile, sm_metric_id metric, int64_t factor);
/* Makes the metric keep at least this many decimal places. Fails like sm_profile_add(). */
sm_status sm_metric_refine(sm_profile *profile, sm_metric_id metric, unsigned places);

/* Whether `wanted` is the name of a perf event, with or without its modifiers and PMU. */
bool sm_metric_name_matches(sm_slice name, sm_slice wanted);

/* The first metric of exactly this name, or SM_NO_METRIC. */
sm_metric_id sm_metric_named(const sm_profile *profile, sm_slice name);
/* Finds a metric by name, role or quantity; NULL asks for the default. Some sources may lack it. */
sm_status sm_metric_choose(const sm_profile *profile, const char *name, sm_metric_id *metric,
                           sm_error *error);

/* The name by which that finds this metric: its own, or if another has taken that its quantity. Otherwise
 * NULL. */
const char *sm_metric_unique_name(const sm_profile *profile, sm_metric_id metric);

/* For a message: "'cpu'", or "'period' (cycles)" if its name is not its quantity. */
sm_error sm_metric_describe(const sm_profile *profile, sm_metric_id metric);

/* Whether a source has metrics, and not this one. */
bool sm_metric_is_lacking(const sm_profile *profile, sm_metric_id metric, uint32_t source);
/* The first such source, or NULL. */
const sm_source *sm_metric_find_lacking(const sm_profile *profile, sm_metric_id metric);

/* The metric that counts calls, or SM_NO_METRIC unless every source has it. */
sm_metric_id sm_metric_calls(const sm_profile *profile);
/* The calls that go with a metric: SM_NO_METRIC unless just the same sources have both. */
sm_metric_id sm_metric_calls_for(const sm_profile *profile, sm_metric_id metric);

sm_measure sm_metric_measure(const sm_profile *profile, sm_metric_id metric);
/* Its divisor is 0 for SM_NO_METRIC. */
sm_measure sm_metric_calls_measure(const sm_profile *profile, sm_metric_id calls);
/* Whether every function's calls are counted, as by a tracer. */
static inline bool sm_measure_counts_all(const sm_measure *calls)
{
    return calls->divisor && !calls->is_partial;
}
/* Whether a row's calls are known. */
static inline bool sm_measure_knows(const sm_measure *calls, bool has_any)
{
    return has_any ? calls->divisor != 0 : sm_measure_counts_all(calls);
}
/* What to multiply values and their `divisor` by so that a mean keeps six more places, or as many as leave
 * room for a further factor of `headroom`. */
int64_t sm_metrics_mean_scale(const sm_profile *profile, int64_t divisor, int64_t headroom);

/* The sum of all self costs. */
int64_t sm_metric_total(const sm_profile *profile, sm_metric_id metric);
int64_t sm_metric_total_of_runs(const sm_profile *profile, sm_metric_id metric, sm_run_range runs);

#endif
