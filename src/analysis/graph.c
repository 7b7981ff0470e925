/* Building the call graph.
 *
 * From stacks: a subtree's cost goes to a group, or an edge, only where that is outermost on the path.
 *
 * From edge data: a total is the sum of the edges that come in from other groups. An edge into a frame with a
 * recursion level lies within another call of that function, so it is left out. Where the producer does not
 * mark recursion, edges within a cycle can hold one cost several times; no member can cost more than enters
 * the cycle, so that bounds its total. An edge does not say to which line of the callee its cost goes, so the
 * total of a line or of a file, which inlining spreads a function over, is its self cost and the edges that
 * go out. */
#include "analysis/graph.h"

#include "analysis/stacks.h"
#include "base/huge_pages.h"
#include "model/rewrite.h"

enum { PREFETCH_ROWS = 16 };

/* What the rows of edge data between two groups add up to. */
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
    sm_metric_id calls;

    int64_t *own_totals; /* by stack */
    sm_stack_order order;
    sm_u32_vec covered_to; /* by edge */

    bool outward;
    SM_VEC(link_cost) links; /* by edge */
    int64_t *nested;         /* by stack */
} builder;

static sm_status place_built_ins(sm_stack_groups *placed, const sm_profile *profile)
{
    const sm_groups *groups = placed->groups;
    uint32_t *owners = placed->of_stack = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    if (!owners)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        bool is_callers = groups->is_built_in[stack.frame.row] && groups->has_file[owners[stack.parent.row]];
        owners[row] = is_callers ? owners[stack.parent.row] : stack.frame.row;
    }
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        owners[row] = groups->of_frame[owners[row]];
    return SM_OK;
}

static sm_status mark_outermost(sm_stack_groups *placed, const sm_profile *profile, sm_stack_order *order,
                                uint32_t *covered_to)
{
    const sm_stack *stacks = profile->stacks.at;
    SM_TRY(sm_stack_order_init(order, profile));
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        sm_stack_order_include(order, row, true);
    SM_TRY(sm_stack_order_build(order, profile));
    const sm_stack_order in_order = *order;
    const sm_stack_groups own = *placed;
    for (uint32_t at = 0; at < in_order.count; at++) {
        __builtin_prefetch(&own.is_outermost[sm_stack_order_prefetch(&in_order, stacks, at)]);
        uint32_t row = in_order.rows[at];
        own.is_outermost[row] =
            sm_stack_order_is_outermost(&in_order, at, &covered_to[sm_stack_group(&own, stacks, row)]);
    }
    return SM_OK;
}

sm_status sm_stack_groups_build(sm_stack_groups *placed, const sm_profile *profile, const sm_groups *groups,
                                bool keeps_order)
{
    *placed = (sm_stack_groups){.groups = groups};
    if (groups->by == SM_BY_LABEL ||
        (sm_profile_has_edges(profile) && !profile->parts[SM_PART_SAMPLES].keys.count))
        return SM_OK;
    if (groups->is_built_in)
        SM_TRY(place_built_ins(placed, profile));
    placed->is_outermost = sm_huge_pages_offer(SM_NEW_ARRAY(bool, profile->stacks.count));
    uint32_t *covered_to = SM_NEW_ARRAY(uint32_t, groups->rows.count);
    sm_stack_order order = {0};
    sm_status status = placed->is_outermost && covered_to
                           ? mark_outermost(placed, profile, &order, covered_to)
                           : SM_ERR_MEMORY;
    if (keeps_order)
        placed->order = order;
    else
        sm_stack_order_fini(&order);
    free(covered_to);
    return status;
}

void sm_stack_groups_fini(sm_stack_groups *placed)
{
    free(placed->of_stack);
    free(placed->is_outermost);
    sm_stack_order_fini(&placed->order);
}

static sm_row_range rows_of(const builder *b, sm_part part)
{
    return sm_sums_of_runs(&b->profile->parts[part], b->options->runs.first, b->options->runs.last);
}

