/* Figures by function, from the costs by stack that the flame graph has summed already.
 *
 * These give what sm_graph_build() does, which is their plain twin. That walks the whole tree for each scope
 * and interns every edge, which takes several times as long in the viewer benchmark. */
#ifndef SM_VIEWER_STACK_LEDGER_H
#define SM_VIEWER_STACK_LEDGER_H

#include "viewer/stack_costs.h"

/* For a scope of one side, whose profile has no call graph. The graph is by function, and has no edges. */
sm_status sm_stack_ledger_build(sm_graph *graph, sm_request *request);

/* As sm_ledger_add_edges(). */
sm_status sm_stack_ledger_add_edges(const sm_groups *groups, sm_request *request, const bool *marked,
                                    sm_diff_item *callers, sm_diff_item *callees);

#endif
