/* Looking at one PHP thread of another process. */
#ifndef SM_RECORD_ATTACH_THREAD_H
#define SM_RECORD_ATTACH_THREAD_H

#include "record/attach/engine.h"
#include "record/attach/thread_state.h"
#include "sampling/zend_walker.h"

typedef struct sm_attached_thread {
    pid_t pid, tid;
    /* What the last look found. */
    sm_stack_id stack;
    sm_state_reader kernel;
    bool is_lost; /* it has ended, or its PHP has: it must be closed */

    bool may_be_wrong_thread; /* set it if PHP may be running in another thread of the process */
    uint32_t row;             /* for the owner; it starts as 0 */

    sm_profile *profile;
    sm_zend_thread zend;
    sm_zend_walker *walker;
    sm_guard guard;
    sm_address request_time_at, frameless_functions_at;
    uint64_t request_time;
    bool has_looked;
    sm_cpu_meter meter;
} sm_attached_thread;

/* Stacks go to `profile`, which is borrowed. Fails with SM_ERR_NOT_FOUND, and no message, if the thread has
 * gone or runs no PHP. Call sm_attached_thread_fini() only after success. */
sm_status sm_attached_thread_open(sm_attached_thread *thread, const sm_engine *engine, int process, pid_t tid,
                                  sm_profile *profile, sm_error *error);
void sm_attached_thread_fini(sm_attached_thread *thread);

/* Hot. A thread that has slept since the last look costs one system call. */
sm_status sm_attached_thread_look(sm_attached_thread *thread);

/* Whether it waits with no PHP code running, as a worker does between requests. */
static inline bool sm_attached_thread_is_idle(const sm_attached_thread *thread)
{
    return !thread->stack.row && thread->kernel.state == SM_THREAD_ASLEEP;
}

/* Call it after each look. Of the `ticks` periods up to `now_ns`, gives those that were CPU time. */
int64_t sm_attached_thread_charge(sm_attached_thread *thread, uint64_t now_ns, int64_t ticks,
                                  int64_t period_ns);

#endif
