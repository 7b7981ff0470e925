/* A pool interns text and numbers it from 0 in order of arrival. A zeroed pool is empty. */
#ifndef SM_BASE_POOL_H
#define SM_BASE_POOL_H

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

typedef struct sm_pool_slot {
    uint32_t hash;
    uint32_t row; /* plus one; 0 is free */
} sm_pool_slot;

typedef struct sm_pool {
    sm_slice *at; /* each text is followed by a NUL and never moves */
    uint32_t count;
    uint32_t mask;
    sm_pool_slot *slots;
    sm_arena bytes;
} sm_pool;

#define SM_POOL_MISSING UINT32_MAX

/* For sm_pool_intern(): adds text that is known to be new. */
sm_status sm_pool_add(sm_pool *pool, sm_slice text, uint32_t hash, uint32_t *row);

static inline uint32_t sm_pool_probe(const sm_pool *pool, sm_slice text, uint32_t hash)
{
    if (!pool->count)
        return SM_POOL_MISSING;
    for (uint32_t at = hash;; at++) {
        sm_pool_slot slot = pool->slots[at & pool->mask];
        if (!slot.row || (slot.hash == hash && sm_slice_equal(pool->at[slot.row - 1], text)))
            return slot.row - 1;
    }
}

/* The number of `text`, or SM_POOL_MISSING. */
static inline uint32_t sm_pool_find(const sm_pool *pool, sm_slice text)
{
    return sm_pool_probe(pool, text, (uint32_t)sm_hash_bytes(text.at, text.size));
}

/* Hot: every text reader calls this once for each name it meets. */
static inline sm_status sm_pool_intern(sm_pool *pool, sm_slice text, uint32_t *row)
{
    uint32_t hash = (uint32_t)sm_hash_bytes(text.at, text.size);
    *row = sm_pool_probe(pool, text, hash);
    return SM_UNLIKELY(*row == SM_POOL_MISSING) ? sm_pool_add(pool, text, hash, row) : SM_OK;
}

/* Interns many texts. With a pool too large for the cache this is faster, since their misses overlap. */
sm_status sm_pool_intern_all(sm_pool *pool, const sm_slice *texts, size_t count, uint32_t *rows);

void sm_pool_fini(sm_pool *pool);

#endif
