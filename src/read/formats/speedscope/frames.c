/* From speedscope's indexes to frames. A stand-in has no function, and its index plus one as address. */
#include "read/formats/speedscope/frames.h"

#include "model/rewrite.h"

static sm_status fail_index(const sm_speedscope_frames *frames, sm_sink *sink, uint32_t index)
{
    return sm_sink_fail(sink, SM_ERR_FORMAT, "there is no frame %u: shared.frames holds %zu", index,
                        frames->list.count);
}

static sm_status intern(const sm_speedscope_frames *frames, sm_sink *sink, sm_function function,
                        sm_frame_id *id)
{
    sm_frame frame = {0};
    if (frames->lines_are_places) {
        sm_sink_source(sink)->detail |= SM_DETAIL_LINES;
        frame.line = sink->options->lines ? function.line : 0;
        function.line = function.column = 0;
    }
    if (!function.name.row)
        SM_TRY(sm_profile_string(sink->profile, SM_SLICE("[unknown]"), &function.name));
    SM_TRY(sm_profile_function(sink->profile, &function, &frame.function));
    return sm_profile_frame(sink->profile, &frame, id);
}

sm_status sm_speedscope_frames_find(sm_speedscope_frames *frames, sm_sink *sink, uint32_t index,
                                    sm_frame_id *id)
{
    if (!frames->is_whole) {
        if (!frames->has_stand_ins || index > frames->highest_index) {
            frames->highest_index = index;
            frames->highest_place = sink->place;
        }
        frames->has_stand_ins = true;
        return sm_profile_frame(sink->profile, &(sm_frame){.address = (uint64_t)index + 1}, id);
    }
    if (index >= frames->list.count)
        return fail_index(frames, sink, index);
    sm_speedscope_frame *frame = &frames->list.at[index];
    if (!frame->id.row)
        SM_TRY(intern(frames, sink, frame->written, &frame->id));
    *id = frame->id;
    return SM_OK;
}

typedef struct settling {
    sm_speedscope_frames *frames;
    sm_sink *sink;
} settling;

static sm_status replace_stand_in(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *result)
{
    const settling *s = context;
    uint64_t mark = profile->frames.at[id.row].address;
    if (mark)
        SM_TRY(sm_speedscope_frames_find(s->frames, s->sink, (uint32_t)(mark - 1), &id));
    return SM_VEC_PUSH(result, id.row);
}

sm_status sm_speedscope_frames_settle(sm_speedscope_frames *frames, sm_sink *sink)
{
    if (!frames->has_stand_ins)
        return SM_OK;
    if (!frames->is_whole)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "shared.frames, which names the frames, is missing or not whole; is the file "
                            "cut short?");
    if (frames->highest_index >= frames->list.count) {
        sink->place = frames->highest_place;
        return fail_index(frames, sink, frames->highest_index);
    }
    return sm_profile_replace_frames(sink->profile, replace_stand_in, &(settling){frames, sink});
}

void sm_speedscope_frames_fini(sm_speedscope_frames *frames)
{
    SM_VEC_FINI(&frames->list);
    *frames = (sm_speedscope_frames){0};
}
