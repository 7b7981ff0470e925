/* One thread reads perf's pipe, while the caller's waits for the end and then stops perf. */
#include "record/native.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "base/dates.h"
#include "base/number.h"
#include "model/merge.h"
#include "model/metric.h"
#include "read/read.h"
#include "record/child.h"

enum { POLL_NS = 20000000 };

typedef struct attempt {
    const sm_native_options *options;
    sm_perf_settings settings;
    sm_perf_recorder perf;
    pthread_t reader;
    bool has_reader, is_refused;
    bool has_begun; /* perf was recording */
    sm_error perf_error;

    /* These are the reader's until it has been joined. */
    sm_status status;
    sm_error error;
    sm_profile *profile;
} attempt;

static void *read_pipe(void *context)
{
    attempt *a = context;
    sm_path path = {a->options->name, .descriptor = a->perf.data};
    const sm_read_options all = {.lines = true,
                                 .labels = true,
                                 .runs = true,
                                 .events = SM_EVENTS_KEEP,
                                 .format = "perf-data",
                                 .symbols = a->options->symbols,
                                 .is_own_recording = true,
                                 .starts_at_exec = !a->options->pid};
    a->status = sm_read(&(sm_paths){{&path, 1, 1}, .operand_count = 1}, &all, &a->profile, &a->error);
    close(a->perf.data);
    return NULL;
}

/* It closes `ready`. */
static sm_status start_perf(attempt *a, const sm_pids *targets, int ready, sm_error *error)
{
    sm_status status = sm_perf_recorder_start(&a->perf, &a->settings, targets, ready, error);
    close(ready);
    SM_TRY(status);
    if ((a->has_reader = pthread_create(&a->reader, NULL, read_pipe, a) == 0))
        return SM_OK;
    close(a->perf.data);
    sm_perf_recorder_stop(&a->perf, &a->perf_error);
    return SM_ERR_MEMORY;
}

static void stop_perf(attempt *a)
{
    if (!a->has_reader)
        return;
    a->is_refused = sm_perf_recorder_stop(&a->perf, &a->perf_error);
    pthread_join(a->reader, NULL);
}

static sm_status make_pipe(int ends[2], sm_error *error)
{
    return pipe2(ends, O_CLOEXEC) == 0 ? SM_OK
                                       : sm_fail(error, SM_ERR_IO, "cannot make a pipe: %s", strerror(errno));
}

static sm_status record_command(attempt *a, const char *const *argv, int *exit_status, sm_error *error)
{
    sm_held_child child;
    SM_TRY(sm_child_start_held(&child, argv, error));
    sm_status status = start_perf(a, &(sm_pids){&child.pid, 1, 1}, child.gate, error);
    sm_error reason;
    sm_error_keep_first(&status, error, sm_child_wait_held(&child, &a->has_begun, exit_status, &reason),
                        &reason);
    stop_perf(a);
    return status;
}

/* perf follows the processes that start later by itself. */
static sm_status list_family(pid_t first, sm_pids *family)
{
    sm_pids tids = {0};
    sm_status status = SM_VEC_PUSH(family, first);
    for (size_t i = 0; !status && i < family->count;) {
        int folder = sm_procfs_open_process(family->at[i]);
        bool is_wanted = folder >= 0 && family->at[i] != getpid() && !sm_procfs_has_ended(folder);
        tids.count = 0;
        status = is_wanted ? sm_procfs_list_threads(folder, &tids) : SM_OK;
        for (size_t k = 0; !status && k < tids.count; k++)
            status = sm_procfs_list_children(folder, tids.at[k], family);
        if (folder >= 0)
            close(folder);
        if (is_wanted)
            i++;
        else
            family->at[i] = family->at[--family->count];
    }
    SM_VEC_FINI(&tids);
    return status;
}

