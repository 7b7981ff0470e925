/* Totals from edge data.
 *
 * A total is the sum of the edges that come in from other groups. An edge into a frame with a recursion
 * level lies within another call of that function, so it is left out. Where the producer does not mark
 * recursion, edges within a cycle can hold one cost several times; no member can cost more than enters
 * the cycle, so that bounds its total.
 *
 * An edge does not say to which line of the callee its cost goes, so the total of a line or of a file,
 * which inlining spreads a function over, is its self cost and the edges that go out. */
#include "analysis/graph_edges.h"

#include "analysis/cycles.h"

/* What the rows between two groups add up to. */
typedef struct link_cost {
    int64_t all;
    int64_t outermost; /* into frames without a level */
    int64_t unnested;  /* not from one level to another */
    int64_t largest;   /* of those from one level to another */
} link_cost;

typedef struct builder {
    sm_graph *graph;
    const sm_profile *profile;
    const sm_graph_options *options;
    sm_metric_id metric, calls;
    bool outward;
    SM_VEC(link_cost) links; /* by edge of the graph */
    int64_t *nested;         /* by stack */
} builder;

static void add_self_costs(builder *b)
{
    const sm_sums *costs = &b->profile->parts[SM_PART_COSTS];
    sm_row_range rows = sm_sums_of_runs(costs, b->options->first_run, b->options->last_run);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        sm_frame_id frame = b->profile->stacks.at[costs->keys.at[row].stack.row].frame;
        sm_cost *cost = &b->graph->costs[frame.row ? b->graph->groups.of_frame[frame.row] : 0];
        int64_t value = sm_sums_value(costs, b->metric, row);
        b->graph->total += value;
        cost->self += value;
        cost->calls += sm_sums_value(costs, b->calls, row);
    }
}

static sm_status add_link(builder *b, uint32_t stack, int64_t value, int64_t calls)
{
    sm_graph *graph = b->graph;
    sm_stack pair = b->profile->stacks.at[stack];
    sm_frame_id caller = b->profile->stacks.at[pair.parent.row].frame;
    sm_edge edge = {caller.row ? graph->groups.of_frame[caller.row] : 0,
                    graph->groups.of_frame[pair.frame.row]};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&graph->edges, &edge, &row));
    SM_TRY(SM_VEC_COVER(&graph->edge_costs, (size_t)row + 1));
    SM_TRY(SM_VEC_COVER(&b->links, (size_t)row + 1));
    graph->edge_costs.at[row].calls += calls;

    link_cost *link = &b->links.at[row];
    const sm_frame *from = &b->profile->frames.at[caller.row], *to = &b->profile->frames.at[pair.frame.row];
    link->all += value;
    link->outermost += to->level.row && caller.row ? 0 : value;
    if (!from->level.row || !to->level.row)
        link->unnested += value;
    else if (sm_magnitude(b->nested[stack] += value) > sm_magnitude(link->largest))
        link->largest = b->nested[stack];
    graph->measure.estimated |=
        b->outward && value && (to->level.row || from->function.row == to->function.row);
    return SM_OK;
}

static void add_totals(builder *b)
{
    sm_graph *graph = b->graph;
    bool counts_calls = b->profile->metrics.at[b->metric.row].roles & SM_ROLE_CALLS;
    for (uint32_t group = 1; group < graph->groups.rows.count && (b->outward || counts_calls); group++)
        graph->costs[group].total = graph->costs[group].self;
    for (uint32_t row = 0; row < b->links.count; row++) {
        sm_edge edge = graph->edges.at[row];
        const link_cost *link = &b->links.at[row];
        int64_t once = link->unnested ? link->unnested : link->largest;
        graph->edge_costs.at[row].total = counts_calls ? link->all : once;
        if (edge.caller == edge.callee || counts_calls)
            continue;
        if (!b->outward)
            graph->costs[edge.callee].total += link->outermost;
        else if (edge.caller)
            graph->costs[edge.caller].total += once;
    }
}

static bool may_count_twice(const builder *b)
{
    if (b->profile->metrics.at[b->metric.row].roles & SM_ROLE_CALLS)
        return false;
    for (size_t i = 0; i < b->links.count; i++) {
        if (b->links.at[i].all < 0)
            return false; /* with signed values, the whole is no bound on a part */
    }
    for (size_t i = 0; i < b->profile->sources.count; i++) {
        if (!b->profile->sources.at[i].marks_recursion && b->profile->sources.at[i].runs)
            return true;
    }
    return b->options->by != SM_BY_FUNCTION;
}

/* `whole` is zeroed, and has a place for each group. */
static void bound_totals(builder *b, const uint32_t *cycle, int64_t *whole)
{
    sm_graph *graph = b->graph;
    for (uint32_t group = 1; group < graph->groups.rows.count && b->outward; group++)
        whole[cycle[group]] += graph->costs[group].self;
    for (uint32_t row = 0; row < b->links.count; row++) {
        sm_edge edge = graph->edges.at[row];
        if (cycle[edge.caller] != cycle[edge.callee])
            whole[cycle[b->outward ? edge.caller : edge.callee]] += b->links.at[row].all;
    }
    for (uint32_t row = 0; row < b->links.count; row++) {
        sm_edge edge = graph->edges.at[row];
        if (edge.caller == edge.callee || cycle[edge.caller] != cycle[edge.callee])
            continue;
        int64_t bound = whole[cycle[edge.callee]], *total = &graph->costs[edge.callee].total;
        int64_t *edge_total = &graph->edge_costs.at[row].total;
        graph->measure.estimated |= b->links.at[row].outermost != 0;
        *total = *total < bound ? *total : bound;
        *edge_total = *edge_total < bound ? *edge_total : bound;
    }
}

static sm_status count_cycles_once(builder *b)
{
    uint32_t count = b->graph->groups.rows.count;
    uint32_t *cycle = SM_NEW_ARRAY(uint32_t, count);
    int64_t *whole = SM_NEW_ARRAY(int64_t, count);
    sm_status status = cycle && whole
                           ? sm_cycles_find(b->graph->edges.at, b->graph->edges.count, count, cycle)
                           : SM_ERR_MEMORY;
    if (!status)
        bound_totals(b, cycle, whole);
    free(cycle);
    free(whole);
    return status;
}

static sm_status build(builder *b)
{
    add_self_costs(b);
    const sm_sums *edges = &b->profile->parts[SM_PART_EDGES];
    sm_row_range rows = sm_sums_of_runs(edges, b->options->first_run, b->options->last_run);
    for (uint32_t row = rows.begin; row < rows.end; row++)
        SM_TRY(add_link(b, edges->keys.at[row].stack.row, sm_sums_value(edges, b->metric, row),
                        sm_sums_value(edges, b->calls, row)));
    add_totals(b);
    return may_count_twice(b) ? count_cycles_once(b) : SM_OK;
}

sm_status sm_graph_add_edges(sm_graph *graph, const sm_profile *profile, sm_metric_id metric,
                             const sm_graph_options *options)
{
    builder b = {graph,
                 profile,
                 options,
                 metric,
                 sm_metric_calls(profile),
                 .outward = options->by == SM_BY_LINE || options->by == SM_BY_FILE,
                 .nested = SM_NEW_ARRAY(int64_t, profile->stacks.count)};
    sm_status status = b.nested ? build(&b) : SM_ERR_MEMORY;
    SM_VEC_FINI(&b.links);
    free(b.nested);
    return status;
}
