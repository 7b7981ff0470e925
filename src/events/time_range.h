/* The rows of a rowset that lie in a range of time, found by bisection and not copied. */
#ifndef SM_EVENTS_TIME_RANGE_H
#define SM_EVENTS_TIME_RANGE_H

#include "events/rowset.h"

/* from_ns <= ts < to_ns. An unknown time is in no range. */
typedef struct sm_time_range {
    bool is_set;
    int64_t from_ns, to_ns;
} sm_time_range;

/* Ranges of positions in a borrowed rowset, which is in its table's order. */
typedef struct sm_stretches {
    sm_rowset rows;
    SM_VEC(sm_row_range) positions; /* the caller frees these, whatever the status */
} sm_stretches;

/* `found` has its rowset, and no positions yet. */
sm_status sm_stretches_find(sm_stretches *found, sm_time_range range);

/* Makes a rowset of those rows whose stack is wanted; of all if `wants_stack` is NULL. The caller owns it,
 * whatever the status. */
sm_status sm_stretches_gather(const sm_stretches *found, const bool *wants_stack, sm_rowset *rows);

/* Keeps all arithmetic on times far from overflow; it is 73 years. */
#define SM_MAX_TIME_NS (INT64_MAX / 4)

/* Just after the last event or call ends; 0 if no event has a time. */
int64_t sm_events_end_ns(const sm_profile *profile);

#endif
