/* Dealing each function's total out among the edges into it. */
#include "read/common/call_graph.h"

/* Edges of one kind into a function: their sum, and how much of that is outermost. */
typedef struct inflow {
    __int128_t sum, outermost;
} inflow;

typedef struct sm_call_node {
    sm_frame_id frame;
    uint32_t times_added, callers;
    int64_t total;
    __int128_t root_calls, outflow;
    inflow outer, inner; /* from outside its cycle, which cannot be recursion; from within */
} node;

static sm_status find_node(sm_call_graph *graph, sm_frame_id frame, uint32_t *at)
{
    if (!sm_id_map_get(&graph->node_of, frame.row)) {
        SM_TRY(SM_VEC_PUSH(&graph->nodes, (node){.frame = frame}));
        SM_TRY(sm_id_map_set(&graph->node_of, frame.row, (uint32_t)graph->nodes.count));
    }
    *at = sm_id_map_get(&graph->node_of, frame.row) - 1;
    return SM_OK;
}

static int64_t within(__int128_t value, int64_t most)
{
    return value < 0 ? 0 : value < most ? (int64_t)value : most;
}

sm_status sm_call_graph_add_function(sm_call_graph *graph, sm_frame_id frame, sm_call_cost cost)
{
    uint32_t at;
    SM_TRY(find_node(graph, frame, &at));
    node *function = &graph->nodes.at[at];
    function->times_added++;
    function->total = cost.total > function->total ? cost.total : function->total;
    function->root_calls += within(cost.calls, INT64_MAX);
    return SM_OK;
}

sm_status sm_call_graph_add_edge(sm_call_graph *graph, sm_frame_id caller, sm_frame_id callee,
                                 sm_call_cost cost)
{
    sm_edge edge;
    cost = (sm_call_cost){within(cost.total, INT64_MAX), within(cost.calls, INT64_MAX)};
    SM_TRY(find_node(graph, caller, &edge.caller));
    SM_TRY(find_node(graph, callee, &edge.callee));
    graph->nodes.at[edge.caller].outflow += cost.total;
    graph->nodes.at[edge.callee].root_calls -= cost.calls;
    SM_TRY(SM_VEC_PUSH(&graph->edges, edge));
    return SM_VEC_PUSH(&graph->costs, cost);
}

/* Decides how much of a function's total comes by which kind of edge, and reports the rest as a root's. */
static sm_status divide_total(node *function, sm_sink *sink, const sm_sample_type *type)
{
    inflow *outer = &function->outer, *inner = &function->inner;
    if (function->times_added != 1) {
        int64_t least = within(function->times_added ? outer->sum : function->outflow, INT64_MAX);
        function->total = least > function->total ? least : function->total;
    }
    int64_t left = function->total, calls = within(function->root_calls, INT64_MAX);
    bool is_rounding = !calls && outer->sum && left - outer->sum <= function->callers;
    outer->outermost = is_rounding ? left : within(outer->sum, left);
    left -= (int64_t)outer->outermost;
    inner->outermost = calls ? 0 : within(inner->sum, left);
    left -= (int64_t)inner->outermost;
    if (!function->frame.row || (!left && !calls))
        return SM_OK;
    return sm_sink_edge(sink, type, (sm_frame_id){0}, function->frame, SM_NO_LABELS,
                        (int64_t[]){left, calls});
}

/* `in` is what is left of the inflow that the edge belongs to. */
static sm_status report_edge(sm_sink *sink, const sm_sample_type *type, const node *caller,
                             const node *callee, sm_call_cost cost, inflow *in)
{
    int64_t outermost = cost.total ? (int64_t)(in->outermost * cost.total / in->sum) : 0;
    *in = (inflow){in->sum - cost.total, in->outermost - outermost};
    /* An edge that counts each time that it is in a stack can exceed the callee's total. */
    int64_t nested = within(cost.total, callee->total) - outermost;
    bool is_nested = nested > (in == &callee->outer ? callee->callers : 0) || caller == callee;
    if (outermost || !is_nested) {
        SM_TRY(sm_sink_edge(sink, type, caller->frame, callee->frame, SM_NO_LABELS,
                            (int64_t[]){outermost, cost.calls}));
        cost.calls = 0;
    }
    if (!is_nested)
        return SM_OK;
    sm_frame frame = sink->profile->frames.at[callee->frame.row];
    sm_frame_id id;
    SM_TRY(sm_profile_string(sink->profile, SM_SLICE("@1"), &frame.level));
    SM_TRY(sm_profile_frame(sink->profile, &frame, &id));
    return sm_sink_edge(sink, type, caller->frame, id, SM_NO_LABELS, (int64_t[]){nested, cost.calls});
}

static inflow *inflow_of(sm_call_graph *graph, const uint32_t *cycle, sm_edge edge, inflow *of_itself)
{
    node *callee = &graph->nodes.at[edge.callee];
    if (edge.caller == edge.callee)
        return of_itself;
    return cycle[edge.caller] == cycle[edge.callee] ? &callee->inner : &callee->outer;
}

static sm_status report(sm_call_graph *graph, sm_sink *sink, const sm_sample_type *type, uint32_t *cycle)
{
    node *nodes = graph->nodes.at;
    const sm_edge *edges = graph->edges.at;
    inflow of_itself = {0};
    SM_TRY(sm_cycles_find(edges, (uint32_t)graph->edges.count, (uint32_t)graph->nodes.count, cycle));
    for (size_t i = 0; i < graph->edges.count; i++) {
        inflow_of(graph, cycle, edges[i], &of_itself)->sum += graph->costs.at[i].total;
        nodes[edges[i].callee].callers++;
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        SM_TRY(divide_total(&nodes[i], sink, type));
    for (size_t i = 0; i < graph->edges.count; i++)
        SM_TRY(report_edge(sink, type, &nodes[edges[i].caller], &nodes[edges[i].callee], graph->costs.at[i],
                           inflow_of(graph, cycle, edges[i], &of_itself)));
    sm_sink_source(sink)->marks_recursion = true;
    return SM_OK;
}

sm_status sm_call_graph_report(sm_call_graph *graph, sm_sink *sink, const sm_sample_type *type)
{
    uint32_t *cycle = SM_NEW_ARRAY(uint32_t, graph->nodes.count);
    sm_status status = cycle ? report(graph, sink, type, cycle) : SM_ERR_MEMORY;
    free(cycle);
    return status;
}

sm_status sm_call_graph_note_gap(sm_sink *sink)
{
    const sm_profile *profile = sink->profile;
    const sm_sums *edges = &profile->parts[SM_PART_EDGES];
    int64_t roots = 0, whole = sm_metric_total(profile, profile->default_metric);
    for (uint32_t row = 0; row < edges->keys.count; row++) {
        if (!profile->stacks.at[edges->keys.at[row].stack.row].parent.row)
            roots += sm_sums_value(edges, profile->default_metric, row);
    }
    if (whole < 0 || roots - roots / 5 <= whole)
        return SM_OK;
    return sm_sink_note(
        sink, "unlisted_functions",
        "the totals hold the costs of functions that the file does not list, so they can exceed "
        "the whole; yappi lists built-ins only with -b or builtins=True");
}

void sm_call_graph_fini(sm_call_graph *graph)
{
    sm_id_map_fini(&graph->node_of);
    SM_VEC_FINI(&graph->nodes);
    SM_VEC_FINI(&graph->edges);
    SM_VEC_FINI(&graph->costs);
}
