/* A mean or a decimal is exact in pprof only if a finer unit makes it whole. Only time has finer units. */
#include "write/pprof/values.h"

#include "codec/proto/pprof_schema.h"

static bool is_whole(const sm_profile *profile, const sm_pprof_type *type)
{
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; type->factor % type->divisor && row < sums->keys.count; row++) {
        if ((__int128_t)sm_sums_value(sums, type->metric, row) * type->factor % type->divisor)
            return false;
    }
    return true;
}

static sm_pprof_type fit(const sm_write_job *job, sm_metric_id metric)
{
    const sm_profile *profile = job->profile;
    sm_measure measure = sm_metric_measure(profile, metric);
    sm_pprof_type type = {metric, measure.name, sm_pprof_unit(measure.unit, true), 1, measure.divisor, 0};
    int64_t unit_ns = sm_unit_ns(measure.unit);
    bool is_ours_alone = unit_ns && sm_slice_equal(type.unit, measure.unit);
    bool fits_ns = (__int128_t)profile->metrics.at[metric.row].magnitude * unit_ns / type.divisor < INT64_MAX;
    if (unit_ns && fits_ns && (is_ours_alone || !is_whole(profile, &type))) {
        type.unit = sm_pprof_unit(SM_SLICE("ns"), true);
        type.factor = unit_ns;
    }
    if (!is_whole(profile, &type))
        sm_write_note(
            job, "'%s' is rounded, since pprof cannot hold fractions; its total is kept to the nearest unit",
            type.name.at);
    return type;
}

sm_status sm_pprof_types_choose(sm_pprof_types *types, const sm_write_job *job)
{
    for (sm_metric_id metric = {0}; metric.row < job->profile->metrics.count; metric.row++) {
        if (metric.row == job->metric.row || !sm_metric_find_lacking(job->profile, metric))
            SM_TRY(SM_VEC_PUSH(types, fit(job, metric)));
        else
            sm_write_note(job, "'%s' is left out, since not every input has it",
                          sm_metric_measure(job->profile, metric).name.at);
    }
    return SM_OK;
}

int64_t sm_pprof_type_next(sm_pprof_type *type, int64_t stored)
{
    if (type->divisor == 1 || !stored)
        return stored * type->factor;
    __int128_t exact = (__int128_t)stored * type->factor;
    if (exact % type->divisor == 0)
        return (int64_t)(exact / type->divisor);
    exact += type->remainder;
    __int128_t value = sm_divide_rounded(exact, type->divisor);
    type->remainder = (int64_t)(exact - value * type->divisor);
    return (int64_t)value;
}
