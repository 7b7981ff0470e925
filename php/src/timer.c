/* The helper thread that watches every timer, and the interrupt handler that delivers their expiries.
 *
 * A CPU timer is watched by sleeping for the CPU time that it has left, which cannot pass sooner on the wall
 * clock. The kernel's own CPU timers fire only on scheduler ticks, several milliseconds apart. */
#include "timer.h"

#include <pthread.h>
#include <signal.h>
#include <sys/random.h>

#include "base/dates.h"
#include "base/hash.h"
#include "sampling/scheduling.h"

enum {
    SHORTEST_SLEEP_NS = 20000, /* a shorter period arrives as several expiries at once */
    IDLE_CPU_SLEEP_NS = 1000000,
    SHORTEST_STAY_CALLS = 4
};
#define NEVER UINT64_MAX

/* A PHP thread. The helper reads the first two fields while one of its timers runs. */
typedef struct sm_timer_owner {
    zend_atomic_bool *interrupt;
    clockid_t cpu_clock;
    sm_timer *timers;
    uint64_t round;
    uint64_t random_state;
    void (*soon)(void);
    bool has_forked;
} sm_timer_owner;

static _Thread_local sm_timer_owner self;

/* `lock` guards the rest, and the `next`, `due_ns`, `seen_ns`, `rest_until_ns`, `took_ns` and `is_deferred`
 * of each listed timer. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed, served;
    pthread_t thread;
    bool is_running, must_end;
    uint64_t wake_ns;
    sm_timer *timers;
    const sm_timer *serving; /* the one whose `on_expiry` is running, without the lock */
} helper = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* The helper's own. */
static struct {
    cpu_set_t cores;
    unsigned calls_to_stay; /* of `on_expiry` */
} placement;

static void (*next_interrupt_function)(zend_execute_data *call);

