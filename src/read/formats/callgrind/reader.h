/* The state that the two halves of the callgrind reader share: body.c for names and costs, and header.c for
 * the lines around them. */
#ifndef SM_READ_FORMATS_CALLGRIND_READER_H
#define SM_READ_FORMATS_CALLGRIND_READER_H

#include "read/formats/callgrind/forest.h"

/* What the lines so far say about the next. Each run starts with all of it zero. */
typedef struct sm_callgrind_context {
    sm_callgrind_producer producer;
    bool is_declared; /* the columns are those of the latest header */
    bool is_closed;   /* the line with which the producer ends has come */
    bool says_marked; /* our own writer vouches for the levels */
    bool builds_tree;
    bool in_block; /* the block has its own cost, and awaits its end */
    bool block_is_whole;
    bool has_function, has_callee, has_called_file, has_called_object, in_call;
    bool has_unused_file; /* no cost has followed the last `fi=` */
    bool skips_function;
    int64_t run_time; /* from Xdebug's `summary:` */

    unsigned address_column, line_column; /* from 1; 0 if there is none */
    unsigned position_count;              /* 0 until the header ends */
    uint64_t positions[SM_CALLGRIND_MAX_POSITIONS + 1];

    sm_string_id object, file, inlined_file;
    sm_callgrind_routine function, callee;
    int64_t calls;
} sm_callgrind_context;

typedef struct sm_callgrind_reader {
    sm_callgrind_context now;
    sm_id_map objects, files, functions;
    sm_callgrind_arcs arcs;
    sm_callgrind_forest forest;
    sm_callgrind_block block;
    sm_i64_vec part_costs; /* by column: the self costs since the last `totals:` */
    sm_buffer caveats;     /* the `desc:` lines of our own writer */
    sm_string_id declared; /* the `events:` of the columns, unless an `event:` has come since */
    bool lacks_levels;     /* some run does not mark its recursion */
} sm_callgrind_reader;

static inline bool sm_callgrind_in_run(const sm_callgrind_reader *r)
{
    return r->arcs.events.listed.row != 0;
}

/* Takes any line that is not of the body. */
sm_status sm_callgrind_join_text(sm_callgrind_reader *r, sm_sink *sink, sm_slice line);
/* Ends a header. */
sm_status sm_callgrind_declare(sm_callgrind_reader *r, sm_sink *sink);
/* Does nothing outside a run. */
sm_status sm_callgrind_end_run(sm_callgrind_reader *r, sm_sink *sink);

sm_status sm_callgrind_end_last_block(sm_callgrind_reader *r, sm_sink *sink);

#endif
