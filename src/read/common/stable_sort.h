/* A stable sort for items that are nearly in order, as a profiler's events are. It merges the runs that are
 * in order already and moves only what is out of place, so it mostly takes one pass. The functions are
 * inlined, which makes the item's size a constant and spares the calls of `precedes`. */
#ifndef SM_READ_COMMON_STABLE_SORT_H
#define SM_READ_COMMON_STABLE_SORT_H

#include "base/buffer.h"

/* False for items that tie. */
typedef bool sm_precedes(const void *a, const void *b);

/* For sm_stable_sort(). Joins two neighbouring runs, unless `spare` cannot grow. */
__attribute__((always_inline)) static inline void sm_merge_runs(const char *start, char *middle,
                                                                const char *end, size_t size,
                                                                sm_precedes *precedes, sm_buffer *spare)
{
    char *left = middle, *to = middle;
    while (to < end && precedes(to, middle - size))
        to += size;
    spare->count = 0;
    sm_buffer_add(spare, sm_slice_between(middle, to));
    for (size_t moved = spare->count; moved;) {
        if (left > start && precedes(spare->at + moved - size, left - size))
            memcpy(to -= size, left -= size, size);
        else
            memcpy(to -= size, spare->at + (moved -= size), size);
    }
}

/* Fails only for memory. */
__attribute__((always_inline)) static inline sm_status sm_stable_sort(void *items, size_t count, size_t size,
                                                                      sm_precedes *precedes)
{
    if (count < 2)
        return SM_OK;
    sm_buffer spare = {0};
    char *starts[64], *at = items, *end = at + count * size;
    for (size_t runs = 1, depth = 0; at < end; runs++) {
        starts[depth++] = at;
        at += size;
        while (at < end && !precedes(at, at - size))
            at += size;
        /* Runs merge as the digits of a binary counter carry. */
        for (size_t carry = runs; depth > 1 && (carry % 2 == 0 || at == end); carry /= 2, depth--)
            sm_merge_runs(starts[depth - 2], starts[depth - 1], at, size, precedes, &spare);
    }
    sm_status status = spare.status;
    sm_buffer_fini(&spare);
    return status;
}

#endif
