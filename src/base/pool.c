/* Adding to a text pool. */
#include "base/pool.h"

enum { FIRST_ROWS = 64, MAX_ROWS = 1 << 30 };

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

void sm_pool_fini(sm_pool *pool)
{
    free(pool->at);
    free(pool->slots);
    sm_arena_fini(&pool->bytes);
    *pool = (sm_pool){0};
}
