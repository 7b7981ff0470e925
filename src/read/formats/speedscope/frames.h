/* The table of frames that all profiles of a speedscope file share. It may follow the stacks that use it, so
 * until it is whole those are made of stand-ins, which are replaced at the end. */
#ifndef SM_READ_FORMATS_SPEEDSCOPE_FRAMES_H
#define SM_READ_FORMATS_SPEEDSCOPE_FRAMES_H

#include "read/sink.h"

typedef struct sm_speedscope_frame {
    sm_function written;
    sm_frame_id id; /* none until it is used */
} sm_speedscope_frame;

/* A zeroed table is empty. */
typedef struct sm_speedscope_frames {
    SM_VEC(sm_speedscope_frame) list;
    bool is_whole;
    bool lines_are_places; /* `line` is the one being run, not the function's first */
    bool has_stand_ins;
    uint32_t highest_index; /* of any stand-in */
    uint64_t highest_place;
} sm_speedscope_frames;

sm_status sm_speedscope_frames_find(sm_speedscope_frames *frames, sm_sink *sink, uint32_t index,
                                    sm_frame_id *id);

/* At the end of a document: replaces the stand-ins. */
sm_status sm_speedscope_frames_settle(sm_speedscope_frames *frames, sm_sink *sink);

/* Leaves an empty table. */
void sm_speedscope_frames_fini(sm_speedscope_frames *frames);

#endif
