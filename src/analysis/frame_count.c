/* Adding up the depths of stacks. */
#include "analysis/frame_count.h"

#include <inttypes.h>

enum { MAX_WRITTEN = 2000000000 };

static bool has_cost(const sm_sums *samples, uint32_t row)
{
    for (sm_metric_id m = {0}; m.row < samples->columns.count; m.row++) {
        if (sm_sums_value(samples, m, row))
            return true;
    }
    return false;
}

/* Each stack counts once. */
static sm_status count_frames(const sm_profile *profile, uint64_t *frames)
{
    uint32_t *depths = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    if (!depths)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        depths[row] = depths[profile->stacks.at[row].parent.row] + 1;
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        if (has_cost(samples, row)) {
            *frames += depths[samples->keys.at[row].stack.row];
            depths[samples->keys.at[row].stack.row] = 0;
        }
    }
    free(depths);
    return SM_OK;
}

sm_status sm_frames_check_stacks(const sm_profile *profile, sm_error *error)
{
    uint64_t frames = 0;
    SM_TRY(count_frames(profile, &frames));
    if (frames <= MAX_WRITTEN)
        return SM_OK;
    return sm_fail(error, SM_ERR_LIMIT,
                   "written out in full, the stacks have %" PRIu64 " frames, and the limit is %d; "
                   "--prune or --hide makes them fewer, and a .mill file holds them all",
                   frames, MAX_WRITTEN);
}