/* perf closes `ready` when it ends. */
static void wait_for_end(attempt *a, int ready, int process)
{
    int64_t left_ns = a->options->duration_ns ? a->options->duration_ns : INT64_MAX;
    char answer[16];
    a->has_begun = TEMP_FAILURE_RETRY(read(ready, answer, sizeof answer)) > 0;
    for (int64_t start_ns = sm_clock_ns(CLOCK_MONOTONIC), pause_ns; a->has_begun;) {
        pause_ns = sm_clamp(left_ns - (sm_clock_ns(CLOCK_MONOTONIC) - start_ns), 0, POLL_NS);
        if (!pause_ns || sm_child_was_interrupted() || sm_procfs_has_ended(process) ||
            ppoll(&(struct pollfd){.fd = ready}, 1, &(struct timespec){0, pause_ns}, NULL) > 0)
            break;
    }
}

static sm_status record_family(attempt *a, int process, sm_pids *family, sm_error *error)
{
    pid_t whole = sm_procfs_process_of(process);
    SM_TRY(list_family(whole ? whole : a->options->pid, family));
    if (!family->count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "process %d has ended", a->options->pid);
    int ready[2];
    SM_TRY(make_pipe(ready, error));
    sm_status status = start_perf(a, family, ready[1], error);
    if (!status)
        wait_for_end(a, ready[0], process);
    stop_perf(a);
    close(ready[0]);
    return status;
}

static sm_status record_process(attempt *a, sm_error *error)
{
    int process = sm_procfs_open_process(a->options->pid);
    if (process < 0)
        return sm_fail(error, SM_ERR_NOT_FOUND, "there is no process %d", a->options->pid);
    sm_pids family = {0};
    sm_status status = record_family(a, process, &family, error);
    SM_VEC_FINI(&family);
    close(process);
    return status;
}

typedef struct series {
    const sm_native_options *options;
    sm_perf_settings settings;
    sm_words argv;
    sm_merger merger;
} series;

static sm_status keep(series *s, attempt *a, sm_error *error)
{
    if (!a->has_begun || a->status)
        return sm_fail(error, SM_ERR_IO, "%s",
                       a->has_begun ? sm_error_text(&a->error, a->status) : a->perf_error.message);
    /* A recording without any sample has neither metric. */
    sm_metric_id metric;
    if (!sm_metric_choose(a->profile, s->options->prefers_wall ? "wall" : "cpu", &metric, &(sm_error){0}))
        a->profile->default_metric = metric;
    if (!s->options->pid)
        SM_TRY(sm_profile_add_property(a->profile, "command", sm_slice_of(s->options->name)));
    return sm_merger_add(&s->merger, a->profile, 1, NULL, error);
}

/* The command starts only once perf is recording, so it is safe to try again with less. */
static sm_status record_once(series *s, int *exit_status, sm_error *error)
{
    for (;; s->settings.is_plain = true) {
        attempt a = {s->options, .settings = s->settings};
        sm_status status =
            s->options->pid ? record_process(&a, error) : record_command(&a, s->argv.at, exit_status, error);
        bool tries_again =
            !status && !a.has_begun && !a.is_refused && !s->settings.is_plain && !sm_child_was_interrupted();
        status = status || tries_again ? status : keep(s, &a, error);
        sm_profile_free(a.profile);
        if (!tries_again)
            return status;
    }
}

static sm_status record_series(series *s, sm_command_recording *result, sm_error *error)
{
    for (size_t i = 0; i < s->options->command.count; i++)
        SM_TRY(SM_VEC_PUSH(&s->argv, s->options->command.at[i]));
    SM_TRY(SM_VEC_PUSH(&s->argv, NULL));
    do {
        result->started++;
        sm_status status = record_once(s, &result->exit_status, error);
        if (status)
            return s->merger.sum && status != SM_ERR_MEMORY ? SM_OK : status;
    } while (result->started < s->options->runs && !result->exit_status && !sm_child_was_interrupted());
    return SM_OK;
}

sm_status sm_native_record(sm_command_recording *result, const sm_native_options *options, sm_error *error)
{
    series s = {options, .settings = options->perf};
    sm_child_catch_signals();
    sm_status status = sm_merger_finish(&s.merger, record_series(&s, result, error), &result->profile);
    sm_child_release_signals();
    SM_VEC_FINI(&s.argv);
    return status;
}
