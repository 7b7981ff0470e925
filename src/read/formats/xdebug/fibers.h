/* Finding the caller of an entry in a human-readable trace, which has no exits.
 *
 * Each Fiber counts its levels from 2, and only the calls that start, suspend and resume one are recorded.
 * Which Fiber is resumed, and when one ends, is inferred: the level must fit, a function makes its calls from
 * nearby lines of one file, and a Fiber's end frees its stack of 16 KiB. */
#ifndef SM_READ_FORMATS_XDEBUG_FIBERS_H
#define SM_READ_FORMATS_XDEBUG_FIBERS_H

#include "read/formats/xdebug/calls.h"
#include "read/formats/xdebug/records.h"

/* Zeroed, it is empty. */
typedef struct sm_xdebug_fibers {
    SM_VEC(sm_xdebug_clues) last_calls; /* by open call: the last entry below it, or zeros */
    sm_u32_vec resumers;  /* for each running Fiber, innermost last: the call that started or resumed it */
    sm_u32_vec suspended; /* their calls of Fiber::suspend */
    int64_t memory_bytes; /* at the last entry */
    uint32_t call_count;
    bool has_guessed;
} sm_xdebug_fibers;

/* Makes the entry's caller current, and gives the entry a number. It must then be entered. */
sm_status sm_xdebug_fibers_find_caller(sm_xdebug_fibers *fibers, sm_xdebug_calls *calls,
                                       const sm_xdebug_record *entry, uint32_t *number);

void sm_xdebug_fibers_fini(sm_xdebug_fibers *fibers);

#endif
