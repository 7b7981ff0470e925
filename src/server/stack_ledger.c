/* A subtree's cost goes to a function, or an edge, only where that is outermost on the path. */
#include "server/stack_ledger.h"

/* Depth first, without the root. */
typedef struct walk {
    const sm_stack *stacks;
    const sm_stack_links *links;
    uint32_t at;
    bool is_leaving;
} walk;

/* Each stack comes up twice: on entering it, and on leaving it. False at the end. */
static inline bool walk_next(walk *w, bool descends)
{
    sm_stack_links links = w->links[w->at];
    uint32_t next = w->is_leaving ? links.next_sibling : descends ? links.first_child : 0;
    w->at = next ? next : w->is_leaving ? w->stacks[w->at].parent.row : w->at;
    w->is_leaving = !next;
    return w->at;
}

static inline uint32_t group_of(const sm_groups *groups, const sm_stack *stacks, uint32_t stack)
{
    return stack ? groups->of_frame[stacks[stack].frame.row] : 0;
}

/* By stack: whether its function is not above it too. No scope changes that, for a function that it shows. */
static sm_status build_outermost(void *item, sm_request *request, const void *argument)
{
    const sm_groups *groups = argument;
    const sm_stack *stacks = request->scope.profile->stacks.at;
    uint32_t count = request->scope.profile->stacks.count,
             *depth = SM_NEW_ARRAY(uint32_t, groups->rows.count);
    bool *is_outermost = *(bool **)item = SM_NEW_ARRAY(bool, count);
    sm_stack_links *links = SM_NEW_ARRAY(sm_stack_links, count);
    bool has_memory = depth && is_outermost && links;
    for (uint32_t row = count; has_memory && row-- > 1;) {
        links[row].next_sibling = links[stacks[row].parent.row].first_child;
        links[stacks[row].parent.row].first_child = row;
    }
    for (walk w = {stacks, links, .at = 0}; has_memory && walk_next(&w, true);) {
        uint32_t group = group_of(groups, stacks, w.at);
        if (w.is_leaving)
            depth[group]--;
        else
            is_outermost[w.at] = !depth[group]++;
    }
    free(depth);
    free(links);
    return has_memory ? SM_OK : SM_ERR_MEMORY;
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
    uint32_t *depth; /* how often the edge is on the path */
} neighbours;

static void pass_edge(neighbours *n, uint32_t group, const walk *w, const sm_stack_costs *costs)
{
    if (w->is_leaving)
        n->depth[group]--;
    else if (!n->depth[group]++)
        n->figures[group].of[SM_TOTAL].after += costs->total.cost[w->at];
}

/* `leads_on` is by stack, and zeroed. Only subtrees that hold a marked function are walked. */
static void add_edges(const sm_groups *groups, const sm_stack_costs *costs, const bool *marked,
                      bool *leads_on, neighbours *callers, neighbours *callees)
{
    const sm_stack *stacks = costs->profile->stacks.at;
    for (uint32_t row = costs->profile->stacks.count; row-- > 1;) {
        uint32_t callee = group_of(groups, stacks, row), parent = stacks[row].parent.row;
        if (marked[callee] || leads_on[row])
            leads_on[row] = leads_on[parent] = true;
        if (!costs->calls || !costs->calls[row])
            continue;
        uint32_t caller = group_of(groups, stacks, parent);
        callers->figures[caller].of[SM_CALLS].after += marked[callee] * costs->calls[row];
        callees->figures[callee].of[SM_CALLS].after += marked[caller] * costs->calls[row];
    }
    for (walk w = {stacks, costs->links, .at = 0}; walk_next(&w, leads_on[w.at]);) {
        uint32_t callee = group_of(groups, stacks, w.at),
                 caller = group_of(groups, stacks, stacks[w.at].parent.row);
        if (marked[callee])
            pass_edge(callers, caller, &w, costs);
        if (marked[caller])
            pass_edge(callees, callee, &w, costs);
    }
}

sm_status sm_stack_ledger_add_edges(const sm_groups *groups, sm_request *request, const bool *marked,
                                    sm_diff_item *callers, sm_diff_item *callees)
{
    const sm_stack_costs *costs;
    SM_TRY(sm_stack_costs_get(request, &costs));
    bool *leads_on = SM_NEW_ARRAY(bool, costs->profile->stacks.count);
    uint32_t *depths = SM_NEW_ARRAY(uint32_t, 2 * (size_t)groups->rows.count);
    sm_status status = leads_on && depths ? SM_OK : SM_ERR_MEMORY;
    if (!status)
        add_edges(groups, costs, marked, leads_on, &(neighbours){callers, depths},
                  &(neighbours){callees, depths + groups->rows.count});
    free(leads_on);
    free(depths);
    return status;
}
