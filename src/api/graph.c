/* Flat rows and edges. */
#include "api/answer.h"

struct stackmill_graph {
    sm_api_answer answer;
};

static int compare_edges(const void *left, const void *right)
{
    const stackmill_graph_edge *a = left, *b = right;
    return a->caller != b->caller ? SM_ORDER(a->caller, b->caller) : SM_ORDER(a->callee, b->callee);
}

static sm_status list_edges(stackmill_graph *graph, const sm_graph *model, size_t *row_of)
{
    row_of[0] = STACKMILL_NO_CALLER;
    for (size_t row = 0; row < graph->answer.report.rows.count; row++)
        row_of[sm_report_function_row(&graph->answer.report, row)->group] = row;
    for (uint32_t i = 0; i < model->edges.count; i++) {
        sm_edge ends = model->edges.at[i];
        sm_cost cost = model->edge_costs.at[i];
        stackmill_graph_edge edge = {.caller = row_of[ends.caller],
                                     .callee = row_of[ends.callee],
                                     .total = cost.total,
                                     .calls = cost.calls};
        if (ends.callee && !sm_cost_is_zero(cost))
            SM_TRY(SM_VEC_PUSH(&graph->answer.edges, edge));
    }
    if (graph->answer.edges.count)
        qsort(graph->answer.edges.at, graph->answer.edges.count, sizeof *graph->answer.edges.at,
              compare_edges);
    return SM_OK;
}

static sm_status build(stackmill_graph *graph, const stackmill_profile *profile,
                       const stackmill_graph_options *given, sm_error *error)
{
    static const sm_page by_self = {.order = {{{SM_FIELD_SELF, true}}, 1}};
    stackmill_graph_options options;
    const sm_graph *model;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_ask(&graph->answer, profile, options.metric));
    SM_TRY(sm_report_functions(&graph->answer.report, &graph->answer.whole.query, SM_BY_FUNCTION, true,
                               &by_self));
    SM_TRY(sm_query_graph(&graph->answer.whole.query, SM_BY_FUNCTION, true, &model));
    size_t *row_of = SM_NEW_ARRAY(size_t, model->groups->rows.count);
    sm_status status = row_of ? list_edges(graph, model, row_of) : SM_ERR_MEMORY;
    free(row_of);
    return status;
}

stackmill_status stackmill_graph_new(const stackmill_profile *profile, const stackmill_graph_options *options,
                                     stackmill_graph **graph, stackmill_error *error)
{
    stackmill_graph *made = calloc(1, sizeof *made);
    sm_status status =
        made ? build(made, profile, options, &made->answer.whole.query.user.error) : SM_ERR_MEMORY;
    *graph = status ? NULL : made;
    return sm_api_answered((sm_api_answer *)made, status, error);
}

void stackmill_graph_free(stackmill_graph *graph)
{
    sm_api_answer_free((sm_api_answer *)graph);
}

stackmill_status stackmill_graph_get_info(const stackmill_graph *graph, stackmill_graph_info *info)
{
    const sm_report *report = &graph->answer.report;
    stackmill_graph_info found = {.row_count = report->rows.count,
                                  .edge_count = graph->answer.edges.count,
                                  .metric = graph->answer.whole.query.metric.row,
                                  .calls_divisor = report->measures.at[SM_AS_CALLS - 1].divisor,
                                  .estimated = report->measures.at[0].estimated};
    return SM_API_GIVE_GROWN(info, &found, offsetof(stackmill_graph_info, estimated));
}

stackmill_status stackmill_graph_get_row(const stackmill_graph *graph, size_t index, stackmill_graph_row *row)
{
    if (index >= graph->answer.report.rows.count)
        return STACKMILL_ERROR_NOT_FOUND;
    stackmill_graph_row found = {SM_API_FUNCTION(&graph->answer, index), SM_API_COST(&graph->answer, index)};
    return SM_API_GIVE(row, &found);
}

stackmill_status stackmill_graph_get_edge(const stackmill_graph *graph, size_t index,
                                          stackmill_graph_edge *edge)
{
    return index < graph->answer.edges.count ? SM_API_GIVE(edge, &graph->answer.edges.at[index])
                                             : STACKMILL_ERROR_NOT_FOUND;
}
