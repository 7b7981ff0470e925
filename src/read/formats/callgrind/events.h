/* The cost columns of a part: those that `events:` lists, then those that `event:` lines derive from them. */
#ifndef SM_READ_FORMATS_CALLGRIND_EVENTS_H
#define SM_READ_FORMATS_CALLGRIND_EVENTS_H

#include "read/sink.h"

typedef struct sm_callgrind_column {
    sm_slice name; /* as the file spells it */
    sm_metric_id metric;
} sm_callgrind_column;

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
    SM_VEC(sm_callgrind_column) columns;
    size_t listed_count;
    SM_VEC(sm_callgrind_term) terms;
    sm_i64_vec costs; /* by column */
} sm_callgrind_events;

sm_status sm_callgrind_events_define(sm_callgrind_events *events, sm_sink *sink, sm_slice text);
sm_status sm_callgrind_events_declare(sm_callgrind_events *events, sm_sink *sink, bool is_xdebug);
/* Sets `costs` from at most `listed_count` numbers. */
sm_status sm_callgrind_events_load(sm_callgrind_events *events, sm_sink *sink, const int64_t *numbers,
                                   size_t count);
/* Adds a value for each column to a row. */
sm_status sm_callgrind_events_add(const sm_callgrind_events *events, sm_sink *sink, sm_part part,
                                  uint32_t row, const int64_t *costs);
void sm_callgrind_events_fini(sm_callgrind_events *events);

/* Declares the metric that counts calls, which no column holds. */
sm_status sm_callgrind_calls_metric(sm_sink *sink, sm_metric_id *metric);

#endif
