/* Sorted ranges of addresses, which may nest. */
#include "symbols/ranges.h"

#include "base/number.h"

static int compare(const void *left, const void *right)
{
    const sm_range *a = left, *b = right;
    if (a->start != b->start)
        return SM_ORDER(a->start, b->start);
    return a->end != b->end ? SM_ORDER(b->end, a->end) : SM_ORDER(b->item, a->item);
}

void sm_ranges_sort(sm_ranges *ranges)
{
    size_t sorted = 1;
    while (sorted < ranges->count && compare(&ranges->at[sorted - 1], &ranges->at[sorted]) <= 0)
        sorted++;
    if (sorted < ranges->count)
        qsort(ranges->at, ranges->count, sizeof *ranges->at, compare);
    uint64_t reach = 0;
    for (size_t i = 0; i < ranges->count; i++)
        ranges->at[i].reach = reach = ranges->at[i].end > reach ? ranges->at[i].end : reach;
}

const sm_range *sm_ranges_find(const sm_ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? sm_ranges_find_next(ranges, address, ranges->at + low) : NULL;
}

const sm_range *sm_ranges_find_next(const sm_ranges *ranges, uint64_t address, const sm_range *found)
{
    for (size_t i = (size_t)(found - ranges->at); i-- && ranges->at[i].reach > address;) {
        if (ranges->at[i].end > address)
            return &ranges->at[i];
    }
    return NULL;
}
