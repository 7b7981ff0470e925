/* The costs of every function and every call, run by run: what a comparison is made from. */
#ifndef SM_ANALYSIS_DIFF_RUNS_H
#define SM_ANALYSIS_DIFF_RUNS_H

#include "analysis/graph.h"

typedef enum sm_figure { SM_SELF, SM_TOTAL, SM_CALLS, SM_FIGURES } sm_figure;

typedef struct sm_run_costs {
    SM_VEC(sm_cost) costs; /* by item; whatever is missing at the end is 0 */
    double sample_cost;    /* what one sample adds to the metric; 0 if the run was not sampled */
} sm_run_costs;

/* An item is a function, numbered as in the graph's groups, or after those an edge. Item 0 is the whole
 * run, which is called once. */
typedef struct sm_runs {
    sm_graph graph; /* of the whole profile, without edges */
    SM_DICT(sm_edge) edges;
    uint32_t function_count, item_count;
    sm_run_costs *at; /* the earlier side's, then the later side's */
    uint32_t count;
    uint32_t start[SM_SIDES], size[SM_SIDES];
    bool is_sampled;
    int64_t scale; /* of all values, and of the graph's divisors: above 1 if runs are means */
} sm_runs;

/* Borrows from the profile, which must keep its runs apart. No range may be empty. Call sm_runs_fini()
 * whether or not this succeeds. */
sm_status sm_runs_build(sm_runs *runs, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_run_range *sides);
void sm_runs_fini(sm_runs *runs);

static inline int64_t sm_runs_value(const sm_runs *runs, uint32_t run, uint32_t item, sm_figure figure)
{
    if (item >= runs->at[run].costs.count)
        return 0;
    const sm_cost *cost = &runs->at[run].costs.at[item];
    return figure == SM_SELF ? cost->self : figure == SM_TOTAL ? cost->total : cost->calls;
}

/* An edge has no self cost. */
static inline sm_figure sm_runs_first_figure(const sm_runs *runs, uint32_t item)
{
    return item < runs->function_count ? SM_SELF : SM_TOTAL;
}

static inline sm_edge sm_runs_edge(const sm_runs *runs, uint32_t item)
{
    return runs->edges.at[item - runs->function_count];
}

#endif
