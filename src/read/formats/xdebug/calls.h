/* The calls that are open at some point of a trace, and which of them is running.
 *
 * They form a tree rather than a stack: a suspended Fiber's calls stay open while others come and go, and
 * no record marks the switch. So an exit is matched to its entry by call number. A call that has ended is
 * kept while it is current or has calls below it: a Fiber stays under the `Fiber->start` that began it. */
#ifndef SM_READ_FORMATS_XDEBUG_CALLS_H
#define SM_READ_FORMATS_XDEBUG_CALLS_H

#include "read/formats/xdebug/records.h"

typedef struct sm_xdebug_call {
    uint32_t parent;
    uint32_t next; /* in its bucket while it is open; in the free list once it is released */
    uint32_t number, level;
    uint32_t holds;            /* one while it is open, and one for each call below it */
    sm_xdebug_clues last_call; /* in a human-readable trace: the last entry below it, or zeros */
} sm_xdebug_call;

typedef struct sm_xdebug_calls {
    SM_VEC(sm_xdebug_call) slots; /* slot 0 is "none", and is never released */
    sm_u32_vec buckets;           /* the open calls by number; as many as there are slots */
    uint32_t free, current;

    /* The rest is for a human-readable trace. */
    sm_u32_vec resumers;  /* for each running Fiber, innermost last: the call that started or resumed it */
    sm_u32_vec suspended; /* their calls of Fiber::suspend */
    int64_t memory_bytes; /* at the last entry */
    uint32_t entry_count;
    bool has_guessed;
} sm_xdebug_calls;

/* Forgets all calls. A zeroed set needs this before any other use. */
sm_status sm_xdebug_calls_reset(sm_xdebug_calls *calls);
sm_status sm_xdebug_calls_grow(sm_xdebug_calls *calls);
void sm_xdebug_calls_fini(sm_xdebug_calls *calls);

/* Makes the caller of a human-readable entry current, and gives the entry a number to be entered with. */
sm_status sm_xdebug_calls_infer(sm_xdebug_calls *calls, const sm_xdebug_record *entry, uint32_t *number);

/* Makes a call current, and releases what only the former current call kept. */
static inline void sm_xdebug_calls_switch(sm_xdebug_calls *calls, uint32_t call)
{
    sm_xdebug_call *slots = calls->slots.at;
    for (uint32_t former = calls->current; former && former != call && !slots[former].holds;) {
        slots[former].next = calls->free;
        calls->free = former;
        former = slots[former].parent;
        slots[former].holds--;
    }
    calls->current = call;
}

/* Opens a call below the current one, and makes it current. */
static inline sm_status sm_xdebug_calls_enter(sm_xdebug_calls *calls, uint32_t number, uint32_t level)
{
    if (SM_UNLIKELY(!calls->free))
        SM_TRY(sm_xdebug_calls_grow(calls));
    uint32_t call = calls->free, *bucket = &calls->buckets.at[number & (calls->buckets.count - 1)];
    calls->free = calls->slots.at[call].next;
    calls->slots.at[call] = (sm_xdebug_call){calls->current, *bucket, number, level, .holds = 1};
    calls->slots.at[calls->current].holds++;
    calls->current = *bucket = call;
    return SM_OK;
}

/* Ends the call with this number, makes its parent current, and returns its slot. If there is none, that is 0
 * and nothing is current. */
static inline uint32_t sm_xdebug_calls_leave(sm_xdebug_calls *calls, uint32_t number)
{
    sm_xdebug_call *slots = calls->slots.at;
    uint32_t *link = &calls->buckets.at[number & (calls->buckets.count - 1)];
    while (*link && slots[*link].number != number)
        link = &slots[*link].next;
    uint32_t call = *link;
    if (SM_UNLIKELY(call != calls->current))
        sm_xdebug_calls_switch(calls, call);
    *link = slots[call].next;
    slots[call].holds--;
    sm_xdebug_calls_switch(calls, slots[call].parent);
    return call;
}

#endif
