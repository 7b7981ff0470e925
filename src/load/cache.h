/* Keeps what recent queries have computed. An item is built once, by the first query to want it; only
 * those that want the same item wait. It never changes afterwards. */
#ifndef SM_LOAD_CACHE_H
#define SM_LOAD_CACHE_H

#include <pthread.h>

#include "base/buffer.h"

typedef SM_VEC(struct sm_cache_entry *) sm_cache_holds;

/* One thread's use of any caches. A zeroed one holds nothing. */
typedef struct sm_cache_user {
    sm_cache_holds holds;
    sm_error error;
} sm_cache_user;

typedef struct sm_cache_kind {
    size_t size;
    size_t kept; /* how many of this kind stay when nobody uses them */
    /* `item` is zeroed. Items that this gets from a cache live as long as the new one. */
    sm_status (*build)(void *item, sm_cache_user *user, const void *argument);
    void (*fini)(void *item); /* also after a failed build */
} sm_cache_kind;

typedef struct sm_cache {
    pthread_mutex_t lock;
    pthread_cond_t built;
    sm_cache_holds entries; /* the most recently used comes last */
} sm_cache;

void sm_cache_init(sm_cache *cache);
void sm_cache_fini(sm_cache *cache);

/* An item is known by its kind and its key, which this takes over. `item` is the address of a pointer, which
 * stays valid until the user's holds are released. */
sm_status sm_cache_get(sm_cache *cache, sm_cache_user *user, const sm_cache_kind *kind, sm_buffer key,
                       const void *argument, void *item);
/* The latest first, so an item may have a cache of its own. */
void sm_cache_release(sm_cache_holds *holds);

/* Appends one part of a key. NULL is the same as "". */
static inline void sm_cache_key_add(sm_buffer *key, const char *text)
{
    sm_buffer_text(key, text ? text : "");
    sm_buffer_char(key, '\0');
}

#endif
