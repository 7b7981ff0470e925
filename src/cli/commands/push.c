/* `push`: keeping profiles in a store. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/watch.h"
#include "load/inputs.h"
#include "read/part_list.h"
#include "store/move.h"

static void warn(void *session, const sm_profile *profile)
{
    sm_session_tell_damage(session, profile);
}

typedef struct inputs {
    sm_words operands; /* those that are no URL */
    sm_paths files;
    sm_origins stores;
} inputs;

static sm_status list_inputs(sm_session *session, inputs *found)
{
    const sm_words *all = &session->options.inputs;
    for (size_t i = 0; i < all->count; i++)
        SM_TRY(sm_store_is_url(all->at[i]) ? sm_origins_add_url(&found->stores, all->at[i], &session->error)
                                           : SM_VEC_PUSH(&found->operands, all->at[i]));
    if (found->operands.count || !all->count)
        SM_TRY(sm_inputs_list(&found->operands, &found->files, &session->error));
    return found->operands.count ? sm_origins_take(&found->stores, &found->files, found->operands.at,
                                                   session->options.store.location, &session->error)
                                 : SM_OK;
}

static sm_status push_inputs(sm_session *session, sm_push *push, inputs *found)
{
    SM_TRY(list_inputs(session, found));
    SM_TRY(sm_paths_group_parts(&found->files, 0, &session->error));
    SM_TRY(sm_move_check(push, &found->stores, &session->error));
    SM_TRY(
        sm_store_open(session->options.store.location, SM_STORE_WRITE, NULL, &push->store, &session->error));
    push->context = session;
    push->was_read = warn;
    sm_status status = sm_move_run(push, &found->stores, &session->error);
    status = status ? status : sm_push_run(push, &found->files, &session->error);
    if (status && push->added)
        sm_error_append(&session->error,
                        "\n%" PRIu64 " profiles were stored before that; pushing them again does no harm.",
                        push->added);
    SM_TRY(status);
    if (push->skipped && !push->postponed && !push->added && !push->known)
        return sm_fail(&session->error, SM_ERR_FORMAT, "no file is a profile, so nothing was stored");
    sm_error summary;
    sm_error_set(&summary, "stored %" PRIu64 " profile%s in %s", push->added, push->added == 1 ? "" : "s",
                 sm_store_name(push->store));
    if (push->known)
        sm_error_append(&summary, "; it already had %" PRIu64, push->known);
    sm_session_tell(session, NULL, "%s", summary.message);
    if (sm_store_remaining(push->store))
        sm_session_tell(session, "warning", "%s", sm_store_remaining(push->store));
    if (push->postponed)
        sm_session_tell(session, "note",
                        "%" PRIu64
                        " run%s left for later, for still going on or for having files that were not "
                        "named; --watch also ships a run that never ends",
                        push->postponed, push->postponed == 1 ? "" : "s");
    return SM_OK;
}

static sm_status ship(sm_session *session, sm_push *push, inputs *found)
{
    const sm_args *args = &session->args;
    const sm_store_choice *choice = &session->options.store;
    SM_TRY(sm_session_read_store(session, true));
    SM_TRY(sm_session_read_annotation(session, "push", &push->annotation));
    SM_TRY(
        sm_store_choice_time(choice, "time", sm_args_text(args, SM_OPT_AT), &push->time_s, &session->error));
    if (sm_args_has(args, SM_OPT_WATCH))
        return args->operands.count == 1
                   ? sm_watch_run(session, push)
                   : sm_fail(&session->error, SM_ERR_ARGUMENT, "--watch takes one folder");
    const char *misplaced = sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_ONCE, SM_OPT_INTERVAL));
    if (misplaced)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--%s needs --watch", misplaced);
    sm_status status = push_inputs(session, push, found);
    sm_store_close(push->store);
    return status;
}

static sm_status run(sm_session *session)
{
    sm_push push = {.options = &session->options.read, .time_s = -1};
    inputs found = {0};
    sm_status status = ship(session, &push, &found);
    sm_store_filter_fini(&push.annotation);
    SM_VEC_FINI(&found.operands);
    sm_paths_fini(&found.files);
    sm_origins_fini(&found.stores);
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
        "stackmill push --store https://db:8443 --watch /var/tmp/stackmill  # ship the sampler's files\n"
        "stackmill push --store https://db:8443 profiles  # copy a store, with its services and times\n",
    .options = SM_OPTION_LIST(SM_OPT_STORE, SM_OPT_SERVICE, SM_OPT_LABEL, SM_OPT_AT, SM_OPT_WATCH,
                              SM_OPT_INTERVAL, SM_OPT_ONCE),
    .groups = SM_OPTION_GROUPS(&reading_options, &sm_perf_options),
    .run = run,
};
