/* Tables of a call graph. */
#include "cli/graph_report.h"

#include "model/labels.h"

sm_status sm_graph_report_grouping(sm_session *session, const char *const *keys, unsigned *key,
                                   sm_graph_options *options)
{
    const char *text = sm_args_text(&session->args, SM_OPT_BY);
    *key = SM_BY_LABEL;
    options->label = sm_slice_of(text ? text : "");
    if (!sm_slice_skip(&options->label, "label:") || !options->label.size) {
        *key = SM_BY_FUNCTION;
        SM_TRY(sm_args_choice(&session->args, SM_OPT_BY, keys, key, &session->error));
    }
    options->by = *key > SM_BY_LABEL ? SM_BY_FUNCTION : (sm_group_by)*key;
    session->plan.lines = options->by == SM_BY_LINE || options->by == SM_BY_FILE;
    session->plan.labels = options->by == SM_BY_LABEL;
    return SM_OK;
}

sm_status sm_graph_report_check_grouping(const sm_graph_report *g, sm_session *session,
                                         const sm_graph_options *options)
{
    if (options->by == SM_BY_LABEL)
        return sm_labels_require(session->profile, options->label, &session->error);
    const sm_groups *groups = &g->graph.groups;
    bool lacks_lines = options->by == SM_BY_LINE && groups->rows.count > 1;
    for (uint32_t row = 1; lacks_lines && row < groups->rows.count; row++)
        lacks_lines = !groups->rows.at[row].line;
    if (lacks_lines)
        sm_session_warn(session, "the input has no line numbers, so each row is a whole function");
    return SM_OK;
}

sm_status sm_graph_report_load(sm_graph_report *g, sm_session *session, const sm_graph_options *options)
{
    SM_TRY(sm_session_load(session));
    g->profile = session->profile;
    SM_TRY(sm_graph_build(&g->graph, g->profile, session->metric, options));
    g->calls = sm_calls_measure(g->graph.calls_divisor);
    g->report.table.measure = &g->graph.measure;
    g->report.table.total = g->graph.total;
    return sm_qualified_names_build(&g->names, &g->graph, g->profile);
}

void sm_graph_report_fini(sm_graph_report *g)
{
    sm_qualified_names_fini(&g->names);
    sm_graph_fini(&g->graph);
    sm_report_fini(&g->report);
}

sm_cell sm_graph_report_cell(const sm_graph_report *g, uint32_t group, const sm_cost *cost, unsigned field)
{
    const sm_groups *groups = &g->graph.groups;
    const sm_group *row = &groups->rows.at[group];
    switch ((sm_graph_field)field) {
    case SM_FIELD_NAME:
        return groups->by <= SM_BY_LINE ? sm_cell_text(sm_groups_name(groups, group))
                                        : sm_cell_text_if_any(sm_groups_name(groups, group));
    case SM_FIELD_QUALIFIED_NAME:
        return sm_cell_text(row->name ? g->names.of_group[group] : SM_SLICE("(none)"));
    case SM_FIELD_FILE:
        return sm_cell_text_if_any(sm_profile_text(g->profile, row->file));
    case SM_FIELD_LINE:
        return sm_cell_number_if(row->line, row->line);
    case SM_FIELD_MODULE:
        return sm_cell_text_if_any(sm_profile_text(g->profile, row->module));
    case SM_FIELD_MODULE_NAME:
        return row->function.row
                   ? sm_cell_text_if_any(sm_slice_basename(sm_profile_text(g->profile, row->module)))
                   : (sm_cell){0};
    case SM_FIELD_SELF:
        return sm_cell_number(cost->self);
    case SM_FIELD_TOTAL:
        return sm_cell_number(cost->total);
    default:
        return sm_cell_number_if(g->graph.calls_divisor, cost->calls);
    }
}
