/* Naming perf's frames: stackcollapse-perf.pl's rules, less those that damage a name. */
#ifndef SM_READ_FORMATS_PERF_FRAMES_H
#define SM_READ_FORMATS_PERF_FRAMES_H

#include "read/sink_frames.h"

/* Appends the rows of the frames that a symbol stands for, outermost first; only a JIT's symbol has several.
 * `text` is as perf spells it, less offsets, and its `file` is that of its `line`. */
sm_status sm_perf_frames(sm_sink *sink, sm_frame_text text, bool is_java, sm_u32_vec *frames);

/* Just the name, for a symbol that is not a JIT's. */
sm_status sm_perf_function_name(sm_sink *sink, const sm_frame_text *text, sm_string_id *name);

bool sm_perf_is_jitdump(sm_slice path);

/* The root of a thread's stacks, which is none if there is nothing to name it by. An id may be SM_NULL. */
sm_status sm_perf_root_frame(sm_sink *sink, sm_slice comm, int64_t pid, int64_t tid, sm_frame_id *frame);

/* The size of the parenthesis that `text` opens, or of all of it if that never closes. */
size_t sm_perf_group_size(sm_slice text);

#endif
