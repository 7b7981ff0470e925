/* Xdebug's trace formats 3 and 4: folded stacks with a line for each call as it returns, and its own
 * nanoseconds or bytes. Only their looks tell them from other folded stacks, and from each other. */
#ifndef SM_READ_FORMATS_FOLDED_XDEBUG_H
#define SM_READ_FORMATS_FOLDED_XDEBUG_H

#include "read/common/id_map.h"
#include "read/sink_samples.h"

typedef struct sm_xdebug_flame {
    sm_sample_type *type; /* NULL for any other file */
    bool is_time, has_fibers;
    sm_stack_id previous;
    sm_id_map fibers;      /* from the stack of a Fiber's function to a position in `unfinished`, plus one */
    sm_i64_vec unfinished; /* what those Fibers have lasted, running or suspended, since one last returned */
    int64_t finished;      /* the same for all that have returned */
} sm_xdebug_flame;

/* Declares the metrics if the input is such a trace. */
sm_status sm_xdebug_flame_start(sm_xdebug_flame *trace, sm_sink *sink, sm_slice head);
sm_status sm_xdebug_flame_sample(sm_xdebug_flame *trace, sm_sink *sink, const sm_event *event,
                                 sm_decimal value);

static inline void sm_xdebug_flame_fini(sm_xdebug_flame *trace)
{
    sm_id_map_fini(&trace->fibers);
    SM_VEC_FINI(&trace->unfinished);
}

#endif
