/* A selection's costs by stack, and its names in order: all that a flame graph is cut from. */
#ifndef SM_VIEWER_STACK_COSTS_H
#define SM_VIEWER_STACK_COSTS_H

#include "viewer/selection.h"

/* Functions of one name are one. Names are numbered in bytewise order. */
typedef struct sm_ranked_names {
    uint32_t *of_frame;
    sm_function_id *function; /* by name: one that has it */
    uint32_t count;
} sm_ranked_names;

/* Each array is by stack. */
typedef struct sm_cost_columns {
    int64_t *cost;
    int64_t *before; /* NULL unless sides are compared */
    double *size;    /* the width to draw; NULL if that is the cost */
} sm_cost_columns;

typedef struct sm_stack_links {
    uint32_t first_child, next_sibling; /* of those that have a size; 0 for none */
} sm_stack_links;

typedef struct sm_stack_costs {
    const sm_profile *profile;
    const sm_ranked_names *names;
    sm_cost_columns self, total;
    int64_t *calls; /* NULL if the profile does not count them */
    sm_stack_links *links;
    sm_measure measure; /* in a comparison, of the later side's mean */
    int64_t before_divisor, calls_divisor;
} sm_stack_costs;

/* From the cache. */
sm_status sm_stack_costs_get(sm_request *request, const sm_stack_costs **costs);

static inline double sm_columns_size(const sm_cost_columns *columns, uint32_t stack)
{
    return columns->size ? columns->size[stack] : (double)columns->cost[stack];
}

static inline uint32_t sm_stack_costs_name(const sm_stack_costs *costs, uint32_t stack)
{
    return costs->names->of_frame[costs->profile->stacks.at[stack].frame.row];
}

static inline sm_slice sm_stack_costs_text(const sm_stack_costs *costs, uint32_t name)
{
    return sm_profile_text(costs->profile,
                           costs->profile->functions.at[costs->names->function[name].row].name);
}

#endif
