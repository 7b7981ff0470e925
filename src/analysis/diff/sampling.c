/* Few formats say how they measure, so most of this is read from the values. */
#include "analysis/diff/sampling.h"

#include "model/quantity.h"

enum {
    /* Round values share a divisor by chance. This many nanoseconds is sampling at 20 kHz. */
    SHORTEST_PERIOD = 50000,
    FEWEST_STACKS = 8, /* for times to show a period as their common divisor */
    /* Some stack of a sampled profile is rare. If even the lightest has more, the values are no counts. */
    MOST_IN_LIGHTEST = 10000
};

static bool states_period(const sm_profile *profile)
{
    for (const sm_source *source = profile->sources.at; source < profile->sources.at + profile->sources.count;
         source++) {
        if (source->runs && !source->period)
            return false;
    }
    return true;
}

sm_sampling sm_sampling_find(const sm_profile *profile, sm_metric_id metric, sm_run_range runs)
{
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    sm_slice unit = sm_metric_measure(profile, metric).unit;
    sm_sampling measured = {sm_unit_ns(unit) ? SM_TIMED : SM_COUNTED, 0};
    sm_metric_id calls = sm_metric_calls_for(profile, metric);
    sm_measure of_calls = sm_metric_calls_measure(profile, calls);
    if (sm_measure_counts_all(&of_calls) || calls.row == metric.row ||
        sm_unit_find(unit)->dimension == SM_SIZE)
        return measured;
    sm_metric_id samples = sm_metric_named(profile, sm_slice_of("samples"));
    uint64_t step = 0, lightest = UINT64_MAX, cost = 0, count = 0, stacks = 0;
    for (sm_row_range rows = sm_sums_of_runs(sums, runs.first, runs.last); rows.begin < rows.end;
         rows.begin++) {
        uint64_t value = sm_magnitude(sm_sums_value(sums, metric, rows.begin));
        if (!value)
            continue;
        step = step == 1 ? 1 : sm_common_divisor(value, step);
        lightest = value < lightest ? value : lightest;
        cost += value;
        stacks++;
        count += sm_magnitude(sm_sums_value(sums, samples, rows.begin));
    }
    if (count && samples.row != metric.row)
        return (sm_sampling){SM_SAMPLED, (double)cost / (double)count};
    bool shows_period = (stacks >= FEWEST_STACKS || states_period(profile)) &&
                        (double)step * (double)sm_unit_ns(unit) >= SHORTEST_PERIOD;
    if (sm_unit_ns(unit))
        return shows_period ? (sm_sampling){SM_SAMPLED, (double)step} : measured;
    /* Folded stacks do not say what they hold: samples, their periods, or times. */
    bool is_unknown = sm_metric_is_unknown(profile, metric);
    step = is_unknown && stacks > 1 && step >= SHORTEST_PERIOD ? step : 1;
    return is_unknown && cost && lightest / step > MOST_IN_LIGHTEST ? (sm_sampling){SM_TIMED, 0}
                                                                    : (sm_sampling){SM_SAMPLED, (double)step};
}
