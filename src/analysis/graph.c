/* Building the call-graph view, and the share of it that comes from stacks. */
#include "analysis/graph.h"

#include "analysis/graph_edges.h"
#include "base/huge_pages.h"
#include "model/stack_order.h"

enum { PREFETCH_ROWS = 16 };

typedef struct builder {
    sm_graph *graph;
    const sm_profile *profile;
    sm_metric_id metric, calls;
    const sm_graph_options *options;
    int64_t *totals; /* by stack */
    sm_stack_order order;
    uint32_t *group_covered_to;
    sm_u32_vec edge_covered_to;
} builder;

static uint32_t group_of(const builder *b, uint32_t stack)
{
    return stack ? b->graph->groups.of_frame[b->profile->stacks.at[stack].frame.row] : 0;
}

static sm_status find_edge(builder *b, uint32_t stack, uint32_t *edge)
{
    sm_graph *graph = b->graph;
    sm_edge key = {group_of(b, b->profile->stacks.at[stack].parent.row), group_of(b, stack)};
    SM_TRY(SM_DICT_INTERN(&graph->edges, &key, edge));
    SM_TRY(SM_VEC_COVER(&graph->edge_costs, graph->edges.count));
    return SM_VEC_COVER(&b->edge_covered_to, graph->edges.count);
}

static sm_status add_samples(builder *b)
{
    const sm_sums *samples = &b->profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, b->options->first_run, b->options->last_run);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        if (row + PREFETCH_ROWS < rows.end) {
            uint32_t later = samples->keys.at[row + PREFETCH_ROWS].stack.row;
            __builtin_prefetch(&b->profile->stacks.at[later]);
            __builtin_prefetch(&b->totals[later]);
        }
        uint32_t stack = samples->keys.at[row].stack.row, edge;
        int64_t value = sm_sums_value(samples, b->metric, row), calls = sm_sums_value(samples, b->calls, row);
        sm_cost *cost = &b->graph->costs[group_of(b, stack)];
        b->graph->total += value;
        cost->self += value;
        cost->calls += calls;
        b->totals[stack] += value;
        if (b->options->edges && calls && stack) {
            SM_TRY(find_edge(b, stack, &edge));
            b->graph->edge_costs.at[edge].calls += calls;
        }
    }
    return SM_OK;
}

/* A parent's row precedes its children's, so one backward pass sums the subtrees. */
static void sum_subtrees(builder *b)
{
    const sm_stack *stacks = b->profile->stacks.at;
    for (uint32_t row = b->profile->stacks.count; row-- > 1;) {
        if (!b->totals[row])
            continue;
        if (row > PREFETCH_ROWS)
            __builtin_prefetch(&b->totals[stacks[row - PREFETCH_ROWS].parent.row]);
        sm_stack_order_include(&b->order, row, true);
        b->totals[stacks[row].parent.row] += b->totals[row];
    }
}

/* A subtree's cost goes to a group, or an edge, only where that is outermost on the path. */
static void add_group_totals(const builder *b)
{
    const sm_stack_order order = b->order;
    const sm_stack *stacks = b->profile->stacks.at;
    const uint32_t *of_frame = b->graph->groups.of_frame;
    for (uint32_t at = 0; at < order.count; at++) {
        __builtin_prefetch(&b->totals[sm_stack_order_prefetch(&order, stacks, at)]);
        uint32_t stack = order.rows[at], group = of_frame[stacks[stack].frame.row];
        b->graph->costs[group].total +=
            sm_stack_order_is_outermost(&order, at, &b->group_covered_to[group]) * b->totals[stack];
    }
}

static sm_status add_edge_totals(builder *b)
{
    for (uint32_t at = 0, edge; at < b->order.count; at++) {
        __builtin_prefetch(&b->totals[sm_stack_order_prefetch(&b->order, b->profile->stacks.at, at)]);
        uint32_t stack = b->order.rows[at];
        SM_TRY(find_edge(b, stack, &edge));
        if (sm_stack_order_is_outermost(&b->order, at, &b->edge_covered_to.at[edge]))
            b->graph->edge_costs.at[edge].total += b->totals[stack];
    }
    return SM_OK;
}

static sm_status add_stacks(builder *b)
{
    b->totals = sm_huge_pages_offer(SM_NEW_ARRAY(int64_t, b->profile->stacks.count));
    b->group_covered_to = SM_NEW_ARRAY(uint32_t, b->graph->groups.rows.count);
    if (!b->totals || !b->group_covered_to)
        return SM_ERR_MEMORY;
    SM_TRY(sm_stack_order_init(&b->order, b->profile));
    SM_TRY(add_samples(b));
    sum_subtrees(b);
    SM_TRY(sm_stack_order_build(&b->order, b->profile));
    add_group_totals(b);
    return b->options->edges ? add_edge_totals(b) : SM_OK;
}

static void add_by_label(builder *b)
{
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        const sm_sums *sums = &b->profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, b->options->first_run, b->options->last_run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            sm_cost *cost = &b->graph->costs[b->graph->groups.of_labels[sums->keys.at[row].labels.row]];
            int64_t value = sm_sums_value(sums, b->metric, row);
            b->graph->total += value;
            cost->total = cost->self += value;
            cost->calls += sm_sums_value(sums, b->calls, row);
        }
    }
}

sm_status sm_graph_build(sm_graph *graph, const sm_profile *profile, sm_metric_id metric,
                         const sm_graph_options *options)
{
    builder b = {graph, profile, metric, sm_metric_calls(profile), .options = options};
    *graph = (sm_graph){.measure = sm_metric_measure(profile, metric)};
    if (b.calls.row != SM_NO_METRIC.row)
        graph->calls_divisor = sm_metric_measure(profile, b.calls).divisor;
    SM_TRY(sm_groups_build(&graph->groups, profile, options->by, options->label));
    graph->costs = SM_NEW_ARRAY(sm_cost, graph->groups.rows.count);
    if (!graph->costs)
        return SM_ERR_MEMORY;
    if (options->by == SM_BY_LABEL) {
        add_by_label(&b);
        return SM_OK;
    }
    if (sm_profile_has_edges(profile))
        SM_TRY(sm_graph_add_edges(graph, profile, metric, options));
    sm_status status = profile->parts[SM_PART_SAMPLES].keys.count ? add_stacks(&b) : SM_OK;
    free(b.totals);
    sm_stack_order_fini(&b.order);
    free(b.group_covered_to);
    SM_VEC_FINI(&b.edge_covered_to);
    return status;
}

void sm_graph_fini(sm_graph *graph)
{
    sm_groups_fini(&graph->groups);
    free(graph->costs);
    SM_DICT_FINI(&graph->edges);
    SM_VEC_FINI(&graph->edge_costs);
    *graph = (sm_graph){0};
}
