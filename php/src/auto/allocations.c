/* Handlers on PHP's own heap that count bytes and pass each call on, so memory_get_usage() and memory_limit
 * are as they were. A reallocation counts by its growth. */
#include "allocations.h"

#include <pthread.h>

#include "../php_heap.h"
#include "../thread.h"
#include "../timer.h"
#include "../wrapping.h"
#include "sampling/live_heap.h"
#include "sampling/zend_walker.h"

#if ZEND_DEBUG && PHP_VERSION_ID < 80400
#define PLACE
#define PASS_PLACE ZEND_FILE_LINE_CC ZEND_FILE_LINE_EMPTY_CC
#else
#define PLACE ZEND_FILE_LINE_DC ZEND_FILE_LINE_ORIG_DC
#define PASS_PLACE ZEND_FILE_LINE_RELAY_CC ZEND_FILE_LINE_ORIG_RELAY_CC
#endif

enum { SPARE_BYTES = 4 * ZEND_MM_CHUNK_SIZE, WORST_WASTE = 4 };

struct sm_allocations {
    zend_mm_heap *heap; /* NULL when off */
    int custom_mode;    /* the heap's flag while it has handlers */
    int64_t interval_bytes;
    int64_t quick_bytes; /* that can be allocated before anything needs doing */
    int64_t later_bytes; /* from then until the next sample */
    uint32_t max_depth;
    uint64_t id;
    uint64_t script_ended_ns; /* the last change before PHP began to shut down; 0 until then */
    const sm_zend_thread *run_thread;
    sm_zend_walker *walker;
    size_t renew_at_bytes; /* of the heap's profile */

    pthread_mutex_t lock; /* guards the rest. It is taken after a sampler's */
    sm_live_heap live;
    uint64_t exported_ns;
    int64_t exported_forgotten_bytes;
    _Atomic size_t new_samples;
};

ZEND_TLS sm_allocations self;

static void renew_profile(void)
{
    sm_zend_walker_free(self.walker);
    self.walker = NULL;
    (void)sm_live_heap_renew_profile(&self.live);
    self.renew_at_bytes = 2 * sm_profile_dictionary_bytes(self.live.profile) + self.live.max_bytes;
}

static sm_stack_id walk(void)
{
    if (sm_profile_dictionary_bytes(self.live.profile) > self.renew_at_bytes)
        renew_profile();
    if (!self.walker)
        self.walker = sm_zend_walker_new(self.live.profile, SM_ZEND_NATIVE, self.max_depth);
    sm_zend_thread thread = sm_thread_for_itself(self.run_thread);
    sm_stack_id stack;
    return self.walker && !sm_zend_walk(self.walker, &thread, &stack) ? stack : SM_STACK_ROOT;
}

/* PHP frees the script's variables before it calls any extension. What they held counts as live. */
static void note_script_end(void)
{
    if (!self.script_ended_ns && EG(flags) & EG_FLAGS_IN_SHUTDOWN)
        self.script_ended_ns = self.live.last_ns + !self.live.last_ns;
}

/* Gaps vary around the interval, so that they cannot keep step with a loop. Returns the next. */
static int64_t take_sample(void *block, int64_t overdue_bytes)
{
    int64_t interval = self.interval_bytes, bytes = overdue_bytes / interval * interval;
    int64_t gap = bytes - overdue_bytes;
    for (; gap <= 0; bytes += interval)
        gap += interval - interval / 2 + (int64_t)(sm_random_u64() % (uint64_t)(interval / 2 * 2 + 1));
    pthread_mutex_lock(&self.lock);
    note_script_end();
    (void)sm_live_heap_add(&self.live, (uintptr_t)block, bytes, walk(), sm_clock_now_ns(SM_CLOCK_WALL));
    self.new_samples++;
    pthread_mutex_unlock(&self.lock);
    return gap;
}

/* What can be allocated without coming near memory_limit, however it is rounded and scattered. */
static int64_t find_safe_bytes(void)
{
    int64_t room = PG(memory_limit) < 0 ? INT64_MAX : PG(memory_limit) - (int64_t)zend_memory_usage(true);
    return MAX(0, room - SPARE_BYTES) / WORST_WASTE;
}

/* For the allocation that has used up `quick_bytes`. */
static ZEND_COLD zend_never_inline void *catch_up(void *block)
{
    int64_t gap = self.quick_bytes + self.later_bytes, safe = find_safe_bytes();
    gap = gap <= 0 ? take_sample(block, -gap) : gap;
    self.quick_bytes = MIN(gap - 1, safe);
    self.later_bytes = gap - self.quick_bytes;
    return block;
}

static ZEND_COLD zend_never_inline void follow(void *from, void *to, double kept)
{
    pthread_mutex_lock(&self.lock);
    note_script_end();
    sm_live_heap_change(&self.live,
                        (sm_heap_change){(uintptr_t)from, (uintptr_t)to, kept, sm_clock_now_ns(SM_CLOCK_WALL),
                                         self.script_ended_ns, sm_random_u64()});
    pthread_mutex_unlock(&self.lock);
}

/* A heap with handlers does not gather its free pages before it gives up at memory_limit, so they are off
 * during any call that might. If it ends in a fatal error they stay off, and what was held then stays live.
 */
static inline void set_mode(int mode)
{
    ((sm_php_heap *)self.heap)->use_custom_heap = mode;
}

static ZEND_COLD zend_never_inline void *allocate_with_care(size_t size PLACE)
{
    set_mode(ZEND_MM_CUSTOM_HEAP_NONE);
    void *block = _zend_mm_alloc(self.heap, size PASS_PLACE);
    set_mode(self.custom_mode);
    return catch_up(block);
}

