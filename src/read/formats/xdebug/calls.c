/* Keeping the open calls, and finding an entry's caller among them in a human-readable trace.
 *
 * That form has no exits. Each Fiber counts its levels from 2, and only the calls that start, suspend and
 * resume one are recorded. Which Fiber is resumed, and when one ends, is inferred: the level must fit, a
 * function makes its calls from nearby lines of one file, and a Fiber's end frees its stack of 16 KiB. */
#include "read/formats/xdebug/calls.h"

enum { FIRST_SLOTS = 256, MAX_SLOTS = 1 << 30 };
enum { FIRST_LEVEL = 2, STACK_BYTES = 16384 };
enum { MAX_CANDIDATES = 256, MAX_CLIMB = 64 }; /* these bound the time for an entry */
enum { UNKNOWN = 1 << 30, NO_FIT };            /* distances */

void sm_xdebug_calls_fini(sm_xdebug_calls *calls)
{
    SM_VEC_FINI(&calls->slots);
    SM_VEC_FINI(&calls->buckets);
    SM_VEC_FINI(&calls->resumers);
    SM_VEC_FINI(&calls->suspended);
}

sm_status sm_xdebug_calls_reset(sm_xdebug_calls *calls)
{
    calls->slots.count = calls->buckets.count = calls->resumers.count = calls->suspended.count = 0;
    calls->free = calls->current = 0;
    return sm_xdebug_calls_grow(calls);
}

sm_status sm_xdebug_calls_grow(sm_xdebug_calls *calls)
{
    size_t count = calls->slots.count, wanted = count ? 2 * count : FIRST_SLOTS;
    SM_TRY(wanted <= MAX_SLOTS ? SM_VEC_COVER(&calls->slots, wanted) : SM_ERR_MEMORY);
    SM_TRY(SM_VEC_COVER(&calls->buckets, wanted));
    sm_xdebug_call *slots = calls->slots.at;
    /* Each bucket splits in two. Order is kept, so that of equal numbers the newest is found. */
    for (size_t bucket = 0; bucket < count; bucket++) {
        uint32_t *tails[2] = {&calls->buckets.at[bucket], &calls->buckets.at[bucket + count]};
        for (uint32_t call = *tails[0]; call; call = slots[call].next) {
            uint32_t **tail = &tails[(slots[call].number & count) != 0];
            **tail = call;
            *tail = &slots[call].next;
        }
        *tails[0] = *tails[1] = 0;
    }
    for (uint32_t call = (uint32_t)wanted - 1; call && call >= count; call--) {
        slots[call].next = calls->free;
        calls->free = call;
    }
    return SM_OK;
}

/* The lines between the entry and the last call of its caller, if it came after `call` on its stack. */
static uint32_t distance(const sm_xdebug_calls *calls, uint32_t call, const sm_xdebug_record *entry,
                         bool is_switch)
{
    const sm_xdebug_call *slots = calls->slots.at;
    /* A destructor comes two levels below its caller, and a switch calls nothing. */
    if (entry->level > slots[call].level + (is_switch ? 0 : 2))
        return NO_FIT;
    for (int steps = 0; call && slots[call].level >= entry->level; call = slots[call].parent) {
        if (++steps > MAX_CLIMB)
            return UNKNOWN;
    }
    sm_xdebug_clues last = slots[call].last_call, own = entry->clues;
    if (!last.line || !own.line)
        return UNKNOWN;
    return last.file_hash != own.file_hash ? NO_FIT : (uint32_t)abs(last.line - own.line);
}

/* Switches to the Fiber that fits best, and of equals to the one that has waited longest. If none fits, the
 * one that was resumed has ended without a call. */
static sm_status resume(sm_xdebug_calls *calls, const sm_xdebug_record *entry)
{
    sm_u32_vec *waiting = &calls->suspended;
    uint32_t least = NO_FIT;
    size_t best = 0;
    for (size_t i = waiting->count > MAX_CANDIDATES ? waiting->count - MAX_CANDIDATES : 0;
         i < waiting->count && entry->level > FIRST_LEVEL; i++) {
        uint32_t lines = distance(calls, waiting->at[i], entry, true);
        calls->has_guessed |= lines != NO_FIT && least != NO_FIT;
        best = lines < least ? i : best;
        least = lines < least ? lines : least;
    }
    if (least == NO_FIT && waiting->count != 1)
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&calls->resumers, calls->current));
    sm_xdebug_calls_switch(calls, waiting->at[best]);
    memmove(waiting->at + best, waiting->at + best + 1, (--waiting->count - best) * sizeof *waiting->at);
    return SM_OK;
}

static bool has_ended(sm_xdebug_calls *calls, const sm_xdebug_record *entry, bool is_switch, bool is_freed)
{
    if (entry->level <= FIRST_LEVEL)
        return true;
    uint32_t stay = distance(calls, calls->current, entry, is_switch),
             back = distance(calls, calls->resumers.at[calls->resumers.count - 1], entry, true);
    calls->has_guessed |= stay != NO_FIT && back != NO_FIT;
    return stay == NO_FIT ? back != NO_FIT || is_freed : is_freed && back <= stay;
}

/* Ends the current call, and returns its level. */
static uint32_t leave(sm_xdebug_calls *calls)
{
    sm_xdebug_call call = calls->slots.at[calls->current];
    sm_xdebug_calls_leave(calls, call.number);
    return call.level;
}

sm_status sm_xdebug_calls_infer(sm_xdebug_calls *calls, const sm_xdebug_record *entry, uint32_t *number)
{
    /* The current call is the entry before, or none after a closing line. */
    sm_xdebug_call *slots = calls->slots.at;
    slots[calls->current].last_call = (sm_xdebug_clues){0};
    unsigned before = slots[slots[calls->current].parent].last_call.fiber_switch;
    bool is_first = before == SM_XDEBUG_STARTS && entry->level == FIRST_LEVEL;
    if (is_first) {
        SM_TRY(SM_VEC_PUSH(&calls->resumers, calls->current));
    } else if (before == SM_XDEBUG_RESUMES) {
        SM_TRY(resume(calls, entry));
    } else if (before == SM_XDEBUG_SUSPENDS && calls->resumers.count) {
        SM_TRY(SM_VEC_PUSH(&calls->suspended, calls->current));
        sm_xdebug_calls_switch(calls, calls->resumers.at[--calls->resumers.count]);
    }
    int64_t freed_bytes = calls->memory_bytes - entry->memory_bytes;
    for (bool is_switch = before; !is_first && calls->resumers.count &&
                                  has_ended(calls, entry, is_switch, freed_bytes > STACK_BYTES / 2);
         is_switch = true) {
        while (leave(calls) > FIRST_LEVEL)
            continue;
        sm_xdebug_calls_switch(calls, calls->resumers.at[--calls->resumers.count]);
        freed_bytes = freed_bytes > 0 ? freed_bytes - STACK_BYTES : 0;
    }
    while (!is_first && calls->current && slots[calls->current].level >= entry->level)
        leave(calls);
    slots[calls->current].last_call = entry->clues;
    calls->memory_bytes = entry->memory_bytes;
    *number = ++calls->entry_count;
    return SM_OK;
}
