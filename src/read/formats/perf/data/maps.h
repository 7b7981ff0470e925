/* What a process has mapped at one moment. A change makes new maps that share most of the old, so threads can
 * work on a sample while its process goes on. Only the thread that changes maps counts their users. */
#ifndef SM_READ_FORMATS_PERF_DATA_MAPS_H
#define SM_READ_FORMATS_PERF_DATA_MAPS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct sm_perf_mapping {
    uint64_t start, end;
    uint64_t bias;                 /* an address less this is the offset in the file */
    struct sm_perf_module *module; /* NULL for code that has no file */
} sm_perf_mapping;

/* NULL has no mappings. */
typedef struct sm_perf_maps {
    struct sm_perf_maps *older; /* what these hide parts of; it has over twice as many */
    size_t users, count;
    uint64_t batch;       /* the last that took a share */
    sm_perf_mapping at[]; /* in order, and apart */
} sm_perf_maps;

/* Replaces the caller's share of `*maps` by one of maps in which `added` hides whatever it overlaps. */
sm_status sm_perf_maps_add(sm_perf_maps **maps, sm_perf_mapping added);
void sm_perf_maps_release(sm_perf_maps *maps);

/* Hot. NULL if nothing is mapped there. */
static inline const sm_perf_mapping *sm_perf_maps_find(const sm_perf_maps *maps, uint64_t address)
{
    for (; maps; maps = maps->older) {
        const sm_perf_mapping *found = maps->at;
        for (size_t count = maps->count; count > 1; count -= count / 2)
            found += found[count / 2].start <= address ? count / 2 : 0;
        if (address - found->start < found->end - found->start)
            return found;
    }
    return NULL;
}

#endif
