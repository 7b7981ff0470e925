/* Splitting functions by recursion level. */
#include "transform/levels.h"

#include "model/rewrite.h"

static sm_status split_frame(void *buffer, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    sm_buffer *name = buffer;
    sm_frame frame = profile->frames.at[id.row];
    if (!frame.level.row)
        return SM_VEC_PUSH(frames, id.row);
    /* Callgrind's last level stands for all deeper ones too, so it can still recur. */
    for (size_t i = 0; i < profile->sources.count && sm_profile_text(profile, frame.level).at[0] != '@'; i++)
        profile->sources.at[i].marks_recursion = false;
    sm_function function = profile->functions.at[sm_profile_identity(profile, frame.function).row];
    name->count = 0;
    sm_buffer_add(name, sm_profile_text(profile, function.name));
    sm_buffer_add(name, sm_profile_text(profile, frame.level));
    SM_TRY(name->status);
    frame.level.row = 0;
    SM_TRY(sm_profile_string(profile, sm_buffer_slice(name), &function.name));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

sm_status sm_profile_split_recursion(sm_profile *profile)
{
    sm_buffer name = {0};
    sm_status status = sm_profile_replace_frames(profile, split_frame, &name);
    sm_buffer_fini(&name);
    return status;
}
