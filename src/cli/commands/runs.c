/* `runs`: single requests, or their percentiles by page, host or any other label. */
#include "report/runs.h"

#include "cli/command.h"

static sm_status read_keys(sm_session *session, const char *list)
{
    sm_label_keys *keys = &session->options.run_keys;
    keys->at = session->run_keys;
    for (sm_slice rest = sm_slice_of(list), key; sm_slice_next(&rest, ',', &key);) {
        key = sm_slice_trim(key);
        if (!sm_slice_skip(&key, "label:"))
            sm_slice_skip(&key, "label.");
        if (!key.size || keys->count == SM_COUNT(session->run_keys))
            return sm_fail(&session->error, SM_ERR_ARGUMENT,
                           "--group-by takes up to %zu keys of labels, such as path,host, not '%s'",
                           SM_COUNT(session->run_keys), list);
        if (!sm_label_keys_have(*keys, key))
            session->run_keys[keys->count++] = key;
    }
    return SM_OK;
}

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    SM_TRY(sm_session_read_table(session, NULL));
    if (sm_args_has(args, SM_OPT_GROUP_BY))
        SM_TRY(read_keys(session, sm_args_text(args, SM_OPT_GROUP_BY)));
    session->options.is_of_runs = session->options.read.runs = true;
    SM_TRY(sm_session_query(session));
    SM_TRY(sm_report_runs(&session->report, &session->query, sm_args_text(args, SM_OPT_SORT),
                          session->page.limit));
    return sm_session_print(session);
}

const sm_command sm_command_runs = {
    .name = "runs",
    .operands = "[INPUT...]",
    .summary = "List single requests, costliest first, or their percentiles by label",
    .examples =
        "stackmill runs profiles/ -n 5  # the slowest requests; --run ID picks one in any command\n"
        "stackmill runs --store profiles --service shop --since 1d --group-by path  # slow pages\n"
        "stackmill runs profiles/ --label path=/cart --focus PDO  # each request's time in the database\n",
    .options = SM_OPTION_LIST(SM_OPT_GROUP_BY, SM_OPT_METRIC, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_event_stack_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
