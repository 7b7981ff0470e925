/* The stack is read only if the thread can have run, so a pool's idle workers cost little. */
#include "record/attach/thread.h"

#include <errno.h>

#include "base/hash.h"
#include "record/attach/php_threads.h"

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
        .frameless_functions_at = engine->frameless_functions};
    if (!sm_state_reader_open(&thread->kernel, process, tid))
        return errno == ENOENT || errno == ESRCH
                   ? SM_ERR_NOT_FOUND
                   : sm_fail(error, SM_ERR_IO, "cannot read thread %d: %s", tid, strerror(errno));
    thread->walker = sm_zend_walker_new(profile, SM_ZEND_NATIVE, 0);
    if (!thread->walker)
        sm_attached_thread_fini(thread);
    return thread->walker ? SM_OK : SM_ERR_MEMORY;
}

void sm_attached_thread_fini(sm_attached_thread *thread)
{
    sm_state_reader_close(&thread->kernel);
    sm_zend_walker_free(thread->walker);
    sm_cpu_meter_fini(&thread->meter);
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
    /* PHP notes the time only when asked, as by OPcache or $_SERVER. Without it, any look may be a new
     * request. */
    if (request_time != thread->request_time || !request_time || !thread->stack.row)
        sm_zend_walker_forget(thread->walker);
    thread->request_time = request_time;
    return true;
}

static sm_status read_stack(sm_attached_thread *thread)
{
    sm_status status = thread->kernel.has_ended || !read_request(thread)
                           ? SM_ERR_IO
                           : sm_zend_walk(thread->walker, &thread->zend, &thread->stack);
    thread->is_lost = status == SM_ERR_IO;
    return thread->is_lost ? SM_OK : status;
}

sm_status sm_attached_thread_look(sm_attached_thread *thread)
{
    if (!sm_state_reader_read(&thread->kernel) && !thread->may_be_wrong_thread)
        return SM_OK;
    SM_TRY(read_stack(thread));
    /* If it woke meanwhile, the code that it went on to would pass for a wait. */
    bool has_woken =
        !thread->is_lost && thread->kernel.state == SM_THREAD_ASLEEP && sm_state_reader_read(&thread->kernel);
    return has_woken ? read_stack(thread) : SM_OK;
}

int64_t sm_attached_thread_charge(sm_attached_thread *thread, uint64_t now_ns, int64_t ticks,
                                  int64_t period_ns)
{
    sm_cpu_meter *meter = &thread->meter;
    if (!thread->has_looked) {
        meter->cpu_ns = thread->kernel.cpu_ns;
        meter->fraction = (double)(uint32_t)sm_hash_u64(now_ns + (uint64_t)thread->tid) / 0x1p32;
        thread->has_looked = true;
    }
    /* Time that has no sample must not count as this one's. */
    meter->wall_ns = now_ns - (uint64_t)(ticks * period_ns);
    return sm_cpu_meter_charge(
        meter, thread->profile,
        (sm_cpu_reading){now_ns, thread->kernel.cpu_ns, thread->kernel.state, thread->stack}, ticks);
}
