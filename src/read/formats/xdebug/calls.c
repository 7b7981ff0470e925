/* The rare steps of following calls: growth, and exits out of order. */
#include "read/formats/xdebug/calls.h"

#include <string.h>

enum { FIRST_CALLS = 256, MAX_CALLS = 1 << 30 };

void sm_xdebug_calls_fini(sm_xdebug_calls *calls)
{
    free(calls->at);
    free(calls->buckets);
    *calls = (sm_xdebug_calls){0};
}

sm_status sm_xdebug_calls_reset(sm_xdebug_calls *calls)
{
    sm_xdebug_calls_fini(calls);
    return sm_xdebug_calls_grow(calls);
}

sm_status sm_xdebug_calls_grow(sm_xdebug_calls *calls)
{
    size_t count = calls->at ? calls->mask + 1 : 0, capacity = count,
           wanted = count ? 2 * count : FIRST_CALLS;
    uint32_t *buckets = wanted <= MAX_CALLS ? SM_NEW_ARRAY(uint32_t, wanted) : NULL;
    if (!buckets || sm_vec_grow_zeroed(&calls->at, &(size_t){count}, &capacity, wanted, sizeof *calls->at)) {
        free(buckets);
        return SM_ERR_MEMORY;
    }
    /* Each bucket splits in two. Order is kept, so that of equal numbers the newest is found. */
    for (size_t bucket = 0; bucket < count; bucket++) {
        uint32_t *tails[2] = {&buckets[bucket], &buckets[bucket + count]};
        for (uint32_t call = calls->buckets[bucket]; call; call = calls->at[call].next) {
            uint32_t **tail = &tails[(calls->at[call].number & count) != 0];
            **tail = call;
            *tail = &calls->at[call].next;
        }
        *tails[0] = *tails[1] = 0;
    }
    free(calls->buckets);
    calls->buckets = buckets;
    calls->mask = (uint32_t)wanted - 1;
    for (uint32_t call = calls->mask; call && call >= count; call--) {
        calls->at[call].next = calls->free;
        calls->free = call;
    }
    return SM_OK;
}

static void release(sm_xdebug_calls *calls, uint32_t row)
{
    while (row && row != calls->current && !calls->at[row].is_open && !calls->at[row].children) {
        sm_xdebug_call *call = &calls->at[row];
        call->next = calls->free;
        calls->free = row;
        row = call->parent;
        calls->at[row].children--;
    }
}

void sm_xdebug_calls_switch(sm_xdebug_calls *calls, uint32_t call)
{
    uint32_t former = calls->current;
    calls->current = call;
    release(calls, former);
}

bool sm_xdebug_calls_leave_any(sm_xdebug_calls *calls, uint32_t number)
{
    uint32_t *link = &calls->buckets[number & calls->mask];
    while (*link && calls->at[*link].number != number)
        link = &calls->at[*link].next;
    uint32_t found = *link;
    sm_xdebug_calls_switch(calls, found);
    if (!found)
        return false;
    *link = calls->at[found].next;
    calls->at[found].is_open = false;
    sm_xdebug_calls_switch(calls, calls->at[found].parent);
    return true;
}