uint64_t sm_clock_now_ns(sm_clock clock)
{
    return (uint64_t)sm_clock_ns(clock == SM_CLOCK_CPU ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

uint64_t sm_random_u64(void)
{
    if (!self.random_state && getrandom(&self.random_state, sizeof self.random_state, GRND_NONBLOCK) < 0)
        self.random_state = (uint64_t)sm_clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    self.random_state += 0x9e3779b97f4a7c15U;
    return sm_hash_u64(sm_hash_u64(self.random_state));
}

static uint64_t random_due_ns(const sm_timer *timer)
{
    return timer->start_ns + sm_tick_due_ns(timer->start_ns, timer->expiries, timer->period_ns);
}

static uint64_t take_expiries(sm_timer *timer, uint64_t now_ns)
{
    if (!timer->due_ns || now_ns < timer->due_ns)
        return 0;
    if (!timer->period_ns) {
        timer->due_ns = 0;
        return 1;
    }
    uint64_t count = 1 + (now_ns - timer->due_ns) / timer->period_ns;
    timer->expiries += count;
    timer->due_ns = timer->start_ns ? random_due_ns(timer) : timer->due_ns + count * timer->period_ns;
    return count;
}

/* While the calls are slow, the helper rests for as long as each takes, so no period can fill its time. */
static bool serve(sm_timer *timer, uint64_t count, uint64_t began_ns)
{
    placement.calls_to_stay -= placement.calls_to_stay > 0;
    helper.serving = timer;
    pthread_mutex_unlock(&helper.lock);
    bool wants_tick = timer->on_expiry(timer, count);
    uint64_t ended_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    pthread_mutex_lock(&helper.lock);
    timer->rest_until_ns = ended_ns + MIN(ended_ns - began_ns, timer->took_ns);
    timer->took_ns = ended_ns - began_ns;
    helper.serving = NULL;
    pthread_cond_broadcast(&helper.served);
    return wants_tick;
}

static void fire(sm_timer *timer, uint64_t count, uint64_t wall_ns)
{
    if (timer->on_expiry && !serve(timer, count, wall_ns))
        return;
    timer->pending += count;
    zend_atomic_bool_store_ex(timer->owner->interrupt, true);
}

/* Fires the timer if it is due. Returns when to look again, on the wall clock. */
static uint64_t watch(sm_timer *timer)
{
    uint64_t wall_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    if (timer->is_deferred)
        zend_atomic_bool_store_ex(timer->owner->interrupt, true);
    timer->is_deferred = false;
    if (!timer->due_ns)
        return NEVER;
    if (wall_ns < timer->rest_until_ns)
        return timer->rest_until_ns;
    uint64_t now_ns = timer->clock == SM_CLOCK_CPU ? (uint64_t)sm_clock_ns(timer->owner->cpu_clock) : wall_ns;
    /* A thread that blocks just short of its expiry must not be polled at the highest rate. */
    uint64_t least_ns = now_ns == timer->seen_ns ? IDLE_CPU_SLEEP_NS : SHORTEST_SLEEP_NS;
    timer->seen_ns = now_ns;
    uint64_t count = take_expiries(timer, now_ns);
    if (count)
        fire(timer, count, wall_ns);
    return timer->due_ns ? wall_ns + MAX(MAX(timer->due_ns, now_ns) - now_ns, least_ns) : NEVER;
}

/* With a PHP thread on every core there is nowhere to go, so it does not try often. */
void sm_helper_leave_core(void)
{
    if (placement.calls_to_stay)
        return;
    placement.calls_to_stay = SHORTEST_STAY_CALLS;
    sm_thread_leave_core(&placement.cores);
}

static void *run_helper(void *unused)
{
    pthread_setname_np(pthread_self(), "stackmill");
    sm_thread_wake_promptly();
    sm_thread_find_cores(&placement.cores);
    pthread_mutex_lock(&helper.lock);
    while (!helper.must_end) {
        helper.wake_ns = NEVER;
        for (sm_timer *timer = helper.timers; timer; timer = timer->next) {
            uint64_t next_ns = watch(timer);
            helper.wake_ns = MIN(helper.wake_ns, next_ns);
        }
        uint64_t wake_ns = helper.wake_ns;
        if (helper.must_end)
            break;
        struct timespec until = {(time_t)(wake_ns / SM_NS_PER_S), (long)(wake_ns % SM_NS_PER_S)};
        if (wake_ns == NEVER)
            pthread_cond_wait(&helper.changed, &helper.lock);
        else
            pthread_cond_timedwait(&helper.changed, &helper.lock, &until);
    }
    pthread_mutex_unlock(&helper.lock);
    return unused;
}

/* Needs the lock. The thread inherits a full signal mask, so the application's signals never go to it. */
static bool start_helper(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&helper.changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_cond_init(&helper.served, NULL);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    helper.must_end = false;
    helper.wake_ns = 0;
    helper.is_running = pthread_create(&helper.thread, NULL, run_helper, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return helper.is_running;
}

/* Hands a timer to the helper. */
static bool arm(sm_timer *timer, uint64_t first_ns)
{
    uint64_t wall_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    uint64_t now_ns = timer->clock == SM_CLOCK_CPU ? sm_clock_now_ns(SM_CLOCK_CPU) : wall_ns;
    timer->start_ns = first_ns ? 0 : now_ns;
    timer->expiries = 0;
    timer->due_ns = first_ns ? now_ns + first_ns : random_due_ns(timer);
    first_ns = timer->due_ns - now_ns;
    pthread_mutex_lock(&helper.lock);
    bool has_helper = helper.is_running || start_helper();
    bool must_wake = has_helper && wall_ns + first_ns < helper.wake_ns;
    if (has_helper) {
        helper.wake_ns = MIN(helper.wake_ns, wall_ns + first_ns);
        timer->next = helper.timers;
        helper.timers = timer;
    }
    pthread_mutex_unlock(&helper.lock);
    if (must_wake)
        pthread_cond_signal(&helper.changed);
    return has_helper;
}

bool sm_timer_start(sm_timer *timer, sm_clock clock, uint64_t first_ns, uint64_t period_ns)
{
    sm_timer_stop(timer);
    if (!self.timers) {
        self.interrupt = &EG(vm_interrupt);
        pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
    }
    timer->owner = &self;
    timer->clock = clock;
    timer->period_ns = period_ns;
    timer->round = self.round;
    timer->next_of_owner = self.timers;
    self.timers = timer;
    if (!arm(timer, first_ns))
        sm_timer_stop(timer);
    return timer->owner != NULL;
}

static void disarm(sm_timer *timer)
{
    pthread_mutex_lock(&helper.lock);
    while (helper.serving == timer)
        pthread_cond_wait(&helper.served, &helper.lock);
    sm_timer **link = &helper.timers;
    while (*link && *link != timer)
        link = &(*link)->next;
    if (*link)
        *link = timer->next;
    pthread_mutex_unlock(&helper.lock);
}

uint64_t sm_timer_stop(sm_timer *timer)
{
    if (!timer->owner)
        return 0;
    disarm(timer);
    sm_timer **link = &timer->owner->timers;
    while (*link != timer)
        link = &(*link)->next_of_owner;
    *link = timer->next_of_owner;
    timer->owner = NULL;
    uint64_t undelivered = atomic_exchange(&timer->pending, 0);
    return timer->on_expiry ? take_expiries(timer, sm_clock_now_ns(timer->clock)) : undelivered;
}

/* The helper raises the flag: raised from here, it could keep the VM from ever running another opcode. */
void sm_timer_defer(sm_timer *timer, uint64_t count)
{
    timer->pending += count;
    pthread_mutex_lock(&helper.lock);
    timer->is_deferred = true;
    helper.wake_ns = 0;
    pthread_mutex_unlock(&helper.lock);
    pthread_cond_signal(&helper.changed);
}

uint64_t sm_timer_remaining_ns(sm_timer *timer)
{
    if (!timer->owner)
        return 0;
    pthread_mutex_lock(&helper.lock);
    uint64_t due_ns = timer->due_ns;
    pthread_mutex_unlock(&helper.lock);
    uint64_t now_ns = sm_clock_now_ns(timer->clock);
    if (now_ns < due_ns)
        return due_ns - now_ns;
    return timer->period_ns ? timer->period_ns - (now_ns - due_ns) % timer->period_ns : 0;
}

void sm_timers_wait_for_helper(void)
{
    if (!self.timers)
        return;
    pthread_mutex_lock(&helper.lock);
    while (helper.serving && helper.serving->owner == &self)
        pthread_cond_wait(&helper.served, &helper.lock);
    pthread_mutex_unlock(&helper.lock);
}

void sm_call_soon(void (*function)(void))
{
    self.soon = function;
    if (function)
        zend_atomic_bool_store_ex(&EG(vm_interrupt), true);
}

/* The child must not get a sampler that is half changed, or locked. */
static void before_fork(void)
{
    pthread_mutex_lock(&helper.lock);
    while (helper.serving)
        pthread_cond_wait(&helper.served, &helper.lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&helper.lock);
}

/* Most children go straight to exec, so the helper is started again only once PHP code runs. */
static void after_fork_in_child(void)
{
    helper.is_running = false;
    helper.timers = NULL;
    pthread_mutex_unlock(&helper.lock);
    self.random_state = 0;
    if (self.timers) {
        self.has_forked = true;
        zend_atomic_bool_store_ex(self.interrupt, true);
    }
}

static void resume_after_fork(void)
{
    self.has_forked = false;
    pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
    for (sm_timer *timer = self.timers, *next; timer; timer = next) {
        next = timer->next_of_owner;
        disarm(timer);
        timer->pending = 0;
        if (timer->on_fork)
            timer->on_fork(timer);
        if (!timer->on_fork || !arm(timer, 0))
            sm_timer_stop(timer);
    }
}

/* A callback may change the list, so each search starts afresh. Serving a timer once in a round lets the
 * application go on even if a callback takes longer than its period. */
static sm_timer *next_to_serve(uint64_t round)
{
    sm_timer *timer = self.timers;
    while (timer && (timer->round >= round || !timer->pending))
        timer = timer->next_of_owner;
    return timer;
}

static void on_interrupt(zend_execute_data *call)
{
    if (self.has_forked)
        resume_after_fork();
    void (*soon)(void) = self.soon;
    self.soon = NULL;
    if (soon)
        soon();
    uint64_t round = ++self.round;
    for (sm_timer *timer; (timer = next_to_serve(round));) {
        timer->round = round;
        timer->on_tick(timer, atomic_exchange(&timer->pending, 0));
    }
    if (next_interrupt_function)
        next_interrupt_function(call);
}

void sm_timers_startup(void)
{
    next_interrupt_function = zend_interrupt_function;
    zend_interrupt_function = on_interrupt;
    /* Handlers cannot be removed, and a server that reloads may start the module again. */
    static bool has_fork_handlers;
    if (!has_fork_handlers)
        has_fork_handlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

void sm_timers_end_request(void)
{
    while (self.timers)
        sm_timer_stop(self.timers);
    self.has_forked = false;
    self.soon = NULL;
}

void sm_timers_shutdown(void)
{
    if (zend_interrupt_function == on_interrupt)
        zend_interrupt_function = next_interrupt_function;
    if (!helper.is_running)
        return;
    pthread_mutex_lock(&helper.lock);
    helper.must_end = true;
    pthread_cond_signal(&helper.changed);
    pthread_mutex_unlock(&helper.lock);
    pthread_join(helper.thread, NULL);
    pthread_cond_destroy(&helper.changed);
    pthread_cond_destroy(&helper.served);
    helper.is_running = false;
}
