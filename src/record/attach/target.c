/* A process that is not PHP is examined again at each scan, since it may be about to start PHP or load it. */
#include "record/attach/target.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "record/attach/php_threads.h"

/* After `php x.php &`, the process is still the shell for a moment. */
enum { START_ATTEMPTS = 25, START_PAUSE_MS = 20 };

static void close_threads(sm_attached_process *process, bool only_lost)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->threads.count; i++) {
        if (only_lost && !process->threads.at[i].is_lost)
            process->threads.at[kept++] = process->threads.at[i];
        else
            sm_attached_thread_fini(&process->threads.at[i]);
    }
    process->threads.count = kept;
}

static void close_process(sm_attached_process *process)
{
    close_threads(process, false);
    SM_VEC_FINI(&process->threads);
    close(process->folder);
}

static void warn_of_gap(sm_target *target, const sm_error *reason)
{
    if (!target->has_warned)
        sm_warn(&target->warnings, "not every process is sampled: %s", reason->message);
    target->has_warned = true;
}

/* SM_ERR_NOT_FOUND, without a message, if it has gone. */
static sm_status add_process(sm_target *target, pid_t pid, sm_error *error)
{
    for (size_t i = 0; i < target->processes.count; i++) {
        if (target->processes.at[i].pid == pid)
            return SM_OK;
    }
    SM_TRY(SM_VEC_RESERVE(&target->processes, target->processes.count + 1));
    int folder = sm_procfs_open_process(pid);
    if (folder < 0)
        return errno == ENOENT || errno == ESRCH
                   ? SM_ERR_NOT_FOUND
                   : sm_fail(error, SM_ERR_IO, "cannot read /proc/%d: %s", pid, strerror(errno));
    return SM_VEC_PUSH(&target->processes, (sm_attached_process){.pid = pid, .folder = folder});
}

static sm_status add_thread(sm_target *target, sm_attached_process *process, pid_t tid, sm_error *error)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        if (process->threads.at[i].tid == tid)
            return SM_OK;
    }
    SM_TRY(SM_VEC_RESERVE(&process->threads, process->threads.count + 1));
    sm_status status = sm_attached_thread_open(&process->threads.at[process->threads.count], &process->engine,
                                               process->folder, tid, target->profile, error);
    process->threads.count += !status;
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}

/* Without ZTS one thread runs PHP. That is the first, except in some programs that embed it. */
static sm_status choose_thread(sm_target *target, sm_attached_process *process, sm_error *error)
{
    pid_t seen = sm_php_thread_of_script(&process->engine, &target->tids);
    if (seen && process->threads.count && process->threads.at->tid != seen)
        close_threads(process, false);
    if (!process->threads.count)
        SM_TRY(add_thread(target, process, seen ? seen : process->pid, error));
    if (process->threads.count)
        process->threads.at->may_be_wrong_thread = !seen && target->tids.count > 1;
    return SM_OK;
}

/* `tids` has the process's threads. */
static sm_status find_threads(sm_target *target, sm_attached_process *process, sm_error *error)
{
    close_threads(process, true);
    /* With no thread left, it may be running another program. */
    if (!process->threads.count)
        SM_TRY(sm_engine_find(&process->engine, process->pid, process->folder, error));
    if (!process->engine.is_zts)
        return choose_thread(target, process, error);
    for (size_t i = 0; i < target->tids.count; i++)
        SM_TRY(add_thread(target, process, target->tids.at[i], error));
    if (!process->threads.count)
        return sm_fail(
            error, SM_ERR_FORMAT,
            "process %d is a thread-safe PHP (ZTS) whose threads cannot be found. That needs glibc; "
            "with musl, as on Alpine, load the extension instead",
            process->pid);
    return SM_OK;
}

static void note_failure(sm_target *target, sm_attached_process *process, sm_status status,
                         const sm_error *reason)
{
    bool is_obstacle = status && status != SM_ERR_NOT_FOUND;
    process->failures = is_obstacle ? process->failures + 1 : 0;
    if (status && (!target->failure || (is_obstacle && target->failure == SM_ERR_NOT_FOUND))) {
        target->failure = status;
        target->reason = *reason;
    }
    /* One that is starting or ending can look unreadable once. */
    if (process->failures > 1)
        warn_of_gap(target, reason);
}

