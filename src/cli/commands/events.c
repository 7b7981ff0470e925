/* `events`: the rows of an event table, or groups of them. */
#include "report/events.h"

#include "cli/command.h"

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    SM_TRY(sm_session_read_table(session, NULL));
    session->options.read.events = SM_EVENTS_KEEP;
    session->options.needs_events = true;
    session->options.read.labels = session->options.any_metric = session->options.adds_live = true;
    SM_TRY(sm_session_query(session));
    sm_events_options options = {.columns = sm_args_text(args, SM_OPT_COLUMNS),
                                 .group_by = sm_args_text(args, SM_OPT_GROUP_BY),
                                 .sort = sm_args_text(args, SM_OPT_SORT),
                                 .limit = session->page.limit,
                                 .reader = session->page.for_people ? SM_FOR_PEOPLE : SM_FOR_PROGRAMS};
    SM_TRY(sm_dataset_table(&session->dataset, &options.table, &session->error));
    SM_TRY(sm_report_events(&session->report, &session->query, &options));
    return sm_session_print(session);
}

const sm_command sm_command_events = {
    .name = "events",
    .operands = "[INPUT...]",
    .summary = "List single samples, calls or allocations, or groups of them",
    .examples = "stackmill events trace.xt --where 'duration > 50ms' --sort self  # the slow calls\n"
                "stackmill events trace.xt --group-by leaf --columns 'count,p99(duration)'  # by function\n"
                "stackmill events app.er --table heap --where 'ts >= 3s && ts < 4s'  # one second\n",
    .options = SM_OPTION_LIST(SM_OPT_TABLE, SM_OPT_COLUMNS, SM_OPT_GROUP_BY, SM_OPT_METRIC, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_event_stack_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
