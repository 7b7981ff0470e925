/* Timers that call back on a helper thread at once, or on the PHP thread at the VM's next safe point.
 *
 * One helper thread, started by the first timer, counts expiries and raises the VM's interrupt flag. No
 * signal is sent, so no system call is interrupted. A timer belongs to the thread that started it. */
#ifndef SM_PHP_TIMER_H
#define SM_PHP_TIMER_H

#include <php.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef enum sm_clock { SM_CLOCK_WALL, SM_CLOCK_CPU } sm_clock;

typedef struct sm_timer sm_timer;

/* Zero it and fill in the first four fields. It must not move while it runs. A callback's `count` is of the
 * expiries since its last call, and at least 1. */
struct sm_timer {
    /* Optional. Called on the helper thread, and so it must not use PHP. Returns whether to call `on_tick`.
     */
    bool (*on_expiry)(sm_timer *timer, uint64_t count);
    /* May run PHP code unless an exception is on its way, and may stop or free any timer. */
    void (*on_tick)(sm_timer *timer, uint64_t count);
    /* Called in a forked child, at its first safe point; the timer then goes on. It must not run PHP code,
     * or start or stop a timer. If NULL, the timer is stopped in the child. */
    void (*on_fork)(sm_timer *timer);
    void *context;

    struct sm_timer_owner *owner; /* NULL when stopped */
    sm_timer *next, *next_of_owner;
    sm_clock clock;
    uint64_t due_ns, period_ns;      /* `due_ns` is 0 once a single shot has fired */
    uint64_t start_ns, expiries;     /* of a timer that fires at random points; else the first is 0 */
    uint64_t seen_ns;                /* the clock when the helper last looked */
    uint64_t took_ns, rest_until_ns; /* of the last `on_expiry` */
    uint64_t round;                  /* the last round of callbacks that served it */
    bool is_deferred;
    _Atomic uint64_t pending;
};

/* For MINIT and MSHUTDOWN. */
void sm_timers_startup(void);
void sm_timers_shutdown(void);
/* Stops this thread's timers. For the module's post-deactivate hook: output handlers and session writers
 * still run PHP code during RSHUTDOWN. */
void sm_timers_end_request(void);

/* Fires after `first_ns`, then every `period_ns` unless that is 0. If `first_ns` is 0, it fires at a random
 * point of each period, as a sampler needs. Restarts a running timer. False if the helper thread cannot be
 * started. */
bool sm_timer_start(sm_timer *timer, sm_clock clock, uint64_t first_ns, uint64_t period_ns);
/* Waits for `on_expiry`, if that is running. Returns the expiries that no callback was told of. Does nothing
 * to a stopped timer. */
uint64_t sm_timer_stop(sm_timer *timer);
/* For a callback that cannot deal with its tick now: it is delivered again soon. */
void sm_timer_defer(sm_timer *timer, uint64_t count);
/* Until the next expiry; 0 if there is none. */
uint64_t sm_timer_remaining_ns(sm_timer *timer);

/* For `on_expiry`, when it finds that it has taken the core of a PHP thread. */
void sm_helper_leave_core(void);

/* Returns once any `on_expiry` of this thread's timers that had begun has ended. */
void sm_timers_wait_for_helper(void);

/* Has a function called at this thread's next safe point, unless the request ends first. NULL cancels it. */
void sm_call_soon(void (*function)(void));

/* The monotonic clock, or this thread's CPU time. */
uint64_t sm_clock_now_ns(sm_clock clock);

/* Seeded by the system for each thread and forked child, and apart from PHP's generators. Not for secrets. */
uint64_t sm_random_u64(void);

#endif
