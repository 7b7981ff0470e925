/* `push`: keeping profiles in a store. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/store_input.h"
#include "cli/terminal.h"
#include "cli/watch.h"

static void warn(void *session, size_t input, const sm_profile *profile)
{
    (void)input;
    sm_session_warn_of_damage(session, profile);
}

static sm_status push_inputs(sm_session *session, sm_push *push, sm_paths *paths)
{
    SM_TRY(sm_session_list_inputs(session, paths));
    SM_TRY(sm_store_open(session->store_location, SM_STORE_WRITE, NULL, &push->store, &session->error));
    push->context = session;
    push->was_read = warn;
    sm_status status = sm_push_run(push, paths, &session->error);
    if (status && push->added)
        sm_error_append(&session->error,
                        "\n%" PRIu64 " profiles were stored before that; pushing them again does no harm.",
                        push->added);
    SM_TRY(status);
    sm_error summary;
    sm_error_set(&summary, "stored %" PRIu64 " profile%s in %s", push->added, push->added == 1 ? "" : "s",
                 sm_store_name(push->store));
    if (push->known)
        sm_error_append(&summary, "; it already had %" PRIu64, push->known);
    if (!sm_args_has(&session->args, SM_OPT_QUIET))
        sm_terminal_message(NULL, summary.message);
    return SM_OK;
}

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    SM_TRY(sm_session_require_store(session));
    SM_TRY(sm_session_read_plan(session));
    sm_push push = {.options = &session->plan, .stamp = session->store_filter, .time_s = -1};
    SM_TRY(sm_session_time(session, SM_OPT_AT, &push.time_s));
    for (size_t i = 0; i < push.stamp.tests.count; i++) {
        if (push.stamp.tests.at[i].is_negated)
            return sm_fail(&session->error, SM_ERR_ARGUMENT, "push sets labels, so --label takes KEY=VALUE");
    }
    if (sm_args_has(args, SM_OPT_WATCH)) {
        if (args->operands.count != 1)
            return sm_fail(&session->error, SM_ERR_ARGUMENT, "--watch takes one folder");
        return sm_watch_run(session, &push);
    }
    if (sm_args_has(args, SM_OPT_ONCE) || sm_args_has(args, SM_OPT_INTERVAL))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "%s needs --watch",
                       sm_args_has(args, SM_OPT_ONCE) ? "--once" : "--interval");
    sm_paths paths = {0};
    sm_status status = push_inputs(session, &push, &paths);
    sm_store_close(push.store);
    sm_paths_fini(&paths);
    return status;
}

static const sm_option_group reading_options = {
    "Reading", SM_OPTION_LIST(SM_OPT_FROM, SM_OPT_JOBS, SM_OPT_STRICT, SM_OPT_QUIET)};

const sm_command sm_command_push = {
    .name = "push",
    .operands = "--store STORE [--service NAME] [INPUT... | --watch DIR]",
    .summary = "Keep profiles in a store: a folder, or ClickHouse",
    .examples =
        "stackmill push --store profiles --service shop --label version=42 cpu.pb.gz  # counts once\n"
        "stackmill push --store https://db:8443 --watch /var/tmp/stackmill  # ship the sampler's files\n",
    .options = SM_OPTION_LIST(SM_OPT_STORE, SM_OPT_SERVICE, SM_OPT_LABEL, SM_OPT_AT, SM_OPT_WATCH,
                              SM_OPT_INTERVAL, SM_OPT_ONCE),
    .groups = SM_OPTION_GROUPS(&reading_options, &sm_perf_options),
    .run = run,
};
