/* Summing by stack. Nothing here can overflow, since a profile bounds the sum of each metric's magnitudes. */
#include "analysis/stacks.h"

#include <inttypes.h>

#include "base/huge_pages.h"

enum { PREFETCH_ROWS = 64, MAX_WRITTEN = 2000000000 };

int64_t *sm_stacks_sum(const sm_profile *profile, sm_metric_id metric, sm_run_range runs, bool with_callees)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, runs.first, runs.last);
    int64_t *sums = sm_huge_pages_offer(SM_NEW_ARRAY(int64_t, profile->stacks.count));
    for (uint32_t row = rows.begin; sums && row < rows.end; row++) {
        if (row + PREFETCH_ROWS < rows.end)
            __builtin_prefetch(&sums[samples->keys.at[row + PREFETCH_ROWS].stack.row]);
        sums[samples->keys.at[row].stack.row] += sm_sums_value(samples, metric, row);
    }
    if (sums && with_callees && rows.begin < rows.end)
        sm_stacks_accumulate(profile, sums);
    return sums;
}

/* A parent's row precedes its children's, so one backward pass is enough. It is often the row just before,
 * and then the cost is handed on without a trip through memory (benchmark: top-pprof). */
void sm_stacks_accumulate(const sm_profile *profile, int64_t *costs)
{
    const sm_stack *stacks = profile->stacks.at;
    int64_t carried = 0;
    for (uint32_t row = profile->stacks.count; row-- > 1;) {
        int64_t cost = costs[row] + carried;
        carried = 0;
        if (!cost && !costs[row])
            continue;
        if (row > PREFETCH_ROWS)
            __builtin_prefetch(&costs[stacks[row - PREFETCH_ROWS].parent.row]);
        costs[row] = cost;
        if (stacks[row].parent.row == row - 1)
            carried = cost;
        else
            costs[stacks[row].parent.row] += cost;
    }
    costs[0] += carried;
}

uint32_t *sm_stacks_depths(const sm_profile *profile)
{
    uint32_t *depths = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    for (uint32_t row = 1; depths && row < profile->stacks.count; row++)
        depths[row] = depths[profile->stacks.at[row].parent.row] + 1;
    return depths;
}

sm_status sm_stacks_check_size(const sm_profile *profile, sm_error *error)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    uint32_t *depths = sm_stacks_depths(profile);
    if (!depths)
        return SM_ERR_MEMORY;
    uint64_t frames = 0;
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        if (!sm_sums_is_zero(samples, row)) {
            frames += depths[samples->keys.at[row].stack.row];
            depths[samples->keys.at[row].stack.row] = 0; /* each stack counts once */
        }
    }
    free(depths);
    if (frames <= MAX_WRITTEN)
        return SM_OK;
    return sm_fail(error, SM_ERR_LIMIT,
                   "written out in full, the stacks have %" PRIu64 " frames, and the limit is %d; "
                   "--prune or --hide makes them fewer, and a .mill file holds them all",
                   frames, MAX_WRITTEN);
}
