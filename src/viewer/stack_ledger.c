/* A subtree's cost goes to a function, or an edge, only where that is outermost on the path. */
#include "viewer/stack_ledger.h"

#include "model/stack_order.h"

static inline uint32_t group_of(const sm_groups *groups, const sm_stack *stacks, uint32_t stack)
{
    return stack ? groups->of_frame[stacks[stack].frame.row] : 0;
}

static sm_status mark_outermost(const sm_groups *groups, const sm_profile *profile, sm_stack_order *order,
                                uint32_t *covered_to, bool *is_outermost)
{
    SM_TRY(sm_stack_order_init(order, profile));
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        sm_stack_order_include(order, row, true);
    SM_TRY(sm_stack_order_build(order, profile));
    for (uint32_t at = 0; at < order->count; at++) {
        __builtin_prefetch(&is_outermost[sm_stack_order_prefetch(order, profile->stacks.at, at)]);
        uint32_t row = order->rows[at];
        is_outermost[row] =
            sm_stack_order_is_outermost(order, at, &covered_to[group_of(groups, profile->stacks.at, row)]);
    }
    return SM_OK;
}

/* By stack: whether its function is not above it too. No scope changes that, for a function that it shows. */
static sm_status build_outermost(void *item, sm_request *request, const void *argument)
{
    const sm_groups *groups = argument;
    const sm_profile *profile = request->scope.profile;
    bool *is_outermost = *(bool **)item = SM_NEW_ARRAY(bool, profile->stacks.count);
    uint32_t *covered_to = SM_NEW_ARRAY(uint32_t, groups->rows.count);
    sm_stack_order order = {0};
    sm_status status = is_outermost && covered_to
                           ? mark_outermost(groups, profile, &order, covered_to, is_outermost)
                           : SM_ERR_MEMORY;
    sm_stack_order_fini(&order);
    free(covered_to);
    return status;
}

static void outermost_fini(void *item)
{
    free(*(bool **)item);
}

sm_status sm_stack_ledger_build(sm_graph *graph, sm_request *request)
{
    static const sm_cache_kind kind = {sizeof(bool *), 2, build_outermost, outermost_fini};
    const sm_profile *whole = request->scope.profile;
    const bool *const *is_outermost;
    const sm_stack_costs *c;
    SM_TRY(sm_groups_build(&graph->groups, whole, SM_BY_FUNCTION, SM_SLICE("")));
    SM_TRY(sm_cache_get(request, &kind, &(sm_cache_key){.origin = whole}, &graph->groups,
                        (void *)&is_outermost));
    SM_TRY(sm_stack_costs_get(request, &c));
    graph->costs = SM_NEW_ARRAY(sm_cost, graph->groups.rows.count);
    if (!graph->costs)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < whole->stacks.count; row++) {
        sm_cost *cost = &graph->costs[group_of(&graph->groups, whole->stacks.at, row)];
        cost->self += c->self.cost[row];
        cost->total += (*is_outermost)[row] * c->total.cost[row];
        cost->calls += c->calls ? c->calls[row] : 0;
    }
    graph->total = c->total.cost[0];
    graph->measure = c->measure;
    graph->calls_divisor = c->calls_divisor;
    return SM_OK;
}

/* The callers, or the callees. Both arrays are by group. */
typedef struct neighbours {
    sm_diff_item *figures;
    uint32_t *covered_to;
} neighbours;

static void add_edge(const neighbours *n, uint32_t group, const sm_stack_order *order, uint32_t at,
                     const sm_stack_costs *costs)
{
    uint32_t row = order->rows[at];
    if (sm_stack_order_is_outermost(order, at, &n->covered_to[group]))
        n->figures[group].of[SM_TOTAL].after += costs->total.cost[row];
    if (costs->calls)
        n->figures[group].of[SM_CALLS].after += costs->calls[row];
}

static void include_with_callees(sm_stack_order *order, const sm_stack_costs *costs, uint32_t row)
{
    sm_stack_order_include(order, row, true);
    for (uint32_t child = costs->links[row].first_child; child; child = costs->links[child].next_sibling)
        sm_stack_order_include(order, child, true);
}

static sm_status add_edges(const sm_groups *groups, const sm_stack_costs *costs, const bool *marked,
                           sm_stack_order *order, const neighbours *callers, const neighbours *callees)
{
    const sm_stack *stacks = costs->profile->stacks.at;
    SM_TRY(sm_stack_order_init(order, costs->profile));
    for (uint32_t row = 0; row < costs->profile->stacks.count; row++) {
        if (marked[group_of(groups, stacks, row)])
            include_with_callees(order, costs, row);
    }
    SM_TRY(sm_stack_order_build(order, costs->profile));
    for (uint32_t at = 0; at < order->count; at++) {
        uint32_t row = order->rows[at];
        uint32_t callee = group_of(groups, stacks, row),
                 caller = group_of(groups, stacks, stacks[row].parent.row);
        if (marked[callee])
            add_edge(callers, caller, order, at, costs);
        if (marked[caller])
            add_edge(callees, callee, order, at, costs);
    }
    return SM_OK;
}

sm_status sm_stack_ledger_add_edges(const sm_groups *groups, sm_request *request, const bool *marked,
                                    sm_diff_item *callers, sm_diff_item *callees)
{
    const sm_stack_costs *costs;
    SM_TRY(sm_stack_costs_get(request, &costs));
    uint32_t *covered_to = SM_NEW_ARRAY(uint32_t, 2 * (size_t)groups->rows.count);
    if (!covered_to)
        return SM_ERR_MEMORY;
    sm_stack_order order;
    sm_status status = add_edges(groups, costs, marked, &order, &(neighbours){callers, covered_to},
                                 &(neighbours){callees, covered_to + groups->rows.count});
    sm_stack_order_fini(&order);
    free(covered_to);
    return status;
}
