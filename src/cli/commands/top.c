/* `top`: self and total cost by function, or by whatever --by names. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/graph_report.h"

static const char *const groupings[] = {"function", "line", "file", "module", "class", "label:KEY", NULL};

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    const sm_graph_report *g = context;
    return sm_graph_report_cell(g, row, &g->graph.costs[row], field);
}

static sm_status report(sm_session *session, sm_graph_report *g)
{
    sm_graph_options options = {0};
    unsigned key;
    SM_TRY(sm_graph_report_grouping(session, groupings, &key, &options));
    if (key == SM_BY_LABEL)
        session->only_label = options.label;
    const sm_measure *measure = &g->graph.measure;
    const char *heading = options.by == SM_BY_LABEL ? options.label.at : groupings[options.by];
    const sm_column exact[] = {
        {"function", SM_FIELD_NAME, .is_text = true},   {"file", SM_FIELD_FILE, .is_text = true},
        {"line", SM_FIELD_LINE, .is_text = false},      {"module", SM_FIELD_MODULE, .is_text = true},
        {"self", SM_FIELD_SELF, .measure = measure},    {"total", SM_FIELD_TOTAL, .measure = measure},
        {"calls", SM_FIELD_CALLS, .measure = &g->calls}};
    const sm_column for_people[] = {{"self", SM_FIELD_SELF, .measure = measure},
                                    {"self%", SM_FIELD_SELF, .as_share = true},
                                    {"total", SM_FIELD_TOTAL, .measure = measure},
                                    {"total%", SM_FIELD_TOTAL, .as_share = true},
                                    {"calls", SM_FIELD_CALLS, .measure = &g->calls, .optional = true},
                                    {"module", SM_FIELD_MODULE_NAME, .is_text = true, .optional = true},
                                    {heading, SM_FIELD_QUALIFIED_NAME, .is_text = true, .is_name = true}};
    g->report.table = (sm_table){SM_COLUMNS(exact), SM_COLUMNS(for_people), cell, .context = g};
    SM_TRY(sm_report_prepare(&g->report, session, "self,total"));
    SM_TRY(sm_graph_report_load(g, session, &options));
    SM_TRY(sm_graph_report_check_grouping(g, session, &options));

    const char *match = sm_args_text(&session->args, SM_OPT_MATCH);
    for (uint32_t row = 1; row < g->graph.groups.rows.count; row++) {
        if (!sm_cost_is_zero(g->graph.costs[row]) &&
            (!match || sm_text_contains(sm_groups_name(&g->graph.groups, row), sm_slice_of(match))))
            SM_TRY(SM_VEC_PUSH(&g->report.rows, row));
    }
    if (!g->report.rows.count && !match && !session->metric_name && g->graph.groups.rows.count > 1 &&
        g->profile->metrics.count > 1)
        sm_session_warn(session,
                        "the default metric is 0 everywhere; `stackmill info` lists the others, for -m");
    sm_report_sort(&g->report, 0);
    return sm_report_print(&g->report, session);
}

static sm_status run(sm_session *session)
{
    sm_graph_report g = {0};
    sm_status status = report(session, &g);
    sm_graph_report_fini(&g);
    return status;
}

const sm_command sm_command_top = {
    .name = "top",
    .operands = "[INPUT...]",
    .summary = "List the costliest functions, with self and total cost",
    .examples = "stackmill top trace.xt  # where the time goes\n"
                "stackmill top trace.xt -m memory --by class  # which classes take memory\n"
                "stackmill top profiles/ --sort total --format csv -o top.csv  # a folder, summed\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_BY, SM_OPT_MATCH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_reshape_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