static void add_self_costs(const builder *b, sm_part part)
{
    const sm_sums *sums = &b->profile->parts[part];
    const sm_stack *stacks = b->profile->stacks.at;
    const sm_stack_groups placed = *b->options->placed;
    const uint32_t *of_labels = placed.groups->of_labels;
    sm_row_range rows = rows_of(b, part);
    int64_t total = 0;
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        if (row + PREFETCH_ROWS < rows.end)
            __builtin_prefetch(&stacks[sums->keys.at[row + PREFETCH_ROWS].stack.row]);
        sm_sum_key key = sums->keys.at[row];
        sm_cost *cost = &b->graph->costs[of_labels ? of_labels[key.labels.row]
                                                   : sm_stack_group(&placed, stacks, key.stack.row)];
        int64_t value = sm_sums_value(sums, b->options->metric, row);
        total += value;
        cost->self += value;
        cost->calls += sm_sums_value(sums, b->calls, row);
    }
    b->graph->total += total;
}

static sm_status find_edge(builder *b, sm_edge edge, uint32_t *row)
{
    SM_TRY(SM_DICT_INTERN(&b->graph->edges, &edge, row));
    return SM_VEC_COVER(&b->graph->edge_costs, b->graph->edges.count);
}

/* The call that a stack ends with. False if it is not wanted. */
static inline bool last_call(const builder *b, uint32_t stack, sm_edge *edge)
{
    const sm_stack *stacks = b->profile->stacks.at;
    const bool *around = b->options->around;
    *edge = (sm_edge){sm_stack_group(b->options->placed, stacks, stacks[stack].parent.row),
                      sm_stack_group(b->options->placed, stacks, stack)};
    return !around || around[edge->caller] || around[edge->callee];
}

/* The stacks whose last call may be wanted. A bit for each stack stays in the cache, which a caller's row
 * does not (benchmark: the viewer's callers). */
static sm_status include_calls(builder *b, const int64_t *totals)
{
    const sm_stack_groups placed = *b->options->placed;
    const sm_stack *stacks = b->profile->stacks.at;
    const bool *around = b->options->around;
    uint32_t count = b->profile->stacks.count;
    uint64_t *marks = SM_NEW_ARRAY(uint64_t, count / 64);
    if (!marks)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < count; row++) {
        uint32_t parent = stacks[row].parent.row;
        if (!around || around[sm_stack_group(&placed, stacks, row)])
            marks[row / 64] |= UINT64_C(1) << row % 64;
        else if (!(marks[parent / 64] >> parent % 64 & 1))
            continue;
        sm_stack_order_include(&b->order, row, totals[row] != 0);
    }
    free(marks);
    return SM_OK;
}

static sm_status add_stack_edges(builder *b, const int64_t *totals)
{
    const sm_sums *samples = &b->profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = rows_of(b, SM_PART_SAMPLES);
    sm_edge edge;
    uint32_t found;
    for (uint32_t row = rows.begin; row < rows.end && b->calls.row != SM_NO_METRIC.row; row++) {
        int64_t calls = sm_sums_value(samples, b->calls, row);
        if (calls && samples->keys.at[row].stack.row &&
            last_call(b, samples->keys.at[row].stack.row, &edge)) {
            SM_TRY(find_edge(b, edge, &found));
            b->graph->edge_costs.at[found].calls += calls;
        }
    }
    sm_stack_order order = b->options->placed->order;
    if (!order.rows) {
        SM_TRY(sm_stack_order_init(&b->order, b->profile));
        SM_TRY(include_calls(b, totals));
        SM_TRY(sm_stack_order_build(&b->order, b->profile));
        order = b->order;
    }
    for (uint32_t at = 0; at < order.count; at++) {
        __builtin_prefetch(&totals[sm_stack_order_prefetch(&order, b->profile->stacks.at, at)]);
        if (!last_call(b, order.rows[at], &edge))
            continue;
        SM_TRY(find_edge(b, edge, &found));
        SM_TRY(SM_VEC_COVER(&b->covered_to, (size_t)found + 1));
        if (sm_stack_order_is_outermost(&order, at, &b->covered_to.at[found]))
            b->graph->edge_costs.at[found].total += totals[order.rows[at]];
    }
    return SM_OK;
}

