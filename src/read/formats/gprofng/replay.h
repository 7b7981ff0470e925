/* Replaying one process's heap events in time order, to match each release with its allocation. */
#ifndef SM_READ_FORMATS_GPROFNG_REPLAY_H
#define SM_READ_FORMATS_GPROFNG_REPLAY_H

#include "read/formats/gprofng/events.h"

typedef struct sm_gprofng_heap_event {
    sm_gprofng_origin origin;
    uint64_t address, old_address;
    int64_t size; /* not negative */
    uint32_t kind;
    uint32_t site;
} sm_gprofng_heap_event;

/* An allocation, and how much of it is still held. */
typedef struct sm_gprofng_block {
    uint64_t address;
    int64_t size;
    uint32_t site, row;
} sm_gprofng_block;

/* What is left of a mapping may be in several pieces. */
typedef struct sm_gprofng_range {
    uint64_t start, end;
    size_t mapping;
} sm_gprofng_range;

typedef struct sm_gprofng_heap_sums {
    int64_t of[SM_GPROFNG_HEAP_METRICS];
} sm_gprofng_heap_sums;

/* `trace` is set, and the rest is zeroed. */
typedef struct sm_gprofng_replay {
    const sm_gprofng_trace *trace;
    sm_events *table; /* NULL unless rows are kept */
    uint64_t event_count;
    SM_VEC(sm_gprofng_heap_sums) sums; /* by site */

    sm_gprofng_block *live; /* open addressing; an address of 0 is free */
    size_t live_count, live_mask;
    SM_VEC(sm_gprofng_block) mappings;
    SM_VEC(sm_gprofng_range) ranges; /* from the highest down, since that is how the kernel hands them out */
} sm_gprofng_replay;

sm_status sm_gprofng_replay_events(sm_gprofng_replay *replay, const sm_gprofng_heap_event *events,
                                   size_t count);
/* Hands the sums to the sink. Until then, a replay without rows has left no mark. */
sm_status sm_gprofng_replay_finish(sm_gprofng_replay *replay);
/* Makes it ready for a new start. */
void sm_gprofng_replay_fini(sm_gprofng_replay *replay);

#endif
