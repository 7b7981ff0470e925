/* `events`: the rows of an event table, or groups of them. */
#include "analysis/heap/columns.h"
#include "cli/command.h"
#include "cli/report.h"
#include "render/table/event_query.h"

static sm_status list(sm_session *session, sm_event_query *query)
{
    const sm_args *args = &session->args;
    sm_report report = {0};
    SM_TRY(sm_report_prepare_style(&report, session));
    session->plan.events = SM_EVENTS_KEEP;
    session->plan.labels = session->all_metrics = true;
    SM_TRY(sm_session_load(session));
    const sm_events *table;
    SM_TRY(sm_session_table(session, &table));
    if (table == sm_heap_table(session->profile))
        SM_TRY(sm_heap_add_live(session->profile));
    query->view = sm_rowset_of(session->profile, table, session->plan.threads);
    SM_TRY(sm_event_query_run(query, sm_args_text(args, SM_OPT_COLUMNS), sm_args_text(args, SM_OPT_GROUP_BY),
                              sm_args_text(args, SM_OPT_SORT), &session->error));
    return sm_write_events(&query->view, query->shown.at, query->shown.count, report.limit, &report.style,
                           &session->output, &session->error);
}

static sm_status run(sm_session *session)
{
    sm_event_query query = {0};
    sm_status status = list(session, &query);
    sm_event_query_fini(&query);
    return status;
}

const sm_command sm_command_events = {
    .name = "events",
    .operands = "[INPUT...]",
    .summary = "List single samples, calls or allocations, or groups of them",
    .examples = "stackmill events trace.xt --where 'duration > 50ms' --sort self  # the slow calls\n"
                "stackmill events trace.xt --group-by leaf --columns 'count,p99(duration)'  # by function\n"
                "stackmill events app.er --table heap --where 'ts >= 3s && ts < 4s'  # one second\n",
    .options = SM_OPTION_LIST(SM_OPT_TABLE, SM_OPT_COLUMNS, SM_OPT_GROUP_BY, SM_OPT_METRIC, SM_OPT_OUTPUT),
    .groups =
        SM_OPTION_GROUPS(&sm_table_options, &sm_event_stack_options, &sm_reading_options, &sm_perf_options),
    .run = run,
};