static sm_status add_stacks(builder *b)
{
    const sm_graph_options *options = b->options;
    const int64_t *totals = options->totals;
    if (!totals &&
        !(totals = b->own_totals = sm_stacks_sum(b->profile, options->metric, options->runs, true)))
        return SM_ERR_MEMORY;
    if (!options->around) {
        const sm_stack_groups placed = *options->placed;
        const sm_stack *stacks = b->profile->stacks.at;
        sm_cost *costs = b->graph->costs;
        add_self_costs(b, SM_PART_SAMPLES);
        for (uint32_t row = 1, count = b->profile->stacks.count; row < count; row++) {
            if (totals[row])
                costs[sm_stack_group(&placed, stacks, row)].total += placed.is_outermost[row] * totals[row];
        }
    }
    return options->edges ? add_stack_edges(b, totals) : SM_OK;
}

static sm_status add_link(builder *b, uint32_t stack, int64_t value, int64_t calls)
{
    sm_graph *graph = b->graph;
    sm_stack pair = b->profile->stacks.at[stack];
    sm_frame_id caller = b->profile->stacks.at[pair.parent.row].frame;
    const uint32_t *of_frame = graph->groups->of_frame;
    uint32_t row;
    SM_TRY(find_edge(b, (sm_edge){of_frame[caller.row], of_frame[pair.frame.row]}, &row));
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
    bool counts_calls = b->profile->metrics.at[b->options->metric.row].roles & SM_ROLE_CALLS;
    for (uint32_t group = 1; group < graph->groups->rows.count && (b->outward || counts_calls); group++)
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
    if (b->profile->metrics.at[b->options->metric.row].roles & SM_ROLE_CALLS)
        return false;
    for (size_t i = 0; i < b->links.count; i++) {
        if (b->links.at[i].all < 0)
            return false; /* with signed values, the whole is no bound on a part */
    }
    return !sm_profile_marks_recursion(b->profile) || b->graph->groups->by != SM_BY_FUNCTION;
}

/* `whole` is zeroed, and has a place for each group. */
static void bound_totals(builder *b, const uint32_t *cycle, int64_t *whole)
{
    sm_graph *graph = b->graph;
    for (uint32_t group = 1; group < graph->groups->rows.count && b->outward; group++)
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
    uint32_t count = b->graph->groups->rows.count;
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

/* `costs` is zeroed, and by function: each built-in's self cost, and what its callers pass to it. */
static void sum_built_ins(const builder *b, sm_cost *costs)
{
    const sm_profile *profile = b->profile;
    for (sm_part part = SM_PART_COSTS; part <= SM_PART_EDGES; part++) {
        sm_row_range rows = rows_of(b, part);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            sm_frame_id frame = sm_profile_leaf(profile, profile->parts[part].keys.at[row].stack);
            if (!b->graph->groups->is_built_in[frame.row])
                continue;
            sm_cost *cost = &costs[sm_profile_function_of(profile, frame).row];
            *(part == SM_PART_COSTS ? &cost->self : &cost->total) +=
                sm_sums_value(&profile->parts[part], b->options->metric, row);
        }
    }
}

/* Deals each built-in's self cost out among the groups that call it, by their shares of its total. That is
 * exact unless it calls back. `unmoved` starts as sum_built_ins() leaves it. */
