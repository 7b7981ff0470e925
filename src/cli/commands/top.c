/* `top`: self and total cost by function, or by whatever --by names. */
#include "cli/command.h"

static sm_status run(sm_session *session)
{
    sm_group_by by;
    SM_TRY(sm_session_read_grouping(session, &by, NULL));
    SM_TRY(sm_session_read_table(session, &sm_function_columns));
    SM_TRY(sm_session_query(session));
    SM_TRY(sm_report_functions(&session->report, &session->query, by, false, &session->page));
    return sm_session_print(session);
}

const sm_command sm_command_top = {
    .name = "top",
    .operands = "[INPUT...]",
    .summary = "List the costliest functions, with self and total cost",
    .examples = "stackmill top trace.xt  # where the time goes\n"
                "stackmill top trace.xt -m memory --by class  # which classes take memory\n"
                "stackmill top profiles/ --sort total --format csv -o top.csv  # a folder, summed\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_BY, SM_OPT_MATCH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_stack_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
