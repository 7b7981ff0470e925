/* `list`: a function's source, with the cost of each line. */
#include "cli/command.h"
#include "report/source.h"

static sm_status run(sm_session *session)
{
    const char *name, *folder = sm_args_text(&session->args, SM_OPT_SOURCE);
    SM_TRY(sm_session_take_operand(session, "list needs a FUNCTION", &name));
    SM_TRY(sm_session_read_table(session, NULL));
    session->options.read.lines = true;
    SM_TRY(sm_session_query(session));
    sm_source_options options = {{.text = sm_slice_of(name)},
                                 folder ? folder : ".",
                                 .with_headings = session->page.for_people,
                                 .for_people = session->page.for_people};
    SM_TRY(sm_report_source(&session->report, &session->query, &options));
    return sm_session_print(session);
}

const sm_command sm_command_list = {
    .name = "list",
    .operands = "FUNCTION [INPUT...]",
    .summary = "Show a function's source with the cost of each line",
    .examples = "stackmill list main.parse cpu.pb.gz  # with the source below this folder\n"
                "stackmill list 'Cart->add' trace.xt --source ~/shop  # a checkout of what ran on a server\n",
    .options = SM_OPTION_LIST(SM_OPT_SOURCE, SM_OPT_METRIC, SM_OPT_FORMAT, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_stack_options, &sm_merge_options, &sm_store_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
