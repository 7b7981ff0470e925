/* `tree`: the call tree, depth first. */
#include "report/tree.h"

#include "cli/command.h"

static sm_status run(sm_session *session)
{
    uint32_t depth = 0;
    SM_TRY(sm_args_number(&session->args, SM_OPT_DEPTH, 0, INT32_MAX, &depth, &session->error));
    SM_TRY(sm_session_read_table(session, &sm_tree_columns));
    SM_TRY(sm_session_query(session));
    SM_TRY(sm_report_tree(&session->report, &session->query, sm_args_has(&session->args, SM_OPT_INVERT),
                          depth, &session->page));
    return sm_session_print(session);
}

const sm_command sm_command_tree = {
    .name = "tree",
    .operands = "[INPUT...]",
    .summary = "Show the call tree",
    .examples =
        "stackmill tree trace.xt -n 60  # its 60 costliest nodes\n"
        "stackmill tree perf.txt --invert --depth 3  # hot functions, and two levels of their callers\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_INVERT, SM_OPT_DEPTH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_stack_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
