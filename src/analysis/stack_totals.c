/* Summing by stack. Nothing here can overflow, since a profile bounds the sum of each metric's magnitudes. */
#include "analysis/stack_totals.h"

enum { PREFETCH_ROWS = 16 };

int64_t *sm_stacks_sum(const sm_profile *profile, sm_metric_id metric, sm_run_range runs, bool with_callees)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, runs.first, runs.last);
    int64_t *sums = SM_NEW_ARRAY(int64_t, profile->stacks.count);
    for (uint32_t row = rows.begin; sums && row < rows.end; row++) {
        if (row + PREFETCH_ROWS < rows.end)
            __builtin_prefetch(&sums[samples->keys.at[row + PREFETCH_ROWS].stack.row]);
        sums[samples->keys.at[row].stack.row] += sm_sums_value(samples, metric, row);
    }
    if (sums && with_callees && rows.begin < rows.end)
        sm_stacks_accumulate(profile, sums);
    return sums;
}

/* A parent's row precedes its children's, so one backward pass is enough. */
void sm_stacks_accumulate(const sm_profile *profile, int64_t *costs)
{
    const sm_stack *stacks = profile->stacks.at;
    for (uint32_t row = profile->stacks.count; row-- > 1;) {
        if (!costs[row])
            continue;
        if (row > PREFETCH_ROWS)
            __builtin_prefetch(&costs[stacks[row - PREFETCH_ROWS].parent.row]);
        costs[stacks[row].parent.row] += costs[row];
    }
}
