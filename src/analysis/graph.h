/* The call graph of a profile, for one metric: self and total cost by group, and between groups.
 * A group or an edge that recurs within a stack counts once. Figures are never clamped. */
#ifndef SM_ANALYSIS_GRAPH_H
#define SM_ANALYSIS_GRAPH_H

#include "analysis/groups.h"
#include "base/cycles.h"
#include "model/metric.h"
#include "model/stack_order.h"

typedef struct sm_cost {
    int64_t self, total, calls;
} sm_cost;

/* Where each stack belongs. No filter of sums changes this, so many graphs can share it. */
typedef struct sm_stack_groups {
    const sm_groups *groups;
    uint32_t *of_stack;   /* NULL if each stack has the group of its frame */
    bool *is_outermost;   /* by stack: its group is not above it too */
    sm_stack_order order; /* of all stacks, if it was kept */
} sm_stack_groups;

/* `keeps_order` saves time for a graph with all edges, if its profile has these very stacks. Call
 * sm_stack_groups_fini() whether or not this succeeds. */
sm_status sm_stack_groups_build(sm_stack_groups *placed, const sm_profile *profile, const sm_groups *groups,
                                bool keeps_order);
void sm_stack_groups_fini(sm_stack_groups *placed);

static inline uint32_t sm_stack_group(const sm_stack_groups *placed, const sm_stack *stacks, uint32_t stack)
{
    return placed->of_stack ? placed->of_stack[stack] : placed->groups->of_frame[stacks[stack].frame.row];
}

typedef struct sm_graph_options {
    const sm_stack_groups *placed;
    sm_metric_id metric;
    sm_run_range runs;
    bool edges;
    const bool *around;    /* NULL, or by group: of the stacks, only the edges of these are wanted */
    const int64_t *totals; /* optional: what sm_stacks_sum() gives for these runs, with callees */
} sm_graph_options;

typedef struct sm_graph {
    const sm_groups *groups;
    sm_cost *costs; /* by group */
    SM_DICT(sm_edge) edges;
    SM_VEC(sm_cost) edge_costs; /* by edge; `self` is not used */
    int64_t total;
    sm_measure measure, calls; /* the second has a divisor of 0 if the profile does not count calls */
} sm_graph;

/* Borrows from the profile and the groups. Call sm_graph_fini() whether or not this succeeds. */
sm_status sm_graph_build(sm_graph *graph, const sm_profile *profile, const sm_graph_options *options);
void sm_graph_fini(sm_graph *graph);

static inline bool sm_cost_is_zero(sm_cost cost)
{
    return !cost.self && !cost.total && !cost.calls;
}

#endif
