/* `view`: the profile in a browser. Sums are read first, for a quick picture, and events after them. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "io/private_folder.h"
#include "io/source_files.h"
#include "viewer/browser.h"
#include "viewer/http.h"

static void wait_for_stop(const sm_session *session, const char *url, const sigset_t *signals)
{
    sm_buffer folder = {0};
    sm_error reason = {""};
    sm_status status =
        sm_args_has(&session->args, SM_OPT_NO_OPEN) ? SM_OK : sm_browser_open(url, &folder, &reason);
    if (status)
        sm_session_tell(session, "warning", "%s; open the address in a browser",
                        sm_error_text(&reason, status));
    for (int received, result; sigwait(signals, &received) == 0 && received == SIGCHLD;) {
        if (waitpid(-1, &result, WNOHANG) > 0 && result)
            sm_session_tell(session, "warning", "xdg-open found no browser; open the address in one");
    }
    sm_private_folder_remove(&folder);
}

static sm_status serve(sm_session *session, sm_viewer *viewer, uint16_t port)
{
    /* Threads inherit the mask, so these signals wait for sigwait(). */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    /* A closed terminal ends it tidily too, unless it runs under nohup. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        signal(SIGHUP, SIG_DFL);
        sigaddset(&signals, SIGHUP);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sm_http http;
    SM_TRY(sm_http_start(&http, viewer, port, &session->error));
    sm_status status = viewer->dataset ? sm_dataset_start_events(viewer->dataset) : SM_OK;
    sm_buffer_printf(&session->output.text, "%s\n", http.url);
    status = status ? status : sm_output_flush(&session->output, &session->error);
    if (!status)
        wait_for_stop(session, http.url, &signals);
    sm_http_stop(&http);
    /* Reading cannot be interrupted, and it leaves nothing to clean up. */
    if (session->dataset.state == SM_EVENTS_LOADING) {
        pthread_detach(session->dataset.loader);
        _exit(status ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    return status;
}

/* One that does not answer now may do so later. */
static sm_status check_store(sm_session *session)
{
    const sm_store_choice *choice = &session->options.store;
    if (sm_args_has(&session->args, SM_OPT_DIFF) && !choice->sides[SM_BEFORE] &&
        !session->options.slowest_percent.digits)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "with --store, --diff needs --before and --after");
    sm_store *store = NULL;
    sm_status status = sm_store_open(choice->location, SM_STORE_READ, NULL, &store, &session->error);
    sm_store_close(store);
    if (status == SM_ERR_IO)
        sm_session_tell(session, "warning", "%s", sm_error_text(&session->error, status));
    return status == SM_ERR_IO ? SM_OK : status;
}

static sm_status prepare(sm_session *session, sm_viewer *viewer)
{
    sm_load_options *options = &session->options;
    sm_source_file file = {0};
    sm_status status = viewer->source_folder
                           ? sm_source_file_read(&file, viewer->source_folder, SM_SLICE(""), &session->error)
                           : SM_OK;
    sm_source_file_fini(&file);
    SM_TRY(status);
    bool is_diff = sm_args_has(&session->args, SM_OPT_DIFF);
    if (sm_args_has(&session->args, SM_OPT_VS) && !is_diff)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--vs needs --diff");
    sm_session_for_people(session);
    options->is_for_viewer = options->any_metric = true;
    options->read.lines = viewer->source_folder != NULL;
    SM_TRY(sm_session_read_store(session, false));
    if (sm_args_has(&session->args, SM_OPT_SLOWEST) ||
        (!options->store.location && (is_diff || options->store.sides[SM_BEFORE])))
        SM_TRY(sm_session_read_sides(session));
    if (options->store.location)
        return check_store(session);
    options->read.labels = options->keeps_events_of_pipe = true;
    viewer->dataset = &session->dataset;
    return sm_session_finish(session, sm_session_load(session));
}

static sm_status run(sm_session *session)
{
    sm_viewer viewer = {.options = &session->options,
                        .source_folder = sm_args_text(&session->args, SM_OPT_SOURCE)};
    uint32_t port = 0;
    SM_TRY(sm_args_number(&session->args, SM_OPT_PORT, 0, UINT16_MAX, &port, &session->error));
    SM_TRY(prepare(session, &viewer));
    sm_cache_init(&viewer.cache);
    sm_status status = serve(session, &viewer, (uint16_t)port);
    sm_cache_fini(&viewer.cache);
    return status;
}

const sm_command sm_command_view = {
    .name = "view",
    .operands = "[INPUT...]",
    .summary = "Explore a profile of any size in a browser",
    .examples = "stackmill view trace.xt --source ~/shop  # flame graph, tables, timeline and source lines\n"
                "stackmill view --diff main/ --vs branch/  # what got slower, and why\n"
                "stackmill view --store profiles/ --since 1d  # pick a service, labels and a time\n"
                "stackmill view cpu.pb.gz --port 8080 --no-open  # at the far end of `ssh -L`\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_SOURCE, SM_OPT_DIFF, SM_OPT_VS, SM_OPT_BEFORE,
                              SM_OPT_AFTER, SM_OPT_SLOWEST, SM_OPT_PORT, SM_OPT_NO_OPEN),
    .groups = SM_OPTION_GROUPS(&sm_store_options, &sm_stack_options, &sm_merge_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
