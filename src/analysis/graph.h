/* The call-graph view of a profile, for one metric: self and total cost by group, and between groups.
 * A group or an edge that recurs within a stack counts once. Figures are never clamped. */
#ifndef SM_ANALYSIS_GRAPH_H
#define SM_ANALYSIS_GRAPH_H

#include "analysis/groups.h"
#include "model/metric.h"

typedef struct sm_cost {
    int64_t self, total, calls;
} sm_cost;

/* Both are rows of the groups. A caller of 0 means that the callee is outermost. */
typedef struct sm_edge {
    uint32_t caller, callee;
} sm_edge;

typedef struct sm_graph_options {
    sm_group_by by;
    sm_slice label; /* the key, for SM_BY_LABEL */
    bool edges;
    uint32_t first_run, last_run; /* only these runs, if they were kept apart; 0 is all */
} sm_graph_options;

typedef struct sm_graph {
    sm_groups groups;
    sm_cost *costs; /* by group */
    SM_DICT(sm_edge) edges;
    SM_VEC(sm_cost) edge_costs; /* by edge; `self` is not used */
    int64_t total;
    sm_measure measure;
    int64_t calls_divisor; /* 0 if the profile does not count calls */
} sm_graph;

/* Borrows from the profile. Call sm_graph_fini() whether or not this succeeds. */
sm_status sm_graph_build(sm_graph *graph, const sm_profile *profile, sm_metric_id metric,
                         const sm_graph_options *options);
void sm_graph_fini(sm_graph *graph);

static inline bool sm_cost_is_zero(sm_cost cost)
{
    return !cost.self && !cost.total && !cost.calls;
}

#endif
