/* Finding which range of addresses holds one. */
#ifndef SM_SYMBOLS_RANGES_H
#define SM_SYMBOLS_RANGES_H

#include "base/vec.h"

typedef struct sm_range {
    uint64_t start, end;
    size_t item;    /* the owner's; of equal ranges, the one with the lowest wins */
    uint64_t reach; /* set by sorting: the highest end so far */
} sm_range;

typedef SM_VEC(sm_range) sm_ranges;

void sm_ranges_sort(sm_ranges *ranges);

/* The innermost of the sorted ranges that hold `address`, or NULL. */
const sm_range *sm_ranges_find(const sm_ranges *ranges, uint64_t address);
/* The next of them after `found`, which sorts before it, or NULL. */
const sm_range *sm_ranges_find_next(const sm_ranges *ranges, uint64_t address, const sm_range *found);

#endif
