/* A file's costs and calls as a call graph. The format does not say which functions are roots, so this
 * keeps each routine's books: what it spent, less what its callers paid for. */
#ifndef SM_READ_FORMATS_CALLGRIND_ARCS_H
#define SM_READ_FORMATS_CALLGRIND_ARCS_H

#include "base/cycles.h"
#include "read/formats/callgrind/events.h"
#include "read/formats/callgrind/names.h"

typedef struct sm_callgrind_account {
    uint32_t routine, payments;
    bool has_caller;
    int64_t returns;        /* calls that are known to have ended; only Xdebug tells */
    int64_t calls;          /* from routines of the file */
    int64_t paid, heaviest; /* in the main column: by other routines, and for its costliest callee */
} sm_callgrind_account;

/* Set `sink`, and zero the rest. */
typedef struct sm_callgrind_arcs {
    sm_sink *sink;
    sm_callgrind_routines routines;
    sm_callgrind_events events;
    sm_labels_id labels;

    SM_VEC(sm_callgrind_account) accounts;
    sm_u32_vec account_of;  /* by routine: one more than its account */
    sm_i64_vec unpaid;      /* by account, then by column */
    SM_DICT(sm_edge) edges; /* between accounts, if `has_loose_sums` */
    bool has_loose_sums;    /* a converter wrote the file */
} sm_callgrind_arcs;

/* Each takes the events' `values`. */
sm_status sm_callgrind_arcs_self(sm_callgrind_arcs *arcs, sm_callgrind_place place, int64_t returns);
sm_status sm_callgrind_arcs_call(sm_callgrind_arcs *arcs, sm_callgrind_place place, uint32_t callee);

/* Adds the root edges and the functions' calls, and starts afresh. It must precede any change of columns. */
sm_status sm_callgrind_arcs_settle(sm_callgrind_arcs *arcs, sm_callgrind_producer producer);
void sm_callgrind_arcs_fini(sm_callgrind_arcs *arcs);

#endif
