/* Adding to a text pool. */
#include "base/pool.h"

#include "base/huge_pages.h"

enum { FIRST_ROWS = 64, MAX_ROWS = 1 << 30, WINDOW = 64 };

static void place(sm_pool_slot *slots, uint32_t mask, sm_pool_slot slot)
{
    uint32_t at = slot.hash;
    while (slots[at & mask].row)
        at++;
    slots[at & mask] = slot;
}

static sm_status grow(sm_pool *pool)
{
    if (pool->count >= MAX_ROWS)
        return SM_ERR_MEMORY;
    uint32_t wanted = pool->count ? pool->count * 2 : FIRST_ROWS;
    size_t capacity = pool->count;
    SM_TRY(sm_vec_grow(&pool->at, &capacity, wanted, sizeof *pool->at));
    sm_pool_slot *slots = calloc((size_t)wanted * 2, sizeof *slots);
    if (!slots)
        return SM_ERR_MEMORY;
    sm_huge_pages_offer(slots);
    for (size_t i = 0; pool->slots && i <= pool->mask; i++) {
        if (pool->slots[i].row)
            place(slots, wanted * 2 - 1, pool->slots[i]);
    }
    free(pool->slots);
    pool->slots = slots;
    pool->mask = wanted * 2 - 1;
    return SM_OK;
}

sm_status sm_pool_add(sm_pool *pool, sm_slice text, uint32_t hash, uint32_t *row)
{
    if (!pool->slots || pool->count * 2 > pool->mask)
        SM_TRY(grow(pool));
    const char *copy = sm_arena_copy(&pool->bytes, text);
    if (!copy)
        return SM_ERR_MEMORY;
    *row = pool->count++;
    pool->at[*row] = (sm_slice){copy, text.size};
    place(pool->slots, pool->mask, (sm_pool_slot){hash, pool->count});
    return SM_OK;
}

/* A look-up goes from a slot to a row to its bytes. Each pass fetches the next link for a whole window. */
static sm_status intern_window(sm_pool *pool, const sm_slice *texts, size_t count, uint32_t *rows)
{
    uint32_t hashes[WINDOW];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)sm_hash_bytes(texts[i].at, texts[i].size);
        __builtin_prefetch(&pool->slots[hashes[i] & pool->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t row = pool->slots[hashes[i] & pool->mask].row;
        rows[i] = row - (row != 0);
        __builtin_prefetch(&pool->at[rows[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(pool->at[rows[i]].at);
        __builtin_prefetch(sm_slice_end(pool->at[rows[i]]));
    }
    for (size_t i = 0; i < count; i++) {
        rows[i] = sm_pool_probe(pool, texts[i], hashes[i]);
        if (SM_UNLIKELY(rows[i] == SM_POOL_MISSING))
            SM_TRY(sm_pool_add(pool, texts[i], hashes[i], &rows[i]));
    }
    return SM_OK;
}

sm_status sm_pool_intern_all(sm_pool *pool, const sm_slice *texts, size_t count, uint32_t *rows)
{
    if (count && !pool->count)
        SM_TRY(sm_pool_intern(pool, texts[0], rows));
    for (size_t i = 0; i < count; i += WINDOW)
        SM_TRY(intern_window(pool, texts + i, count - i < WINDOW ? count - i : WINDOW, rows + i));
    return SM_OK;
}

void sm_pool_fini(sm_pool *pool)
{
    free(pool->at);
    free(pool->slots);
    sm_arena_fini(&pool->bytes);
    *pool = (sm_pool){0};
}
