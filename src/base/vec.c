/* The slow paths of growable arrays. */
#include "base/vec.h"

#include <string.h>

#include "base/huge_pages.h"

sm_status sm_vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    /* A huge block is remapped and not copied, so it can grow in smaller steps. */
    enum { HUGE_BYTES = 256 << 20 };
    size_t next = *capacity ? *capacity + *capacity / (*capacity * item_size < HUGE_BYTES ? 1 : 8) : 16;
    if (next < wanted)
        next = wanted;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, next, item_size);
    if (!memory)
        return SM_ERR_MEMORY;
    sm_huge_pages_offer(memory);
    memcpy(items, &memory, sizeof memory);
    *capacity = next;
    return SM_OK;
}

sm_status sm_vec_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity)
        SM_TRY(sm_vec_grow(items, capacity, wanted, item_size));
    char *memory;
    memcpy(&memory, items, sizeof memory);
    memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return SM_OK;
}
