/* Flat rows and edges. */
#include "analysis/graph.h"

#include "api/boundary.h"
#include "api/ranking.h"

struct stackmill_graph {
    sm_graph model;
    sm_metric_id metric;
    sm_ranking rows;
    SM_VEC(stackmill_graph_edge) edges;
};

/* Both ends of an edge need a row, even if a function's own figures cancel out. `row_of` gets a mark. */
static void mark_ends(const sm_graph *model, size_t *row_of)
{
    for (uint32_t i = 0; i < model->edges.count; i++) {
        if (!sm_cost_is_zero(model->edge_costs.at[i]))
            row_of[model->edges.at[i].caller] = row_of[model->edges.at[i].callee] = 1;
    }
}

static sm_status list_rows(stackmill_graph *graph, const sm_profile *profile, size_t *row_of)
{
    const sm_graph *model = &graph->model;
    mark_ends(model, row_of);
    for (uint32_t group = 1; group < model->groups.rows.count; group++) {
        if (row_of[group] || !sm_cost_is_zero(model->costs[group]))
            SM_TRY(sm_ranking_add(&graph->rows, profile, &model->groups, group, model->costs[group].self));
    }
    sm_ranking_sort(&graph->rows);
    row_of[0] = STACKMILL_NO_CALLER;
    for (size_t row = 0; row < graph->rows.count; row++)
        row_of[graph->rows.at[row].group] = row;
    return SM_OK;
}

static int compare_edges(const void *left, const void *right)
{
    const stackmill_graph_edge *a = left, *b = right;
    return a->caller != b->caller ? SM_ORDER(a->caller, b->caller) : SM_ORDER(a->callee, b->callee);
}

static sm_status list_edges(stackmill_graph *graph, const size_t *row_of)
{
    const sm_graph *model = &graph->model;
    for (uint32_t i = 0; i < model->edges.count; i++) {
        sm_edge ends = model->edges.at[i];
        sm_cost cost = model->edge_costs.at[i];
        stackmill_graph_edge edge = {.caller = row_of[ends.caller],
                                     .callee = row_of[ends.callee],
                                     .total = cost.total,
                                     .calls = cost.calls};
        if (ends.callee && !sm_cost_is_zero(cost))
            SM_TRY(SM_VEC_PUSH(&graph->edges, edge));
    }
    if (graph->edges.count)
        qsort(graph->edges.at, graph->edges.count, sizeof *graph->edges.at, compare_edges);
    return SM_OK;
}

static sm_status build(stackmill_graph *graph, const sm_profile *profile,
                       const stackmill_graph_options *given, sm_error *error)
{
    stackmill_graph_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_metric_choose(profile, options.metric, &graph->metric, error));
    SM_TRY(sm_graph_build(&graph->model, profile, graph->metric, &(sm_graph_options){.edges = true}));
    size_t *row_of = SM_NEW_ARRAY(size_t, graph->model.groups.rows.count);
    sm_status status = row_of ? list_rows(graph, profile, row_of) : SM_ERR_MEMORY;
    if (!status)
        status = list_edges(graph, row_of);
    free(row_of);
    return status;
}

stackmill_status stackmill_graph_new(const stackmill_profile *profile, const stackmill_graph_options *options,
                                     stackmill_graph **graph, stackmill_error *error)
{
    sm_error reason = {0};
    stackmill_graph *made = calloc(1, sizeof *made);
    sm_status status = made ? build(made, sm_api_model(profile), options, &reason) : SM_ERR_MEMORY;
    if (status)
        stackmill_graph_free(made);
    *graph = status ? NULL : made;
    return sm_api_result(status, &reason, error);
}

void stackmill_graph_free(stackmill_graph *graph)
{
    if (!graph)
        return;
    sm_graph_fini(&graph->model);
    SM_VEC_FINI(&graph->rows);
    SM_VEC_FINI(&graph->edges);
    free(graph);
}

stackmill_status stackmill_graph_get_info(const stackmill_graph *graph, stackmill_graph_info *info)
{
    stackmill_graph_info found = {.row_count = graph->rows.count,
                                  .edge_count = graph->edges.count,
                                  .metric = graph->metric.row,
                                  .calls_divisor = graph->model.calls_divisor};
    return SM_API_GIVE(info, &found);
}

stackmill_status stackmill_graph_get_row(const stackmill_graph *graph, size_t index, stackmill_graph_row *row)
{
    if (index >= graph->rows.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_ranked *ranked = &graph->rows.at[index];
    sm_cost cost = graph->model.costs[ranked->group];
    stackmill_graph_row found = {.function = ranked->function,
                                 .file = ranked->file,
                                 .module = ranked->module,
                                 .line = ranked->line,
                                 .self = cost.self,
                                 .total = cost.total,
                                 .calls = cost.calls};
    return SM_API_GIVE(row, &found);
}

stackmill_status stackmill_graph_get_edge(const stackmill_graph *graph, size_t index,
                                          stackmill_graph_edge *edge)
{
    return index < graph->edges.count ? SM_API_GIVE(edge, &graph->edges.at[index])
                                      : STACKMILL_ERROR_NOT_FOUND;
}