/* Appends its children to the processes, which then move. */
static sm_status scan_process(sm_target *target, sm_attached_process *process)
{
    target->tids.count = target->children.count = 0;
    SM_TRY(sm_procfs_list_threads(process->folder, &target->tids));
    sm_error reason;
    sm_status status = find_threads(target, process, sm_error_blank(&reason));
    if (status == SM_ERR_MEMORY)
        return status;
    note_failure(target, process, status, &reason);
    for (size_t i = 0; i < target->tids.count; i++)
        SM_TRY(sm_procfs_list_children(process->folder, target->tids.at[i], &target->children));
    for (size_t i = 0; i < target->children.count; i++) {
        status = add_process(target, target->children.at[i], &reason);
        if (status == SM_ERR_MEMORY)
            return status;
        if (status == SM_ERR_IO)
            warn_of_gap(target, &reason);
    }
    return SM_OK;
}

/* A thread that is being looked at shows that its process lives, at no cost. */
static bool has_ended(const sm_attached_process *process)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        if (!process->threads.at[i].is_lost)
            return false;
    }
    return sm_procfs_has_ended(process->folder);
}

sm_status sm_target_scan(sm_target *target)
{
    target->failure = SM_OK;
    for (size_t i = 0; i < target->processes.count;) {
        sm_attached_process *process = &target->processes.at[i];
        if (!has_ended(process)) {
            SM_TRY(scan_process(target, process));
            i++;
            continue;
        }
        target->has_ended |= process->pid == target->pid;
        close_process(process);
        memmove(process, process + 1, (--target->processes.count - i) * sizeof *process);
    }
    return SM_OK;
}

static bool has_threads(const sm_target *target)
{
    for (size_t i = 0; i < target->processes.count; i++) {
        if (target->processes.at[i].threads.count)
            return true;
    }
    return false;
}

static sm_status add_first_process(sm_target *target, pid_t pid, sm_error *error)
{
    sm_status status = add_process(target, pid, error);
    if (status == SM_ERR_NOT_FOUND)
        return sm_fail(
            error, status,
            "there is no process %d; `pgrep -a php` lists PHP's. From outside a container, give the id "
            "that the host shows",
            pid);
    SM_TRY(status);
    sm_attached_process *first = target->processes.at;
    /* The id of a thread stands for its process. */
    pid_t whole = sm_procfs_process_of(first->folder);
    target->pid = whole ? whole : pid;
    if (target->pid == pid)
        return SM_OK;
    close_process(first);
    target->processes.count = 0;
    status = add_process(target, whole, error);
    return status == SM_ERR_NOT_FOUND ? sm_fail(error, status, "process %d has ended", whole) : status;
}

sm_status sm_target_open(sm_target *target, pid_t pid, sm_profile *profile, sm_error *error)
{
    target->profile = profile;
    SM_TRY(add_first_process(target, pid, error));
    if (access("/proc/thread-self/children", F_OK) != 0)
        sm_warn(&target->warnings, "this kernel does not list a process's children, so they are not sampled");
    for (int attempt = 1;; attempt++) {
        SM_TRY(sm_target_scan(target));
        if (has_threads(target))
            break;
        if (target->has_ended)
            return sm_fail(error, SM_ERR_NOT_FOUND, "process %d has ended", pid);
        if (attempt >= START_ATTEMPTS && target->failure)
            return sm_fail(error, target->failure, "%s", target->reason.message);
        poll(NULL, 0, START_PAUSE_MS);
    }
    /* It takes a second scan to be warned. */
    return target->failure && target->failure != SM_ERR_NOT_FOUND ? sm_target_scan(target) : SM_OK;
}

void sm_target_fini(sm_target *target)
{
    for (size_t i = 0; i < target->processes.count; i++)
        close_process(&target->processes.at[i]);
    SM_VEC_FINI(&target->processes);
    SM_VEC_FINI(&target->tids);
    SM_VEC_FINI(&target->children);
    sm_pool_fini(&target->warnings);
}
