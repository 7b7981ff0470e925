/* Adding many values of one metric at once. */
#ifndef SM_MODEL_BULK_H
#define SM_MODEL_BULK_H

#include "model/metric.h"

/* Adds values[i] * factor to rows[i], for a factor of 0 or more. Fails like sm_profile_add(), and then adds
 * nothing. Checking once for all makes it several times as fast in the XHProf merge benchmark. */
sm_status sm_profile_add_all(sm_profile *profile, sm_part part, sm_metric_id metric, const uint32_t *rows,
                             const int64_t *values, size_t count, int64_t factor);

/* Its two steps, for a caller that knows a bound on the sum of the values' magnitudes. */
sm_status sm_metric_grow(sm_metric *metric, uint64_t magnitude, int64_t factor);
sm_status sm_sums_add_all(sm_sums *sums, sm_metric_id metric, const uint32_t *rows, const int64_t *values,
                          size_t count, int64_t factor);

enum { SM_SUMS_AHEAD = 16 };

/* For a loop that adds to the rows of these stacks in turn, most of them new: starts to fetch what the next
 * SM_SUMS_AHEAD will need (benchmark: top-pprof). The sums must have an index. */
__attribute__((always_inline)) static inline void sm_sums_prefetch(const sm_sums *sums,
                                                                   const sm_stack_id *stacks)
{
    const sm_dict_index *index = &sums->keys.index;
    sm_sum_key far = {.stack = stacks[SM_SUMS_AHEAD]}, near = {.stack = stacks[SM_SUMS_AHEAD / 2]};
    __builtin_prefetch(&index->slots[sm_dict_hash(&far, sizeof far) & index->mask]);
    uint32_t taken = index->slots[sm_dict_hash(&near, sizeof near) & index->mask];
    __builtin_prefetch(&sums->keys.at[taken - (taken > 0)]);
    for (size_t i = 0; i < sums->columns.count; i++) {
        if (sums->keys.count + SM_SUMS_AHEAD < sums->columns.at[i].count)
            __builtin_prefetch(&sums->columns.at[i].at[sums->keys.count + SM_SUMS_AHEAD]);
    }
}

#endif
