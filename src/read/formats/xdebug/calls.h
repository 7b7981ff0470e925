/* The calls that are open at some point of a trace.
 *
 * They form a tree rather than a stack: a suspended Fiber's calls stay open while others come and go, and
 * no record marks the switch. So an exit is matched to its entry by call number. A call that has ended is
 * kept while it is current or has calls below it: a Fiber stays under the `Fiber->start` that began it. */
#ifndef SM_READ_FORMATS_XDEBUG_CALLS_H
#define SM_READ_FORMATS_XDEBUG_CALLS_H

#include <stdbool.h>

#include "base/vec.h"

typedef struct sm_xdebug_call {
    uint32_t parent;
    uint32_t next; /* in its bucket while it is open; in the free list once it is released */
    uint32_t number, level;
    uint32_t node;
    uint32_t children;
    bool is_open, has_called;
} sm_xdebug_call;

/* Call 0 is "none": it has node 0, and is never released. */
typedef struct sm_xdebug_calls {
    sm_xdebug_call *at;
    uint32_t *buckets; /* the open calls by number; as many as there is room for calls */
    uint32_t mask;
    uint32_t free;
    uint32_t current;
} sm_xdebug_calls;

/* Forgets all calls. A zeroed set needs this before any other use. */
sm_status sm_xdebug_calls_reset(sm_xdebug_calls *calls);
void sm_xdebug_calls_fini(sm_xdebug_calls *calls);

sm_status sm_xdebug_calls_grow(sm_xdebug_calls *calls);
/* Makes `call` current, and releases what only the former current call kept. */
void sm_xdebug_calls_switch(sm_xdebug_calls *calls, uint32_t call);

/* The open call with this number, or 0. */
static inline uint32_t sm_xdebug_calls_find(const sm_xdebug_calls *calls, uint32_t number)
{
    uint32_t call = calls->buckets[number & calls->mask];
    while (call && calls->at[call].number != number)
        call = calls->at[call].next;
    return call;
}

/* The general case of sm_xdebug_calls_leave(). */
bool sm_xdebug_calls_leave_any(sm_xdebug_calls *calls, uint32_t number);

/* Opens a call below the current one, and makes it current. */
static inline sm_status sm_xdebug_calls_enter(sm_xdebug_calls *calls, uint32_t number, uint32_t level,
                                              uint32_t node)
{
    if (SM_UNLIKELY(!calls->free))
        SM_TRY(sm_xdebug_calls_grow(calls));
    uint32_t call = calls->free, *bucket = &calls->buckets[number & calls->mask];
    calls->free = calls->at[call].next;
    calls->at[call] = (sm_xdebug_call){calls->current, *bucket, number, level, node, 0, true, false};
    calls->at[calls->current].children++;
    calls->current = *bucket = call;
    return SM_OK;
}

/* Ends the call with this number and makes its parent current. If there is none, nothing is current. */
static inline bool sm_xdebug_calls_leave(sm_xdebug_calls *calls, uint32_t number)
{
    uint32_t *bucket = &calls->buckets[number & calls->mask], current = calls->current;
    sm_xdebug_call *call = &calls->at[current];
    if (SM_UNLIKELY(*bucket != current || call->number != number || call->children || !current))
        return sm_xdebug_calls_leave_any(calls, number);
    *bucket = call->next;
    call->next = calls->free;
    calls->free = current;
    calls->current = call->parent;
    calls->at[call->parent].children--;
    return true;
}

#endif
