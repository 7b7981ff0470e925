/* Adding many values of one metric at once. */
#include "model/bulk.h"

sm_status sm_metric_grow(sm_metric *metric, uint64_t magnitude, int64_t factor)
{
    __uint128_t grown = (__uint128_t)magnitude * (uint64_t)factor + metric->magnitude;
    if (grown > INT64_MAX)
        return SM_ERR_LIMIT;
    metric->magnitude = (uint64_t)grown;
    return SM_OK;
}

sm_status sm_sums_add_all(sm_sums *sums, sm_metric_id metric, const uint32_t *rows, const int64_t *values,
                          size_t count, int64_t factor)
{
    SM_TRY(SM_VEC_COVER(&sums->columns, (size_t)metric.row + 1));
    if (!sums->keys.index.slots) /* grow in the same strides as appended keys */
        SM_TRY(SM_VEC_RESERVE(&sums->columns.at[metric.row], sums->keys.index.mask));
    SM_TRY(SM_VEC_COVER(&sums->columns.at[metric.row], (size_t)sums->keys.count));
    int64_t *column = sums->columns.at[metric.row].at;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        column[rows[i]] += values[i] * factor;
    return SM_OK;
}

sm_status sm_profile_add_all(sm_profile *profile, sm_part part, sm_metric_id metric, const uint32_t *rows,
                             const int64_t *values, size_t count, int64_t factor)
{
    uint64_t added = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (SM_UNLIKELY(__builtin_add_overflow(added, sm_magnitude(values[i]), &added)))
            return factor ? SM_ERR_LIMIT : SM_OK;
    }
    if (!added || !factor)
        return SM_OK;
    SM_TRY(sm_metric_grow(&profile->metrics.at[metric.row], added, factor));
    return sm_sums_add_all(&profile->parts[part], metric, rows, values, count, factor);
}
