/* Wrapping waits until every extension has started, so their order does not matter. It comes before OPcache
 * preloads or compiles anything, which copies handlers. */
#include "spans.h"

#include "../auto/allocations.h"
#include "object_notes.h"
#include "span.h"

static zend_result (*next_post_startup)(void);
static uint32_t modules_seen;

static void wrap_all(void)
{
    modules_seen = zend_hash_num_elements(&module_registry);
    sm_databases_wrap();
    sm_caches_wrap();
    sm_curl_wrap();
    sm_curl_multi_wrap();
    sm_streams_wrap();
    sm_allocations_wrap();
}

static zend_result on_post_startup(void)
{
    zend_result result = next_post_startup ? next_post_startup() : SUCCESS;
    wrap_all();
    return result;
}

void sm_spans_startup(void)
{
    sm_wrapping_startup();
    modules_seen = UINT32_MAX;
    next_post_startup = zend_post_startup_cb;
    zend_post_startup_cb = on_post_startup;
}

void sm_spans_shutdown(void)
{
    if (zend_post_startup_cb == on_post_startup)
        zend_post_startup_cb = next_post_startup;
    if (modules_seen)
        sm_wrapping_shutdown();
    modules_seen = 0;
}

/* An FPM pool can load extensions of its own, ours too, after all that. */
void sm_spans_begin_request(void)
{
    if (modules_seen && modules_seen != zend_hash_num_elements(&module_registry))
        wrap_all();
}

void sm_spans_end_request(void)
{
    sm_databases_end_request();
    sm_curl_multi_end_request();
    sm_object_notes_end_request();
    sm_span_end_request();
}
