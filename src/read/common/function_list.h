/* A file's numbered list of functions, which may follow the stacks that use it. Until it is whole those are
 * made of stand-ins, which are replaced at the end. */
#ifndef SM_READ_COMMON_FUNCTION_LIST_H
#define SM_READ_COMMON_FUNCTION_LIST_H

#include "read/common/id_map.h"
#include "read/sink_frames.h"

/* A zeroed list is empty. The reader fills in the first three members. */
typedef struct sm_function_list {
    SM_VEC(sm_function) functions;
    bool is_whole;
    bool lines_are_running; /* a function's `line` is the one being run, not its first */

    sm_id_map frames;
    uint64_t needed;       /* the highest index of any stand-in, plus one */
    uint64_t needed_place; /* where that was first used */
} sm_function_list;

/* For sm_function_list_frame(). */
sm_status sm_function_list_add_frame(sm_function_list *list, sm_sink *sink, uint32_t index, sm_frame_id *id);

/* Hot. A reader may give a copy of a stand-in a line, which stays if the function has a file. */
static inline sm_status sm_function_list_frame(sm_function_list *list, sm_sink *sink, uint32_t index,
                                               sm_frame_id *id)
{
    id->row = sm_id_map_get(&list->frames, index);
    return id->row ? SM_OK : sm_function_list_add_frame(list, sink, index, id);
}

/* Replaces the stand-ins, and fails if the list is too short for them. */
sm_status sm_function_list_settle(sm_function_list *list, sm_sink *sink);

/* Leaves an empty list. */
void sm_function_list_fini(sm_function_list *list);

#endif
