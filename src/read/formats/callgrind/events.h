/* The cost columns of a part: those that `events:` lists, then those that `event:` lines derive from them. */
#ifndef SM_READ_FORMATS_CALLGRIND_EVENTS_H
#define SM_READ_FORMATS_CALLGRIND_EVENTS_H

#include "read/sink_frames.h"
#include "read/sink_samples.h"

typedef enum sm_callgrind_producer {
    SM_CALLGRIND_BY_OTHER,
    SM_CALLGRIND_BY_YAPPI,
    /* These end a file with a line of sums, so a cut shows. */
    SM_CALLGRIND_BY_XDEBUG,
    SM_CALLGRIND_BY_VALGRIND,
    SM_CALLGRIND_BY_XTREE, /* valgrind's heap trees */
    SM_CALLGRIND_BY_STACKMILL
} sm_callgrind_producer;

/* Adds `factor` times one column to a later one. */
typedef struct sm_callgrind_term {
    size_t from, to;
    int64_t factor;
} sm_callgrind_term;

/* A zeroed set is empty. Its texts belong to the profile. */
typedef struct sm_callgrind_events {
    sm_string_id listed;              /* what follows `events:` */
    SM_VEC(sm_string_id) definitions; /* what follows each `event:` */

    /* The header's lines come in any order, so these are set by sm_callgrind_events_declare(). */
    sm_sample_type *type;     /* a value for each column, and then the calls once there are some */
    SM_VEC(sm_slice) columns; /* their names, as the file spells them */
    size_t listed_count;
    size_t main_column; /* the first, unless another says more */
    SM_VEC(sm_callgrind_term) terms;
    sm_i64_vec values;
} sm_callgrind_events;

sm_status sm_callgrind_events_define(sm_callgrind_events *events, sm_sink *sink, sm_slice text);
sm_status sm_callgrind_events_declare(sm_callgrind_events *events, sm_sink *sink,
                                      sm_callgrind_producer producer);
/* Sets `values` from at most `listed_count` numbers, and a count of calls or SM_NULL. */
sm_status sm_callgrind_events_load(sm_callgrind_events *events, sm_sink *sink, const int64_t *numbers,
                                   size_t count, int64_t calls);

#endif
