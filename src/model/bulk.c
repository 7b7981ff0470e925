/* Adding many values of one metric at once. */
#include "model/bulk.h"

sm_status sm_profile_add_all(sm_profile *profile, sm_part part, sm_metric_id metric, const uint32_t *rows,
                             const int64_t *values, size_t count, int64_t factor)
{
    __uint128_t added = 0;
    for (size_t i = 0; i < count; i++)
        added += sm_magnitude(values[i]);
    if (!added || !factor)
        return SM_OK;
    uint64_t *magnitude = &profile->metrics.at[metric.row].magnitude;
    if (added > (INT64_MAX - *magnitude) / (uint64_t)factor)
        return SM_ERR_LIMIT;
    sm_sums *sums = &profile->parts[part];
    SM_TRY(SM_VEC_COVER(&sums->columns, (size_t)metric.row + 1));
    SM_TRY(SM_VEC_COVER(&sums->columns.at[metric.row], (size_t)sums->keys.count));
    *magnitude += (uint64_t)added * (uint64_t)factor;
    int64_t *column = sums->columns.at[metric.row].at;
    for (size_t i = 0; i < count; i++)
        column[rows[i]] += values[i] * factor;
    return SM_OK;
}
