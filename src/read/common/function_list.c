/* A stand-in is a frame without a function, whose address is its index plus one. */
#include "read/common/function_list.h"

#include <inttypes.h>

#include "model/rewrite.h"

static sm_status fail_index(const sm_function_list *list, sm_sink *sink, uint64_t index)
{
    return sm_sink_fail(sink, SM_ERR_FORMAT, "there is no frame %" PRIu64 ": the file names %zu", index,
                        list->functions.count);
}

static sm_status intern(const sm_function_list *list, sm_sink *sink, sm_frame stand_in, sm_frame_id *id)
{
    sm_function function = list->functions.at[stand_in.address - 1];
    sm_frame frame = {.line = function.file.row ? stand_in.line : 0};
    if (list->lines_are_running) {
        sm_sink_source(sink)->detail |= SM_DETAIL_LINES;
        frame.line = function.line;
        function.line = function.column = 0;
    }
    return sm_sink_frame_in(sink, function, frame, id);
}

sm_status sm_function_list_add_frame(sm_function_list *list, sm_sink *sink, uint32_t index, sm_frame_id *id)
{
    sm_frame stand_in = {.address = (uint64_t)index + 1};
    if (list->is_whole && index >= list->functions.count)
        return fail_index(list, sink, index);
    if (!list->is_whole && index >= list->needed) {
        list->needed = stand_in.address;
        list->needed_place = sink->place;
    }
    SM_TRY(list->is_whole ? intern(list, sink, stand_in, id)
                          : sm_profile_frame(sink->profile, &stand_in, id));
    return sm_id_map_set(&list->frames, index, id->row);
}

typedef struct settling {
    const sm_function_list *list;
    sm_sink *sink;
} settling;

static sm_status replace_stand_in(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    const settling *s = context;
    if (!profile->frames.at[id.row].function.row)
        SM_TRY(intern(s->list, s->sink, profile->frames.at[id.row], &id));
    return SM_VEC_PUSH(frames, id.row);
}

sm_status sm_function_list_settle(sm_function_list *list, sm_sink *sink)
{
    if (list->needed > list->functions.count) {
        sink->place = list->needed_place;
        return fail_index(list, sink, list->needed - 1);
    }
    return list->needed ? sm_profile_replace_frames(sink->profile, replace_stand_in, &(settling){list, sink})
                        : SM_OK;
}

void sm_function_list_fini(sm_function_list *list)
{
    SM_VEC_FINI(&list->functions);
    sm_id_map_fini(&list->frames);
    *list = (sm_function_list){0};
}
