/* Splitting functions by recursion level. */
#include "analysis/levels.h"

#include "model/rewrite.h"

typedef struct splitting {
    sm_rewrite rewrite;
    sm_profile *profile;
    sm_frame_id *frames; /* by old row: the new one */
    sm_stack_id *stacks;
    sm_buffer name;
    bool may_recur;
} splitting;

static sm_status split_frame(splitting *s, uint32_t row)
{
    sm_profile *profile = s->profile;
    sm_frame frame = profile->frames.at[row];
    if (frame.level.row) {
        sm_function function = profile->functions.at[sm_profile_identity(profile, frame.function).row];
        s->name.count = 0;
        sm_buffer_add(&s->name, sm_profile_text(profile, function.name));
        sm_buffer_add(&s->name, sm_profile_text(profile, frame.level));
        SM_TRY(s->name.status);
        SM_TRY(sm_profile_string(profile, sm_buffer_slice(&s->name), &function.name));
        SM_TRY(sm_profile_function(profile, &function, &frame.function));
        /* Callgrind's last level stands for all deeper ones too. */
        s->may_recur |= sm_profile_text(profile, frame.level).at[0] != '@';
        frame.level.row = 0;
    }
    return sm_profile_frame(profile, &frame, &s->frames[row]);
}

static sm_status split(splitting *s)
{
    sm_profile *profile = s->profile;
    for (uint32_t row = 1, count = profile->frames.count; row < count; row++)
        SM_TRY(split_frame(s, row));
    for (uint32_t row = 1, count = profile->stacks.count; row < count; row++) {
        sm_stack stack = profile->stacks.at[row];
        SM_TRY(sm_profile_stack(profile, s->stacks[stack.parent.row], s->frames[stack.frame.row],
                                &s->stacks[row]));
    }
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < s->rewrite.old[part].keys.count; row++) {
            sm_sum_key key = s->rewrite.old[part].keys.at[row];
            key.stack = s->stacks[key.stack.row];
            SM_TRY(sm_rewrite_carry(&s->rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    for (size_t i = 0; i < profile->sources.count && s->may_recur; i++)
        profile->sources.at[i].marks_recursion = false;
    return SM_OK;
}

sm_status sm_profile_split_recursion(sm_profile *profile)
{
    splitting s = {.profile = profile,
                   .frames = SM_NEW_ARRAY(sm_frame_id, profile->frames.count),
                   .stacks = SM_NEW_ARRAY(sm_stack_id, profile->stacks.count)};
    sm_rewrite_init(&s.rewrite, profile);
    sm_status status = s.frames && s.stacks ? split(&s) : SM_ERR_MEMORY;
    sm_rewrite_fini(&s.rewrite);
    free(s.frames);
    free(s.stacks);
    sm_buffer_fini(&s.name);
    return status;
}
