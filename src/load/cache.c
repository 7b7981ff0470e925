/* The cache: a short list of counted references under one lock, which is never held while building. */
#include "load/cache.h"

typedef struct sm_cache_entry {
    sm_cache *cache;
    const sm_cache_kind *kind;
    sm_buffer key;
    size_t references; /* by the list, users and other entries */
    bool is_built;
    sm_status status;
    sm_error error;
    sm_cache_holds holds;
    max_align_t item[];
} entry;

void sm_cache_init(sm_cache *cache)
{
    *cache = (sm_cache){.lock = PTHREAD_MUTEX_INITIALIZER, .built = PTHREAD_COND_INITIALIZER};
}

void sm_cache_fini(sm_cache *cache)
{
    sm_cache_release(&cache->entries);
    pthread_mutex_destroy(&cache->lock);
    pthread_cond_destroy(&cache->built);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as kinds of item build on each other, whatever the input. */
void sm_cache_release(sm_cache_holds *holds)
{
    while (holds->count) {
        entry *e = holds->at[--holds->count];
        pthread_mutex_lock(&e->cache->lock);
        bool is_dead = !--e->references;
        pthread_mutex_unlock(&e->cache->lock);
        if (!is_dead)
            continue;
        e->kind->fini(e->item);
        sm_cache_release(&e->holds);
        sm_buffer_fini(&e->key);
        free(e);
    }
    SM_VEC_FINI(holds);
}

static entry *unlist(sm_cache *cache, size_t position)
{
    entry *e = cache->entries.at[position];
    for (cache->entries.count--; position < cache->entries.count; position++)
        cache->entries.at[position] = cache->entries.at[position + 1];
    return e;
}

static entry *take_listed(sm_cache *cache, const sm_cache_kind *kind, sm_slice key)
{
    for (size_t i = 0; i < cache->entries.count; i++) {
        const entry *e = cache->entries.at[i];
        bool may_mend = e->status == SM_ERR_MEMORY || e->status == SM_ERR_IO;
        if (e->kind == kind && !may_mend && sm_slice_equal(sm_buffer_slice(&e->key), key))
            return unlist(cache, i);
    }
    return NULL;
}

/* The list's reference to one entry too many goes to `holds`, which has room for it. */
static void evict(sm_cache *cache, const sm_cache_kind *kind, sm_cache_holds *holds)
{
    for (size_t i = cache->entries.count, seen = 0; i--;) {
        if (cache->entries.at[i]->kind == kind && ++seen > kind->kept) {
            holds->at[holds->count++] = unlist(cache, i);
            return;
        }
    }
}

/* Takes over the key. */
static entry *entry_new(sm_cache *cache, const sm_cache_kind *kind, sm_buffer *key)
{
    entry *e = calloc(1, sizeof *e + kind->size);
    if (!e)
        return NULL;
    *e = (entry){cache, kind, *key, .references = 1};
    *key = (sm_buffer){0};
    return e;
}

/* NULL when memory is out. Only an entry that `*is_new` can be unbuilt. */
static entry *claim(sm_cache *cache, sm_cache_user *user, const sm_cache_kind *kind, sm_buffer *key,
                    bool *is_new)
{
    if (key->status || SM_VEC_RESERVE(&user->holds, user->holds.count + 1))
        return NULL;
    sm_cache_holds evicted = {0};
    if (SM_VEC_RESERVE(&evicted, 1))
        return NULL;
    pthread_mutex_lock(&cache->lock);
    entry *e = take_listed(cache, kind, sm_buffer_slice(key));
    *is_new = !e;
    if (!e && !SM_VEC_RESERVE(&cache->entries, cache->entries.count + 1))
        e = entry_new(cache, kind, key);
    if (e) {
        e->references++;
        cache->entries.at[cache->entries.count++] = user->holds.at[user->holds.count++] = e;
        evict(cache, kind, &evicted);
        while (!*is_new && !e->is_built)
            pthread_cond_wait(&cache->built, &cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    sm_cache_release(&evicted);
    return e;
}

static void build(entry *e, sm_cache_user *user, const void *argument)
{
    sm_cache *cache = e->cache;
    sm_cache_holds outer = user->holds;
    user->holds = (sm_cache_holds){0};
    sm_status status = e->kind->build(e->item, user, argument);
    e->holds = user->holds;
    e->error = user->error;
    user->holds = outer;
    pthread_mutex_lock(&cache->lock);
    e->status = status;
    e->is_built = true;
    pthread_cond_broadcast(&cache->built);
    pthread_mutex_unlock(&cache->lock);
}

sm_status sm_cache_get(sm_cache *cache, sm_cache_user *user, const sm_cache_kind *kind, sm_buffer key,
                       const void *argument, void *item)
{
    bool is_new;
    entry *e = claim(cache, user, kind, &key, &is_new);
    sm_buffer_fini(&key);
    if (!e)
        return SM_ERR_MEMORY;
    if (is_new)
        build(e, user, argument);
    if (e->status)
        user->error = e->error;
    memcpy(item, (const void *)&(void *){e->item}, sizeof(void *));
    return e->status;
}
