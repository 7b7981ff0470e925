/* Finding the nth lowest of some values without sorting them. */
#ifndef SM_EVENTS_QUICKSELECT_H
#define SM_EVENTS_QUICKSELECT_H

#include <stddef.h>
#include <stdint.h>

/* `place` counts from 0. Overwrites `values`. */
int64_t sm_quickselect(int64_t *values, size_t count, size_t place);

/* The place of a percentile: the lowest value that has that share of them at or below it. */
static inline size_t sm_percentile_place(uint32_t count, uint32_t millionths)
{
    uint64_t place = ((uint64_t)count * millionths + 999999) / 1000000;
    return place ? place - 1 : 0;
}

#endif
