/* Building the call-graph view, and the share of it that comes from stacks. */
#include "analysis/graph.h"

#include "analysis/graph_edges.h"

typedef struct stack_node {
    int64_t total;
    uint32_t first_child, next_sibling; /* 0 for none */
} stack_node;

typedef struct builder {
    sm_graph *graph;
    const sm_profile *profile;
    sm_metric_id metric, calls;
    const sm_graph_options *options;
    bool with_edges;
    stack_node *stacks;
    uint32_t *group_depth; /* how often each group, and each edge, is on the path being walked */
    sm_u32_vec edge_depth;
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
    return SM_VEC_COVER(&b->edge_depth, graph->edges.count);
}

static sm_status add_samples(builder *b)
{
    const sm_sums *samples = &b->profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, b->options->first_run, b->options->last_run);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        uint32_t stack = samples->keys.at[row].stack.row, edge;
        int64_t value = sm_sums_value(samples, b->metric, row), calls = sm_sums_value(samples, b->calls, row);
        sm_cost *cost = &b->graph->costs[group_of(b, stack)];
        b->graph->total += value;
        cost->self += value;
        cost->calls += calls;
        b->stacks[stack].total += value;
        if (b->with_edges && calls && stack) {
            SM_TRY(find_edge(b, stack, &edge));
            b->graph->edge_costs.at[edge].calls += calls;
        }
    }
    return SM_OK;
}

/* A parent's row precedes its children's, so one backward pass sums the subtrees and links those with cost.
 */
static void link_stacks(builder *b)
{
    for (uint32_t row = b->profile->stacks.count; row-- > 1;) {
        stack_node *node = &b->stacks[row];
        if (!node->total && !node->first_child)
            continue;
        stack_node *parent = &b->stacks[b->profile->stacks.at[row].parent.row];
        parent->total += node->total;
        node->next_sibling = parent->first_child;
        parent->first_child = row;
    }
}

static sm_status enter(builder *b, uint32_t stack)
{
    uint32_t group = group_of(b, stack), edge;
    if (!b->group_depth[group]++)
        b->graph->costs[group].total += b->stacks[stack].total;
    if (!b->with_edges)
        return SM_OK;
    SM_TRY(find_edge(b, stack, &edge));
    if (!b->edge_depth.at[edge]++)
        b->graph->edge_costs.at[edge].total += b->stacks[stack].total;
    return SM_OK;
}

static sm_status leave(builder *b, uint32_t stack)
{
    uint32_t edge;
    b->group_depth[group_of(b, stack)]--;
    if (!b->with_edges)
        return SM_OK;
    SM_TRY(find_edge(b, stack, &edge));
    b->edge_depth.at[edge]--;
    return SM_OK;
}

/* A subtree's cost goes to a group only where that group is outermost on the path. */
static sm_status walk_stacks(builder *b)
{
    for (uint32_t stack = b->stacks[0].first_child; stack;) {
        SM_TRY(enter(b, stack));
        uint32_t next = b->stacks[stack].first_child;
        for (; stack && !next; stack = b->profile->stacks.at[stack].parent.row) {
            SM_TRY(leave(b, stack));
            next = b->stacks[stack].next_sibling;
        }
        stack = next;
    }
    return SM_OK;
}

static sm_status add_stacks(builder *b)
{
    b->stacks = SM_NEW_ARRAY(stack_node, b->profile->stacks.count);
    b->group_depth = SM_NEW_ARRAY(uint32_t, b->graph->groups.rows.count);
    if (!b->stacks || !b->group_depth)
        return SM_ERR_MEMORY;
    SM_TRY(add_samples(b));
    link_stacks(b);
    return walk_stacks(b);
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
    builder b = {graph, profile, metric, sm_metric_calls(profile), options, .with_edges = options->edges};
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
    free(b.stacks);
    free(b.group_depth);
    SM_VEC_FINI(&b.edge_depth);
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
