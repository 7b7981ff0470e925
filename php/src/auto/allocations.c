/* Handlers on PHP's own heap that count bytes and pass each call on, so memory_get_usage() and memory_limit
 * are as they were. A reallocation counts by its growth. */
#include "allocations.h"

#include "../timer.h"

#if ZEND_DEBUG && PHP_VERSION_ID < 80400
#define PLACE
#define PASS_PLACE ZEND_FILE_LINE_CC ZEND_FILE_LINE_EMPTY_CC
#else
#define PLACE ZEND_FILE_LINE_DC ZEND_FILE_LINE_ORIG_DC
#define PASS_PLACE ZEND_FILE_LINE_RELAY_CC ZEND_FILE_LINE_ORIG_RELAY_CC
#endif

ZEND_TLS struct {
    zend_mm_heap *heap; /* NULL when off */
    int64_t interval_bytes, bytes_to_go;
    void (*on_sample)(int64_t bytes);
} sampler;

/* Gaps vary around the interval, so that they cannot keep step with a loop. */
static void take_sample(void)
{
    int64_t interval = sampler.interval_bytes, whole = -sampler.bytes_to_go / interval * interval;
    int64_t bytes = whole;
    for (sampler.bytes_to_go += whole; sampler.bytes_to_go <= 0; bytes += interval)
        sampler.bytes_to_go +=
            interval - interval / 2 + (int64_t)(sm_random_u64() % (uint64_t)(interval / 2 * 2 + 1));
    sampler.on_sample(bytes);
}

static void count(size_t size)
{
    sampler.bytes_to_go -= (int64_t)size;
    if (UNEXPECTED(sampler.bytes_to_go <= 0))
        take_sample();
}

static void hook(void);

/* A heap with handlers does not gather its free pages before it gives up at memory_limit, so they are off
 * during each call. If the call ends in a fatal error, they stay off. */
static void unhook(void)
{
    zend_mm_set_custom_handlers(sampler.heap, NULL, NULL, NULL);
}

static void *on_allocate(size_t size PLACE)
{
    unhook();
    void *block = _zend_mm_alloc(sampler.heap, size PASS_PLACE);
    hook();
    count(block ? size : 0);
    return block;
}

static void on_free(void *block PLACE)
{
    _zend_mm_free(sampler.heap, block PASS_PLACE);
}

static void *on_reallocate(void *block, size_t size PLACE)
{
    unhook();
    size_t before = block ? _zend_mm_block_size(sampler.heap, block PASS_PLACE) : 0;
    block = _zend_mm_realloc(sampler.heap, block, size PASS_PLACE);
    size_t after = block ? _zend_mm_block_size(sampler.heap, block PASS_PLACE) : 0;
    hook();
    count(after > before ? after - before : 0);
    return block;
}

static void hook(void)
{
    zend_mm_set_custom_handlers(sampler.heap, on_allocate, on_free, on_reallocate);
}

void sm_allocations_start(int64_t interval_bytes, void (*on_sample)(int64_t bytes))
{
    if (!is_zend_mm())
        return;
    sampler.heap = zend_mm_get_heap();
    sampler.interval_bytes = interval_bytes;
    sampler.bytes_to_go = 1 + (int64_t)(sm_random_u64() % (uint64_t)interval_bytes);
    sampler.on_sample = on_sample;
    hook();
}

void sm_allocations_stop(void)
{
    if (sampler.heap)
        unhook();
    sampler.heap = NULL;
}
