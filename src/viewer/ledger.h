/* A selection's figures by function and by call, alike for one profile and for a comparison. */
#ifndef SM_VIEWER_LEDGER_H
#define SM_VIEWER_LEDGER_H

#include "viewer/selection.h"

typedef struct sm_ledger {
    const sm_profile *profile;
    const sm_groups *groups;
    bool is_diff;
    sm_graph graph; /* one of these two */
    sm_diff diff;
    sm_measure measure;
    int64_t calls_divisor;
} sm_ledger;

typedef struct sm_ledger_row {
    uint32_t group;
    sm_diff_item figures; /* without a comparison, only `after` */
} sm_ledger_row;

typedef SM_VEC(sm_ledger_row) sm_ledger_rows;

/* From the cache. */
sm_status sm_ledger_get(sm_request *request, const sm_ledger **ledger);

sm_ledger_row sm_ledger_function(const sm_ledger *ledger, uint32_t group);

/* Adds the total and calls of each edge into or out of the marked groups to the row of its other end.
 * Both arrays are by group. */
sm_status sm_ledger_add_edges(const sm_ledger *ledger, sm_request *request, const bool *marked,
                              sm_diff_item *callers, sm_diff_item *callees);

/* Reads the parameter `function`, and marks the groups of that name. The caller frees the marks. */
sm_status sm_ledger_find(const sm_ledger *ledger, sm_request *request, bool **marked);

/* Opens the reply's object with the measure. */
void sm_ledger_write_measure(const sm_ledger *ledger, sm_buffer *reply);
void sm_ledger_write_row(const sm_ledger *ledger, const sm_ledger_row *row, sm_buffer *reply);

#endif
