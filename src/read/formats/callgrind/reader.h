/* The state that the two halves of the callgrind reader share: body.c for names and costs, and header.c for
 * the lines around them. */
#ifndef SM_READ_FORMATS_CALLGRIND_READER_H
#define SM_READ_FORMATS_CALLGRIND_READER_H

#include "read/formats/callgrind/forest.h"

typedef enum sm_grind_producer {
    SM_GRIND_BY_OTHER,
    SM_GRIND_BY_XDEBUG,
    SM_GRIND_BY_VALGRIND,
    SM_GRIND_BY_STACKMILL
} sm_grind_producer;

/* What the lines so far say about the next. Each run starts with all of it zero. */
typedef struct sm_grind_context {
    sm_grind_producer producer;
    bool is_declared; /* the columns are those of the latest header */
    bool is_closed;   /* the line with which the producer ends has come */
    bool says_marked; /* our own writer vouches for the levels */
    bool builds_tree;
    bool in_block; /* the block has its own cost, and awaits its end */
    bool block_is_whole;
    bool has_function, has_callee, has_called_file, has_called_object, in_call;

    unsigned address_column, line_column; /* from 1; 0 if there is none */
    unsigned position_count;              /* 0 until the header ends */
    uint64_t positions[SM_GRIND_MAX_POSITIONS + 1];

    sm_string_id object, file, inlined_file;
    sm_grind_routine function, callee;
    int64_t calls;
} sm_grind_context;

typedef struct sm_grind_reader {
    sm_grind_context now;
    sm_grind_ids objects, files, functions;
    sm_grind_routines routines;
    sm_grind_events events;
    sm_grind_arcs arcs;
    sm_grind_forest forest;
    sm_grind_block block;
    sm_i64_vec part_costs; /* by column: the self costs since the last `totals:` */
    bool lacks_levels;     /* some run does not mark its recursion */
} sm_grind_reader;

static inline bool sm_grind_in_run(const sm_grind_reader *r)
{
    return r->events.listed.row != 0;
}

/* Takes any line that is not of the body. */
sm_status sm_grind_join_text(sm_grind_reader *r, sm_sink *sink, sm_slice line);
/* Ends a header. */
sm_status sm_grind_declare(sm_grind_reader *r, sm_sink *sink);
/* Does nothing outside a run. */
sm_status sm_grind_end_run(sm_grind_reader *r, sm_sink *sink);

sm_status sm_grind_end_last_block(sm_grind_reader *r, sm_sink *sink);

#endif
