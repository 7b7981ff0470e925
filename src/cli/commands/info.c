/* `info`: the options and the output style. What there is to say is in report/info.c. */
#include "report/info.h"

#include "cli/command.h"

static sm_status run(sm_session *session)
{
    SM_TRY(sm_session_read_table(session, NULL));
    session->options.read.labels = session->options.any_metric = true;
    session->options.read.events = SM_EVENTS_COUNT;
    session->options.demangle = false;
    SM_TRY(sm_session_load(session));
    SM_TRY(sm_report_info(&session->report, session->dataset.sums, session->page.for_people));
    return sm_session_print(session);
}

const sm_command sm_command_info = {
    .name = "info",
    .operands = "[INPUT...]",
    .summary = "Say what an input holds: format, metrics, labels and damage",
    .examples = "stackmill info trace.xt.gz  # which metrics can -m name?\n"
                "stackmill info --strict profiles/  # fail if any file is damaged\n",
    .options = SM_OPTION_LIST(SM_OPT_FORMAT, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_store_options, &sm_reading_options, &sm_perf_options),
    .run = run,
};
