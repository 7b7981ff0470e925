/* `callers`: who calls one function, and whom it calls. */
#include "cli/command.h"

static sm_status run(sm_session *session)
{
    const char *name;
    SM_TRY(sm_session_take_operand(session, "callers needs a FUNCTION", &name));
    SM_TRY(sm_session_read_table(session, &sm_caller_columns));
    SM_TRY(sm_session_query(session));
    SM_TRY(sm_report_callers(&session->report, &session->query, (sm_function_name){.text = sm_slice_of(name)},
                             &session->page));
    return sm_session_print(session);
}

const sm_command sm_command_callers = {
    .name = "callers",
    .operands = "FUNCTION [INPUT...]",
    .summary = "Show who calls a function, and whom it calls",
    .examples = "stackmill callers 'PDO->query' trace.xt  # who runs the queries\n"
                "stackmill callers malloc perf.txt --hide '^std::'  # look past the library's frames\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_stack_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
