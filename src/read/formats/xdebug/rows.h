/* Reporting each call of a trace, for a question that needs more than sums.
 *
 * A call can be charged after its exit, while a Fiber that it began is ending. Its row is therefore finished
 * only when its place among the open calls is used again, or when the run ends. */
#ifndef SM_READ_FORMATS_XDEBUG_ROWS_H
#define SM_READ_FORMATS_XDEBUG_ROWS_H

#include "read/formats/xdebug/calls.h"
#include "read/formats/xdebug/nodes.h"
#include "read/sink_samples.h"

typedef struct sm_xdebug_moment {
    int64_t time_us, memory_bytes;
} sm_xdebug_moment;

typedef struct sm_xdebug_call_row {
    sm_xdebug_moment entry, exit, self;
    sm_xdebug_site site;
    sm_stack_id stack;
    uint32_t depth;
    uint32_t row; /* in the table, if that is kept */
    bool is_pending, has_exit, has_called;
} sm_xdebug_call_row;

typedef struct sm_xdebug_rows {
    sm_sample_type *type;
    bool has_exits;
    SM_VEC(sm_xdebug_call_row) calls; /* by place among the open calls */
} sm_xdebug_rows;

/* Declares the metrics and the table. Without exits there is no time. */
sm_status sm_xdebug_rows_init(sm_xdebug_rows *rows, sm_sink *sink, bool has_exits);

/* Begins the row of the current call, which has just been entered. */
sm_status sm_xdebug_rows_enter(sm_xdebug_rows *rows, sm_sink *sink, const sm_xdebug_calls *calls,
                               const sm_xdebug_site *site, sm_stack_id stack, sm_xdebug_moment now);

/* Finishes all rows. Calls that have not returned last until `now`. */
sm_status sm_xdebug_rows_flush(sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_moment now);

/* Applies the filter, and then gives the rows and sums their final frames. It follows the tree's emit. */
sm_status sm_xdebug_rows_settle(sm_xdebug_tree *tree, sm_sink *sink);

/* Returns whether a sum overflowed. */
static inline bool sm_xdebug_rows_charge(sm_xdebug_rows *rows, uint32_t call, sm_xdebug_moment change)
{
    sm_xdebug_moment *self = &rows->calls.at[call].self;
    return call && (__builtin_add_overflow(self->time_us, change.time_us, &self->time_us) ||
                    __builtin_add_overflow(self->memory_bytes, change.memory_bytes, &self->memory_bytes));
}

static inline void sm_xdebug_rows_leave(sm_xdebug_rows *rows, uint32_t call, sm_xdebug_moment now)
{
    rows->calls.at[call].exit = now;
    rows->calls.at[call].has_exit = true;
}

#endif
