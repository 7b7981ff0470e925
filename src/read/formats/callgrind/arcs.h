/* A file's costs and calls as a call graph. The format does not say which functions are roots, so this
 * keeps each routine's books: what it spent, less what its callers paid for. */
#ifndef SM_READ_FORMATS_CALLGRIND_ARCS_H
#define SM_READ_FORMATS_CALLGRIND_ARCS_H

#include "read/formats/callgrind/events.h"
#include "read/formats/callgrind/names.h"

typedef struct sm_callgrind_account {
    int64_t returns; /* calls that are known to have ended; only Xdebug tells */
    int64_t calls;   /* from routines of the file */
    bool is_open, has_caller;
} sm_callgrind_account;

/* Set the first three fields, and zero the rest. */
typedef struct sm_callgrind_arcs {
    sm_sink *sink;
    const sm_callgrind_routines *routines;
    const sm_callgrind_events *events;
    sm_labels_id labels;

    SM_VEC(sm_callgrind_account) accounts; /* by routine */
    SM_VEC(sm_i64_vec) unpaid;             /* by metric, then by routine */
    sm_metric_id calls;                    /* once `has_calls` */
    bool has_calls;
    sm_u32_vec open; /* routines */
} sm_callgrind_arcs;

/* `costs` has a value for each column. */
sm_status sm_callgrind_arcs_self(sm_callgrind_arcs *arcs, sm_callgrind_place place, int64_t returns,
                                 const int64_t *costs);
sm_status sm_callgrind_arcs_call(sm_callgrind_arcs *arcs, sm_callgrind_place place, uint32_t callee,
                                 int64_t calls, const int64_t *costs);

/* Adds the root edges and the functions' calls, and starts afresh. With `is_exact`, the producer's sums
 * leave no rounding error, so a function that spent more than its callers paid was also a root, as is the
 * `clone` in which a thread begins. */
sm_status sm_callgrind_arcs_settle(sm_callgrind_arcs *arcs, bool is_exact);
void sm_callgrind_arcs_fini(sm_callgrind_arcs *arcs);

#endif
