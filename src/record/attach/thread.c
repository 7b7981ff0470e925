/* The scheduler's numbers are the cheapest thing to read, and change whenever a thread gets or leaves a core.
 * So they are read first, and the state and the stack only if they can have changed (benchmark: php-attach).
 */
#include "record/attach/thread.h"

#include <errno.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/number.h"
#include "record/attach/php_threads.h"

enum { LINE_BYTES = 128 }; /* of stat, the state comes early */

sm_status sm_attached_thread_open(sm_attached_thread *thread, const sm_engine *engine, int process, pid_t tid,
                                  sm_profile *profile, sm_error *error)
{
    sm_guard guard = engine->guard;
    if (engine->is_zts && !sm_php_thread_resources(engine, tid, &guard))
        return SM_ERR_NOT_FOUND;
    sm_address base = engine->is_zts ? guard.value : 0;
    *thread = (sm_attached_thread){
        .pid = engine->pid,
        .tid = tid,
        .profile = profile,
        .zend = {.memory = {.pid = engine->pid},
                 .layout = engine->version->layout,
                 .executor_globals = base + engine->executor_globals,
                 .activity_flags = {[SM_ZEND_GC] = engine->gc_active ? base + engine->gc_active : 0,
                                    [SM_ZEND_COMPILE] = base + engine->in_compilation}},
        .guard = guard,
        .request_time_at = base + engine->request_time,
        .frameless_functions_at = engine->frameless_functions,
        .stat = sm_procfs_open_of_thread(process, tid, "stat")};
    if (thread->stat < 0)
        return errno == ENOENT || errno == ESRCH
                   ? SM_ERR_NOT_FOUND
                   : sm_fail(error, SM_ERR_IO, "cannot read thread %d: %s", tid, strerror(errno));
    /* Not every kernel has it. */
    thread->schedstat = sm_procfs_open_of_thread(process, tid, "schedstat");
    thread->walker = sm_zend_walker_new(profile, SM_ZEND_NATIVE, 0);
    if (!thread->walker)
        sm_attached_thread_fini(thread);
    return thread->walker ? SM_OK : SM_ERR_MEMORY;
}

void sm_attached_thread_fini(sm_attached_thread *thread)
{
    close(thread->stat);
    if (thread->schedstat >= 0)
        close(thread->schedstat);
    sm_zend_walker_free(thread->walker);
    sm_cpu_meter_fini(&thread->meter);
}

/* Zeroed if it is not known. */
static sm_schedule read_schedule(int file)
{
    char bytes[LINE_BYTES];
    sm_slice rest = file < 0 ? SM_SLICE("") : sm_slice_trim(sm_procfs_reread(file, bytes, sizeof bytes)),
             word;
    uint64_t numbers[3];
    for (size_t i = 0; i < SM_COUNT(numbers); i++) {
        if (!sm_slice_next(&rest, ' ', &word) || !sm_parse_u64(word, &numbers[i]))
            return (sm_schedule){0};
    }
    return (sm_schedule){numbers[0], numbers[1], numbers[2]};
}

/* Gives whether the thread can have run since the last look. */
static bool read_state(sm_attached_thread *thread)
{
    sm_schedule before = thread->schedule, now = thread->schedule = read_schedule(thread->schedstat);
    bool is_same_turn = now.turns && now.turns == before.turns;
    /* A running thread's time moves only at the kernel's ticks, but it does when the thread leaves its core.
     */
    if (is_same_turn && now.cpu_ns == before.cpu_ns)
        return thread->state != SM_THREAD_ASLEEP;
    char bytes[LINE_BYTES];
    sm_slice stat = sm_procfs_reread(thread->stat, bytes, sizeof bytes);
    thread->is_lost = !stat.size;
    thread->state = sm_thread_state_parse(stat);
    /* Without a CPU clock, the best guess is that it need not wait for a core. */
    if (thread->state == SM_THREAD_RUNNABLE && !now.turns)
        thread->state = SM_THREAD_ON_CORE;
    return true;
}

/* False if the guard is broken. */
static bool read_request(sm_attached_thread *thread)
{
    uint64_t guarded, request_time;
    sm_zend_thread *zend = &thread->zend;
    /* The table moves as extensions add to it, which they may not have done yet. */
    bool wants_frameless = thread->frameless_functions_at && !thread->stack.row;
    sm_memory_read reads[] = {
        {thread->guard.at, &guarded, sizeof guarded},
        {thread->request_time_at, &request_time, sizeof request_time},
        {thread->frameless_functions_at, &zend->frameless_functions, sizeof zend->frameless_functions}};
    if (!sm_memory_read_all(&zend->memory, reads, SM_COUNT(reads) - !wants_frameless) ||
        guarded != thread->guard.value)
        return false;
    if (request_time != thread->request_time || !thread->stack.row)
        sm_zend_walker_forget(thread->walker);
    thread->request_time = request_time;
    return true;
}

sm_status sm_attached_thread_look(sm_attached_thread *thread)
{
    if (!read_state(thread) && !thread->may_be_wrong_thread)
        return SM_OK;
    sm_status status = thread->is_lost || !read_request(thread)
                           ? SM_ERR_IO
                           : sm_zend_walk(thread->walker, &thread->zend, &thread->stack);
    thread->is_lost = status == SM_ERR_IO;
    return thread->is_lost ? SM_OK : status;
}

int64_t sm_attached_thread_charge(sm_attached_thread *thread, uint64_t now_ns, int64_t ticks,
                                  int64_t period_ns)
{
    sm_cpu_meter *meter = &thread->meter;
    if (!thread->has_looked) {
        meter->cpu_ns = thread->schedule.cpu_ns;
        meter->fraction = (double)(uint32_t)sm_hash_u64(now_ns + (uint64_t)thread->tid) / 0x1p32;
        thread->has_looked = true;
    }
    /* Time that has no sample must not count as this one's. */
    meter->wall_ns = now_ns - (uint64_t)(ticks * period_ns);
    if (sm_attached_thread_is_idle(thread))
        return 0;
    sm_frame_id leaf = thread->profile->stacks.at[thread->stack.row].frame;
    return sm_cpu_meter_charge(meter, (sm_cpu_reading){now_ns, thread->schedule.cpu_ns, thread->state, leaf},
                               ticks);
}