/* Hot, as is on_free(): each is a test and a jump (bench/php-requests). */
static void *on_allocate(size_t size PLACE)
{
    if (UNEXPECTED((self.quick_bytes -= (int64_t)size) < 0))
        return allocate_with_care(size PASS_PLACE);
    return _zend_mm_alloc(self.heap, size PASS_PLACE);
}

static ZEND_COLD zend_never_inline void free_with_care(void *block PLACE)
{
    if (sm_live_heap_holds(&self.live, (uintptr_t)block))
        follow(block, NULL, 0);
    _zend_mm_free(self.heap, block PASS_PLACE);
}

static void on_free(void *block PLACE)
{
    if (UNEXPECTED(sm_live_heap_may_hold(&self.live, (uintptr_t)block)))
        free_with_care(block PASS_PLACE);
    else
        _zend_mm_free(self.heap, block PASS_PLACE);
}

static ZEND_COLD zend_never_inline void follow_resizing(void *old, void *block, int64_t growth PLACE)
{
    if (!sm_live_heap_holds(&self.live, (uintptr_t)old))
        return;
    set_mode(ZEND_MM_CUSTOM_HEAP_NONE);
    double size = (double)_zend_mm_block_size(self.heap, block PASS_PLACE);
    set_mode(self.custom_mode);
    follow(old, block, size / (size - (double)growth));
}

static void *on_reallocate(void *old, size_t size PLACE)
{
    const sm_php_heap *heap = (sm_php_heap *)self.heap;
    size_t before = heap->size;
    set_mode(ZEND_MM_CUSTOM_HEAP_NONE);
    void *block = _zend_mm_realloc(self.heap, old, size PASS_PLACE);
    set_mode(self.custom_mode);
    int64_t growth = (int64_t)(heap->size - before);
    if (UNEXPECTED(sm_live_heap_may_hold(&self.live, (uintptr_t)old)) && (block != old || growth < 0))
        follow_resizing(old, block, growth PASS_PLACE);
    return growth > 0 && UNEXPECTED((self.quick_bytes -= growth) < 0) ? catch_up(block) : block;
}

static bool start(const sm_settings *settings)
{
    volatile sm_php_heap *heap = is_zend_mm() ? sm_php_heap_find() : NULL;
    self =
        (sm_allocations){.interval_bytes = settings->alloc_interval,
                         .later_bytes = 1 + (int64_t)(sm_random_u64() % (uint64_t)settings->alloc_interval),
                         .max_depth = (uint32_t)settings->max_depth,
                         .id = sm_random_u64(),
                         .renew_at_bytes = (size_t)settings->max_memory,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .live.max_bytes = (size_t)settings->max_memory};
    if (!heap || sm_live_heap_init(&self.live)) {
        sm_live_heap_fini(&self.live);
        return false;
    }
    self.heap = zend_mm_get_heap();
    zend_mm_set_custom_handlers(self.heap, on_allocate, on_free, on_reallocate);
    self.custom_mode = heap->use_custom_heap;
    return true;
}

sm_allocations *sm_allocations_join(const sm_settings *settings, const sm_zend_thread *run_thread)
{
    if (!self.heap && !start(settings))
        return NULL;
    self.run_thread = run_thread;
    self.live.keep_since_ns = self.live.last_ns;
    self.live.forgotten_bytes = self.exported_forgotten_bytes = 0;
    self.new_samples = 0;
    return &self;
}

void sm_allocations_leave(sm_allocations *allocations)
{
    allocations->run_thread = NULL;
    allocations->live.keep_since_ns = UINT64_MAX;
}

void sm_allocations_stop(void)
{
    if (!self.heap)
        return;
    zend_mm_set_custom_handlers(self.heap, NULL, NULL, NULL);
    self.heap = NULL;
    sm_zend_walker_free(self.walker);
    sm_live_heap_fini(&self.live);
}

static void reclaim(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    bool is_on = self.heap && !is_zend_mm();
    if (is_on)
        set_mode(ZEND_MM_CUSTOM_HEAP_NONE);
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (is_on)
        set_mode(self.custom_mode);
}

void sm_allocations_wrap(void)
{
    static const sm_wrapper row = {"gc_mem_caches", .call = reclaim};
    sm_wrap(&row, 1);
}

sm_status sm_allocations_export(sm_allocations *allocations, sm_recording *recording,
                                uint64_t recording_began_ns)
{
    pthread_mutex_lock(&allocations->lock);
    sm_status status = sm_live_heap_export(&allocations->live, recording, recording_began_ns);
    allocations->exported_ns = allocations->live.last_ns;
    allocations->exported_forgotten_bytes = allocations->live.forgotten_bytes;
    pthread_mutex_unlock(&allocations->lock);
    return status;
}

void sm_allocations_carry_on(sm_allocations *allocations)
{
    pthread_mutex_lock(&allocations->lock);
    allocations->live.keep_since_ns = allocations->exported_ns;
    allocations->live.forgotten_bytes -= allocations->exported_forgotten_bytes;
    allocations->exported_forgotten_bytes = 0;
    allocations->new_samples = 0;
    pthread_mutex_unlock(&allocations->lock);
}

size_t sm_allocations_new_bytes(sm_allocations *allocations)
{
    return allocations->new_samples * (sizeof(sm_heap_sample) + sizeof(sm_recorded_block));
}

/* A forked child has a copy of its own. */
uint64_t sm_allocations_heap_id(const sm_allocations *allocations)
{
    return allocations->id + (uint64_t)getpid();
}
