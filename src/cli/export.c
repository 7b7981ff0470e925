/* Asking for what a format holds, and passing on its notes. */
#include "cli/export.h"

static void note(void *session, const char *text)
{
    sm_session_tell(session, "note", "%s", text);
}

sm_status sm_session_export(sm_session *session, const sm_writer *writer, bool with_events)
{
    sm_load_options *options = &session->options;
    sm_writer_read_options(writer, &options->read);
    bool keeps_order = (writer->capacities & SM_HOLDS_ORDER) && !sm_load_option_on_sums(options);
    if (with_events && !keeps_order)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       sm_load_option_on_sums(options)
                           ? "--events cannot go with options that work on sums, such as --mean and --prune"
                           : "this format cannot hold events; write a .mill file");
    if (writer->capacities == SM_HOLDS_ALL) {
        keeps_order = options->read.runs = with_events;
        options->keeps_runs_of_one_file = true;
    }
    options->read.events = keeps_order ? SM_EVENTS_KEEP : SM_EVENTS_NONE;
    options->any_metric = writer->capacities & SM_HOLDS_METRICS;
    options->is_for_export = true;
    SM_TRY(sm_session_finish(session, sm_session_load(session)));
    return sm_export(writer, session->dataset.owned,
                     (sm_write_job){NULL, session->dataset.metric, &session->output, &session->error, note,
                                    session, options->read.threads, .keeps_order = keeps_order});
}
