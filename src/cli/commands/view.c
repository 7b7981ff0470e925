/* `view`: the profile in a browser. Sums are read first, for a quick picture, and events after them. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/shaping.h"
#include "cli/store_input.h"
#include "cli/view_store.h"
#include "cli/view_sums.h"
#include "io/source_files.h"
#include "viewer/http.h"

typedef struct viewer {
    sm_site site;
    sm_store_browser shelf;
    sm_session events; /* borrows the arguments */
    pthread_t loader;
    bool has_loader;
} viewer;

static bool allows_events(const sm_args *args)
{
    return !sm_args_has(args, SM_OPT_DIFF) && !sm_shaping_works_on_sums(args);
}

static bool has_times(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (profile->sources.at[i].runs && !(profile->sources.at[i].detail & SM_DETAIL_TIMES))
            return false;
    }
    return true;
}

static void note_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    sm_site *site = context;
    if (done_bytes < total_bytes)
        site->loaded_per_mille = (unsigned)(1000.0 * (double)done_bytes / (double)total_bytes);
}

static void *load_events(void *context)
{
    enum { NICENESS = 10 };
    viewer *v = context;
    /* On Linux this is for the one thread and those that it starts, so queries go first. */
    setpriority(PRIO_PROCESS, 0, NICENESS);
    sm_status status = sm_session_load(&v->events);
    if (!status) {
        sm_site_set_events(&v->site, v->events.profile);
        return NULL;
    }
    sm_error_set(&v->site.events_error, "%s", sm_error_text(&v->events.error, status));
    v->site.state = SM_EVENTS_FAILED;
    return NULL;
}

static sm_status start_events(viewer *v, const sm_session *session)
{
    if (v->site.shelf || !allows_events(&session->args) || !has_times(session->profile))
        return SM_OK;
    if (session->plan.events == SM_EVENTS_KEEP) {
        sm_site_set_events(&v->site, session->profile);
        return SM_OK;
    }
    v->events = (sm_session){
        .args = session->args, .plan = session->plan, .metric_name = session->metric_name, .is_silent = true};
    v->events.plan.events = SM_EVENTS_KEEP;
    v->events.plan.progress = note_progress;
    v->events.plan.progress_context = &v->site;
    v->site.state = SM_EVENTS_LOADING;
    v->has_loader = pthread_create(&v->loader, NULL, load_events, v) == 0;
    return v->has_loader ? SM_OK : SM_ERR_MEMORY;
}

static void open_browser(const sm_session *session, const char *url)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    /* In a session of its own, the browser outlives a Ctrl-C that is meant for us. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&files);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
    const char *argv[] = {"xdg-open", url, NULL};
    int failure = posix_spawnp(NULL, argv[0], &files, &attributes, (char *const *)argv, environ);
    if (failure)
        sm_session_warn(session, "cannot run xdg-open: %s; open the address in a browser", strerror(failure));
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
}

static void wait_for_stop(const sm_session *session, const sigset_t *signals)
{
    for (int received, result; sigwait(signals, &received) == 0 && received == SIGCHLD;) {
        if (waitpid(-1, &result, WNOHANG) > 0 && result)
            sm_session_warn(session, "xdg-open found no browser; open the address in one");
    }
}

static sm_status serve(viewer *v, sm_session *session, uint16_t port)
{
    /* Threads inherit the mask, so these signals wait for sigwait(). */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sm_http http;
    SM_TRY(sm_http_start(&http, &v->site, port, &session->error));
    sm_status status = start_events(v, session);
    if (!status) {
        sm_buffer_printf(&session->output.text, "%s\n", http.url);
        status = sm_output_flush(&session->output, &session->error);
    }
    if (!status) {
        if (!sm_args_has(&session->args, SM_OPT_NO_OPEN))
            open_browser(session, http.url);
        wait_for_stop(session, &signals);
    }
    sm_http_stop(&http);
    /* Reading cannot be interrupted, and it leaves nothing to clean up. */
    if (v->has_loader && v->site.state == SM_EVENTS_LOADING) {
        pthread_detach(v->loader);
        _exit(status ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    if (v->has_loader)
        pthread_join(v->loader, NULL);
    return status;
}

static sm_status check_folder(const char *folder, sm_error *error)
{
    sm_source_file file = {0};
    sm_status status = sm_source_file_read(&file, folder, SM_SLICE(""), error);
    sm_source_file_fini(&file);
    return status;
}

static sm_status prepare(viewer *v, sm_session *session)
{
    const sm_args *args = &session->args;
    bool is_diff = sm_args_has(args, SM_OPT_DIFF);
    if (sm_args_has(args, SM_OPT_SOURCE))
        SM_TRY(check_folder(sm_args_text(args, SM_OPT_SOURCE), &session->error));
    if (sm_args_has(args, SM_OPT_VS) && !is_diff)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--vs needs --diff");
    SM_TRY(sm_shaping_for_people(session));
    SM_TRY(sm_session_prepare_store(session));
    if (session->store_location) {
        v->site.shelf = &v->shelf;
        return sm_view_store_init(&v->shelf, session);
    }
    session->plan.labels = true;
    session->keeps_events_of_pipe = allows_events(args);
    return sm_view_load_sums(session, is_diff, &v->site);
}

static sm_status run(sm_session *session)
{
    viewer v = {0};
    uint32_t port = 0;
    SM_TRY(sm_args_number(&session->args, SM_OPT_PORT, 0, UINT16_MAX, &port, &session->error));
    sm_status status = prepare(&v, session);
    if (!status) {
        status = sm_site_init(&v.site, &session->error);
        if (!status)
            status = serve(&v, session, (uint16_t)port);
        sm_site_fini(&v.site);
    }
    sm_view_store_fini(&v.shelf);
    v.events.args = (sm_args){0};
    sm_session_fini(&v.events);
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
                              SM_OPT_AFTER, SM_OPT_PORT, SM_OPT_NO_OPEN),
    .groups = SM_OPTION_GROUPS(&sm_store_options, &sm_reshape_options, &sm_merge_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