static void move_built_ins(builder *b, sm_cost *unmoved)
{
    const sm_profile *profile = b->profile;
    const sm_groups *groups = b->graph->groups;
    const sm_sums *edges = &profile->parts[SM_PART_EDGES];
    sm_row_range rows = rows_of(b, SM_PART_EDGES);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        sm_stack_id pair = edges->keys.at[row].stack;
        sm_frame_id caller = sm_profile_caller(profile, pair), callee = sm_profile_leaf(profile, pair);
        if (!groups->is_built_in[callee.row] || !groups->has_file[caller.row])
            continue;
        sm_cost *left = &unmoved[sm_profile_function_of(profile, callee).row];
        int64_t value = sm_sums_value(edges, b->options->metric, row),
                calls = sm_sums_value(edges, b->calls, row);
        int64_t share = left->total > 0 && value <= left->total && left->self != left->total
                            ? (int64_t)sm_divide_rounded((__int128_t)left->self * value, left->total)
                            : value;
        b->graph->measure.estimated |= share != value && value != left->total;
        *left = (sm_cost){left->self - share, left->total - value, 0};
        sm_cost *to = &b->graph->costs[groups->of_frame[caller.row]],
                *from = &b->graph->costs[groups->of_frame[callee.row]];
        if (to == from)
            continue;
        *to = (sm_cost){to->self + share, to->total, to->calls + calls};
        *from = (sm_cost){from->self - share, from->total - (groups->by == SM_BY_PACKAGE ? share : value),
                          from->calls - calls};
    }
}

static sm_status add_edge_data(builder *b)
{
    const sm_sums *edges = &b->profile->parts[SM_PART_EDGES];
    sm_row_range rows = rows_of(b, SM_PART_EDGES);
    b->outward = b->graph->groups->is_built_in || b->graph->groups->by == SM_BY_SOURCE_LINE;
    if (!(b->nested = SM_NEW_ARRAY(int64_t, b->profile->stacks.count)))
        return SM_ERR_MEMORY;
    add_self_costs(b, SM_PART_COSTS);
    for (uint32_t row = rows.begin; row < rows.end; row++)
        SM_TRY(add_link(b, edges->keys.at[row].stack.row, sm_sums_value(edges, b->options->metric, row),
                        sm_sums_value(edges, b->calls, row)));
    add_totals(b);
    if (may_count_twice(b))
        SM_TRY(count_cycles_once(b));
    if (!b->graph->groups->is_built_in)
        return SM_OK;
    sm_cost *unmoved = SM_NEW_ARRAY(sm_cost, b->profile->functions.count);
    if (!unmoved)
        return SM_ERR_MEMORY;
    sum_built_ins(b, unmoved);
    move_built_ins(b, unmoved);
    free(unmoved);
    return SM_OK;
}

sm_status sm_graph_build(sm_graph *graph, const sm_profile *profile, const sm_graph_options *options)
{
    const sm_groups *groups = options->placed->groups;
    builder b = {graph, profile, options, .calls = sm_metric_calls_for(profile, options->metric)};
    *graph = (sm_graph){groups, SM_NEW_ARRAY(sm_cost, groups->rows.count),
                        .measure = sm_metric_measure(profile, options->metric),
                        .calls = sm_metric_calls_measure(profile, b.calls)};
    if (!graph->costs)
        return SM_ERR_MEMORY;
    if (groups->by == SM_BY_LABEL) {
        add_self_costs(&b, SM_PART_SAMPLES);
        add_self_costs(&b, SM_PART_COSTS);
        for (uint32_t row = 0; row < groups->rows.count; row++)
            graph->costs[row].total = graph->costs[row].self;
        return SM_OK;
    }
    sm_status status = sm_profile_has_edges(profile) ? add_edge_data(&b) : SM_OK;
    if (!status && profile->parts[SM_PART_SAMPLES].keys.count)
        status = add_stacks(&b);
    free(b.own_totals);
    sm_stack_order_fini(&b.order);
    SM_VEC_FINI(&b.covered_to);
    SM_VEC_FINI(&b.links);
    free(b.nested);
    return status;
}

void sm_graph_fini(sm_graph *graph)
{
    free(graph->costs);
    SM_DICT_FINI(&graph->edges);
    SM_VEC_FINI(&graph->edge_costs);
    *graph = (sm_graph){0};
}
