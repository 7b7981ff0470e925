/* Following Fibers without exits. */
#include "read/formats/xdebug/fibers.h"

enum { FIRST_LEVEL = 2, STACK_BYTES = 16384 };
enum { MAX_CANDIDATES = 256, MAX_CLIMB = 64 }; /* these bound the time for an entry */
enum { UNKNOWN = 1 << 30, NO_FIT };            /* distances */

void sm_xdebug_fibers_fini(sm_xdebug_fibers *f)
{
    SM_VEC_FINI(&f->last_calls);
    SM_VEC_FINI(&f->resumers);
    SM_VEC_FINI(&f->suspended);
}

/* How many lines lie between the entry and the last call of its caller, if it came after `call` on its stack.
 */
static uint32_t distance(const sm_xdebug_fibers *f, const sm_xdebug_calls *calls, uint32_t call,
                         const sm_xdebug_record *entry, bool is_switch)
{
    /* A destructor comes two levels below its caller, and a switch calls nothing. */
    if (entry->level > calls->at[call].level + (is_switch ? 0 : 2))
        return NO_FIT;
    for (int steps = 0; call && calls->at[call].level >= entry->level; call = calls->at[call].parent) {
        if (++steps > MAX_CLIMB)
            return UNKNOWN;
    }
    sm_xdebug_clues last = f->last_calls.at[call], own = entry->clues;
    if (!last.line || !own.line)
        return UNKNOWN;
    return last.file_hash != own.file_hash ? NO_FIT : (uint32_t)abs(last.line - own.line);
}

/* Switches to the Fiber that fits best, and of equals to the one that has waited longest. If none fits, the
 * one that was resumed has ended without a call. */
static sm_status resume(sm_xdebug_fibers *f, sm_xdebug_calls *calls, const sm_xdebug_record *entry)
{
    sm_u32_vec *waiting = &f->suspended;
    uint32_t least = NO_FIT;
    size_t best = 0;
    for (size_t i = waiting->count > MAX_CANDIDATES ? waiting->count - MAX_CANDIDATES : 0;
         i < waiting->count && entry->level > FIRST_LEVEL; i++) {
        uint32_t lines = distance(f, calls, waiting->at[i], entry, true);
        f->has_guessed |= lines != NO_FIT && least != NO_FIT;
        best = lines < least ? i : best;
        least = lines < least ? lines : least;
    }
    if (least == NO_FIT && waiting->count != 1)
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&f->resumers, calls->current));
    sm_xdebug_calls_switch(calls, waiting->at[best]);
    memmove(waiting->at + best, waiting->at + best + 1, (--waiting->count - best) * sizeof *waiting->at);
    return SM_OK;
}

static bool has_ended(sm_xdebug_fibers *f, const sm_xdebug_calls *calls, const sm_xdebug_record *entry,
                      bool is_switch, bool is_freed)
{
    if (entry->level <= FIRST_LEVEL)
        return true;
    uint32_t stay = distance(f, calls, calls->current, entry, is_switch),
             back = distance(f, calls, f->resumers.at[f->resumers.count - 1], entry, true);
    f->has_guessed |= stay != NO_FIT && back != NO_FIT;
    return stay == NO_FIT ? back != NO_FIT || is_freed : is_freed && back <= stay;
}

/* Returns the level of the call that it ends. */
static uint32_t leave(sm_xdebug_calls *calls)
{
    sm_xdebug_call call = calls->at[calls->current];
    sm_xdebug_calls_leave(calls, call.number);
    return call.level;
}

sm_status sm_xdebug_fibers_find_caller(sm_xdebug_fibers *f, sm_xdebug_calls *calls,
                                       const sm_xdebug_record *entry, uint32_t *number)
{
    SM_TRY(SM_VEC_COVER(&f->last_calls, (size_t)calls->mask + 1));
    /* The current call is the entry before. */
    f->last_calls.at[calls->current] = (sm_xdebug_clues){0};
    unsigned before = calls->current ? f->last_calls.at[calls->at[calls->current].parent].fiber_switch : 0;
    bool is_first = before == SM_XDEBUG_STARTS && entry->level == FIRST_LEVEL;
    if (is_first) {
        SM_TRY(SM_VEC_PUSH(&f->resumers, calls->current));
    } else if (before == SM_XDEBUG_RESUMES) {
        SM_TRY(resume(f, calls, entry));
    } else if (before == SM_XDEBUG_SUSPENDS && f->resumers.count) {
        SM_TRY(SM_VEC_PUSH(&f->suspended, calls->current));
        sm_xdebug_calls_switch(calls, f->resumers.at[--f->resumers.count]);
    }
    int64_t freed_bytes = f->memory_bytes - entry->memory_bytes;
    for (bool is_switch = before; !is_first && f->resumers.count &&
                                  has_ended(f, calls, entry, is_switch, freed_bytes > STACK_BYTES / 2);
         is_switch = true) {
        while (leave(calls) > FIRST_LEVEL)
            continue;
        sm_xdebug_calls_switch(calls, f->resumers.at[--f->resumers.count]);
        freed_bytes = freed_bytes > 0 ? freed_bytes - STACK_BYTES : 0;
    }
    while (!is_first && calls->current && calls->at[calls->current].level >= entry->level)
        leave(calls);
    f->last_calls.at[calls->current] = entry->clues;
    f->memory_bytes = entry->memory_bytes;
    *number = ++f->call_count;
    return SM_OK;
}
