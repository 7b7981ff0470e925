/* Samples the PHP thread that starts it. The helper thread reads the stack at each tick of the wall clock,
 * while PHP runs on. */
#ifndef SM_PHP_SAMPLER_H
#define SM_PHP_SAMPLER_H

#include <pthread.h>

#include "sampling/cpu_meter.h"
#include "sampling/zend_walker.h"
#include "timer.h"

typedef struct sm_sample {
    uint64_t wall_ns; /* on the monotonic clock */
    int64_t periods, cpu_periods;
    sm_stack_id stack;
    bool has_moved; /* false if the thread has not run since the sample before */
    bool is_late;   /* PHP's thread took it, some time after the tick */
} sm_sample;

typedef struct sm_sampler sm_sampler;

/* Zero it and fill in the fields above `lock`. It must not move while it runs. */
struct sm_sampler {
    /* Called with the lock, usually on the helper thread. Returns whether to call `on_safe_point`. */
    bool (*on_sample)(sm_sampler *sampler, sm_sample sample);
    /* Both are optional, and are as a timer's `on_tick` and `on_fork`. A sampler goes on in a forked child.
     */
    void (*on_safe_point)(sm_sampler *sampler);
    void (*on_fork)(sm_sampler *sampler);
    void *context;
    sm_zend_style style;
    uint32_t max_depth;         /* reset the sampler after a change */
    const sm_zend_marks *marks; /* optional; they change only under the lock */

    /* Guards all below, and whatever `on_sample` uses. PHP's thread must not use PHP's allocator while it
     * holds this, since that can end in longjmp(). */
    pthread_mutex_t lock;
    sm_profile *profile; /* that the stacks are in; made by the first sample */
    sm_zend_thread thread;

    sm_timer timer;
    sm_zend_walker *walker;
    sm_cpu_meter meter;
    clockid_t cpu_clock;
    pid_t tid;
    bool has_last;
    sm_stack_id last_stack;
    sm_thread_state last_state;
};

/* Restarts a running sampler. False if the helper thread cannot be started. */
bool sm_sampler_start(sm_sampler *sampler, uint64_t period_ns);
/* Does nothing to a stopped sampler. */
void sm_sampler_stop(sm_sampler *sampler);

/* The rest need the lock, unless the sampler is stopped. */

/* Makes the profile if there is none. */
sm_status sm_sampler_need_profile(sm_sampler *sampler);
/* For PHP's thread: its stack now. It never uses PHP's allocator, so an allocation hook may call it. */
sm_status sm_sampler_walk_here(sm_sampler *sampler, sm_stack_id *stack);
/* Frees the profile, and all else that a stopped sampler holds. */
void sm_sampler_reset(sm_sampler *sampler);
/* Roughly the memory held. Cheap enough for each sample. */
size_t sm_sampler_size_bytes(const sm_sampler *sampler);

#endif
