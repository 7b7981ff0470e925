/* `info`: the options and the output style. What there is to say is in render/table/info.c. */
#include "render/table/info.h"

#include "cli/command.h"
#include "cli/report.h"

static sm_status run(sm_session *session)
{
    sm_report report = {0};
    SM_TRY(sm_report_prepare(&report, session, NULL));
    session->plan.labels = session->all_metrics = true;
    session->plan.events = SM_EVENTS_COUNT;
    SM_TRY(sm_session_load(session));
    return sm_write_info(session->profile, &report.style, &session->output, &session->error);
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
