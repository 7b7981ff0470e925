/* A tick: the thread's state, its stack, and its share of CPU time. */
#include "sampler.h"

#include <fcntl.h>
#include <sched.h>

#include "base/dates.h"
#include "log.h"
#include "sampling/procfs.h"
#include "sampling/recording.h"
#include "thread.h"

enum { STAT_BYTES = 1024 };

/* A sandbox may refuse process_vm_readv(). PHP's thread then walks its own stack, a little late. */
static atomic_bool is_refused;

static uint64_t read_cpu_ns(const sm_sampler *sampler)
{
    return (uint64_t)sm_clock_ns(sampler->cpu_clock);
}

/* For a thread whose CPU clock stands still. If it is runnable on our core, we may have just taken that from
 * it. From another core we would not slow it, and could tell. */
static sm_thread_state read_state(pid_t tid)
{
    char path[sizeof "/proc/self/task/2147483647/stat"], text[STAT_BYTES];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    sm_slice stat = sm_procfs_read(AT_FDCWD, path, text, sizeof text);
    if (sm_thread_state_parse(stat) == SM_THREAD_ASLEEP)
        return SM_THREAD_ASLEEP;
    if (sm_thread_core_parse(stat) != sched_getcpu())
        return SM_THREAD_QUEUED;
    sm_helper_leave_core();
    return SM_THREAD_RUNNABLE;
}

sm_status sm_sampler_need_profile(sm_sampler *sampler)
{
    if (!sampler->profile)
        sampler->profile = sm_profile_new();
    return sampler->profile ? SM_OK : SM_ERR_MEMORY;
}

static sm_status walk(sm_sampler *sampler, sm_zend_thread *thread, sm_stack_id *stack)
{
    SM_TRY(sm_sampler_need_profile(sampler));
    if (!sampler->walker)
        sampler->walker = sm_zend_walker_new(sampler->profile, sampler->style, sampler->max_depth);
    return sampler->walker ? sm_zend_walk(sampler->walker, thread, stack) : SM_ERR_MEMORY;
}

sm_status sm_sampler_walk_here(sm_sampler *sampler, sm_stack_id *stack)
{
    sm_zend_thread thread = sm_thread_for_itself(&sampler->thread);
    return walk(sampler, &thread, stack);
}

/* Hands on a sample of the last stack. */
static bool deliver(sm_sampler *sampler, uint64_t count, uint64_t wall_ns, uint64_t cpu_ns, bool is_late)
{
    sm_sample sample = {wall_ns, (int64_t)count, .stack = sampler->last_stack,
                        .has_moved = !sampler->has_last || cpu_ns != sampler->meter.cpu_ns,
                        .is_late = is_late};
    sm_cpu_reading reading = {wall_ns, cpu_ns, sampler->last_state, sample.stack};
    sample.cpu_periods = sm_cpu_meter_charge(&sampler->meter, sampler->profile, reading, sample.periods);
    sampler->has_last = true;
    return sampler->on_sample(sampler, sample);
}

static bool sample_from_helper(sm_sampler *sampler, uint64_t count, uint64_t cpu_ns, bool is_on_core)
{
    uint64_t wall_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    /* A thread that has not run, even while we waited for the lock, is where it was. */
    if (sampler->has_last && cpu_ns == sampler->meter.cpu_ns && cpu_ns == read_cpu_ns(sampler)) {
        if (sampler->last_state == SM_THREAD_RUNNABLE)
            sampler->last_state = SM_THREAD_QUEUED;
        return deliver(sampler, count, wall_ns, cpu_ns, false);
    }
    if (walk(sampler, &sampler->thread, &sampler->last_stack))
        return false;
    int failure = sampler->thread.memory.failure;
    if (failure == EPERM || failure == ENOSYS) {
        is_refused = true;
        return true;
    }
    sampler->last_state = is_on_core ? SM_THREAD_ON_CORE : read_state(sampler->tid);
    return deliver(sampler, count, wall_ns, cpu_ns, false);
}

static bool on_expiry(sm_timer *timer, uint64_t count)
{
    sm_sampler *sampler = timer->context;
    if (is_refused)
        return true;
    /* These are system calls. If they were made with the lock, PHP would meanwhile run into it at its next
     * span, and be found there. */
    uint64_t cpu_ns = read_cpu_ns(sampler);
    bool is_on_core = read_cpu_ns(sampler) != cpu_ns;
    pthread_mutex_lock(&sampler->lock);
    bool wants_safe_point = sample_from_helper(sampler, count, cpu_ns, is_on_core);
    pthread_mutex_unlock(&sampler->lock);
    return wants_safe_point;
}

/* With `is_overdue`, the last stack will do: the helper has not had its turn, and PHP is elsewhere by now. */
static void sample_here(sm_sampler *sampler, uint64_t count, bool is_overdue)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->last_state = SM_THREAD_RUNNABLE;
    if ((is_overdue && sampler->has_last) || !sm_sampler_walk_here(sampler, &sampler->last_stack))
        deliver(sampler, count, sm_clock_now_ns(SM_CLOCK_WALL), read_cpu_ns(sampler), true);
    pthread_mutex_unlock(&sampler->lock);
}

static void on_tick(sm_timer *timer, uint64_t count)
{
    sm_sampler *sampler = timer->context;
    if (is_refused) {
        sm_log_once(
            "the system refuses process_vm_readv(), so samples are taken late and can go to the wrong "
            "function; allow that call");
        sample_here(sampler, count, false);
    }
    if (sampler->on_safe_point)
        sampler->on_safe_point(sampler);
}

static void meet_thread(sm_sampler *sampler)
{
    sampler->thread = sm_thread_for_helper();
    sampler->thread.marks = sampler->marks;
    sampler->tid = gettid();
    pthread_getcpuclockid(pthread_self(), &sampler->cpu_clock);
    sampler->has_last = false;
    sampler->meter.wall_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    sampler->meter.cpu_ns = read_cpu_ns(sampler);
    sampler->meter.fraction = (double)(uint32_t)sm_random_u64() / 0x1p32;
    sampler->meter.owed_ns = 0;
    sampler->meter.variance = 0;
}

static void on_fork(sm_timer *timer)
{
    sm_sampler *sampler = timer->context;
    meet_thread(sampler);
    if (sampler->on_fork)
        sampler->on_fork(sampler);
}

bool sm_sampler_start(sm_sampler *sampler, uint64_t period_ns)
{
    sm_sampler_stop(sampler);
    meet_thread(sampler);
    sampler->timer = (sm_timer){on_expiry, on_tick, on_fork, .context = sampler};
    return sm_timer_start(&sampler->timer, SM_CLOCK_WALL, 0, period_ns);
}

void sm_sampler_stop(sm_sampler *sampler)
{
    uint64_t overdue = sm_timer_stop(&sampler->timer);
    if (overdue && sampler->thread.memory.pid == getpid())
        sample_here(sampler, overdue, true);
}

void sm_sampler_reset(sm_sampler *sampler)
{
    sm_zend_walker_free(sampler->walker);
    sm_profile_free(sampler->profile);
    sm_cpu_meter_fini(&sampler->meter);
    sampler->walker = NULL;
    sampler->profile = NULL;
    sampler->has_last = false;
}

size_t sm_sampler_size_bytes(const sm_sampler *sampler)
{
    return (sampler->profile ? sm_profile_dictionary_bytes(sampler->profile) : 0) +
           (sampler->walker ? sm_zend_walker_size_bytes(sampler->walker) : 0);
}
