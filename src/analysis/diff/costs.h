/* The costs of every function and call, in each side's mean and in its batches. */
#ifndef SM_ANALYSIS_DIFF_COSTS_H
#define SM_ANALYSIS_DIFF_COSTS_H

#include "analysis/diff/batches.h"
#include "analysis/diff/sampling.h"
#include "analysis/graph.h"

typedef enum sm_figure { SM_SELF, SM_TOTAL, SM_CALLS, SM_FIGURES } sm_figure;

typedef struct sm_side_costs {
    SM_VEC(sm_cost) sums;  /* by item */
    int64_t size;          /* what they are divided by, for the mean */
    uint32_t first, count; /* its batches, among those of both sides */
    double runs_in_batch;
    double sample_cost; /* what one sample adds to a batch; 0 if it was not sampled */
} sm_side_costs;

/* An item is a function, numbered as in the groups, or after those an edge. Item 0 is the whole run, which
 * is called once. */
typedef struct sm_costs {
    const sm_profile *profile;
    const sm_comparison *comparison;
    const sm_stack_groups *placed;
    const sm_groups *groups;
    sm_metric_id metric;
    sm_measure measure, calls; /* as in a graph */
    sm_method method;

    SM_DICT(sm_edge) edges;
    uint32_t function_count, item_count;
    sm_side_costs sides[SM_SIDES];

    /* Only functions, and edges that are large enough to be culprits, have a slot for their batches. */
    sm_u32_vec slots; /* by item: its slot plus one, or 0 */
    uint32_t slot_count, batch_count;
    double *batches[SM_FIGURES]; /* by slot, then batch; NULL for calls that are not counted */
} sm_costs;

/* Of the whole. Smaller growth is not worth naming. */
#define SM_LEAST_SHARE 0.005

/* Borrows from all that it is given. Call sm_costs_fini() whether or not this succeeds. */
sm_status sm_costs_build(sm_costs *costs, const sm_profile *profile, const sm_stack_groups *placed,
                         sm_metric_id metric, const sm_comparison *comparison, unsigned threads);
void sm_costs_fini(sm_costs *costs);

/* Sets `sums`, by item, to the costs of one run of a profile that has these stacks, and no other edges. */
sm_status sm_costs_of_run(const sm_costs *costs, const sm_profile *profile, sm_metric_id metric, uint32_t run,
                          sm_cost *sums);

static inline int64_t sm_cost_figure(sm_cost cost, sm_figure figure)
{
    return figure == SM_SELF ? cost.self : figure == SM_TOTAL ? cost.total : cost.calls;
}

static inline double sm_costs_mean(const sm_costs *costs, sm_side side, uint32_t item, sm_figure figure)
{
    return (double)sm_cost_figure(costs->sides[side].sums.at[item], figure) / (double)costs->sides[side].size;
}

/* By batch; NULL if the item has no slot, or the figure is not counted. */
static inline const double *sm_costs_batches(const sm_costs *costs, uint32_t item, sm_figure figure)
{
    size_t slot = costs->slots.at[item];
    return slot && costs->batches[figure] ? costs->batches[figure] + (slot - 1) * costs->batch_count : NULL;
}

static inline sm_side sm_costs_side_of(const sm_costs *costs, uint32_t batch)
{
    return batch < costs->sides[SM_AFTER].first ? SM_BEFORE : SM_AFTER;
}

/* One run a side has no spread to show its noise. */
static inline bool sm_costs_have_spread(const sm_costs *costs)
{
    return costs->batch_count > SM_SIDES;
}

/* An edge has no self cost. */
static inline sm_figure sm_costs_first_figure(const sm_costs *costs, uint32_t item)
{
    return item < costs->function_count ? SM_SELF : SM_TOTAL;
}

static inline sm_edge sm_costs_edge(const sm_costs *costs, uint32_t item)
{
    return costs->edges.at[item - costs->function_count];
}

#endif
