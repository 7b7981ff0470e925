/* Keeps what recent requests have computed. An item is built once, by the first request to want it; only
 * those that want the same item wait. It never changes afterwards. */
#ifndef SM_VIEWER_CACHE_H
#define SM_VIEWER_CACHE_H

#include <pthread.h>

#include "viewer/api.h"

typedef struct sm_cache_kind {
    size_t size;
    size_t kept; /* how many of this kind stay when nobody uses them */
    /* `item` is zeroed. Items that this gets from the cache live as long as the new one. */
    sm_status (*build)(void *item, sm_request *request, const void *argument);
    void (*fini)(void *item); /* also after a failed build */
} sm_cache_kind;

typedef struct sm_cache {
    pthread_mutex_t lock;
    pthread_cond_t built;
    sm_cache_holds entries; /* the most recently used comes last */
} sm_cache;

/* An item is known by its kind and all of this. */
typedef struct sm_cache_key {
    const void *origin; /* a loaded profile, or a part of one */
    int64_t numbers[4];
    sm_slice texts[3];
} sm_cache_key;

void sm_cache_init(sm_cache *cache);
void sm_cache_fini(sm_cache *cache);

/* `item` is the address of a pointer, which stays valid until the request's holds are released. */
sm_status sm_cache_get(sm_request *request, const sm_cache_kind *kind, const sm_cache_key *key,
                       const void *argument, void *item);
void sm_cache_release(sm_cache *cache, sm_cache_holds *holds);

#endif
