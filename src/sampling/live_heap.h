/* Sampled allocations, each until it is freed, and for a while after.
 *
 * A sample stands for many bytes that were allocated at about its time, and is taken to share their fate.
 * Only the thread that allocates changes this; another may read it under a lock that those changes take. */
#ifndef SM_SAMPLING_LIVE_HEAP_H
#define SM_SAMPLING_LIVE_HEAP_H

#include "sampling/memory.h"
#include "sampling/recording.h"

typedef struct sm_heap_sample {
    sm_address block;           /* 0 once it is no longer followed. A block that grows can have several */
    uint64_t born_ns, freed_ns; /* on the monotonic clock, and all different; the second may be 0 */
    int64_t bytes;
    sm_stack_id stack;
    uint32_t next; /* in its bucket: a position plus one */
} sm_heap_sample;

enum { SM_HEAP_FILTER_SLOTS = 8192 };

/* Zero it, and set `max_bytes`. */
typedef struct sm_live_heap {
    uint8_t filter[SM_HEAP_FILTER_SLOTS]; /* how many followed samples have this slot; it sticks at 255 */
    uint32_t *buckets;                    /* by the hash of a block: a position plus one */
    size_t mask;
    size_t max_bytes;               /* for samples that have been freed */
    uint64_t keep_since_ns;         /* what was freed by then can be forgotten */
    uint64_t last_ns;               /* of the last change */
    int64_t forgotten_bytes;        /* allocated since `keep_since_ns`, and dropped for want of room */
    sm_profile *profile;            /* that the stacks are in */
    SM_VEC(sm_heap_sample) samples; /* in order of birth */
    size_t tidy_at;                 /* the count at which to drop some */
} sm_live_heap;

sm_status sm_live_heap_init(sm_live_heap *heap);
void sm_live_heap_fini(sm_live_heap *heap);

static inline size_t sm_live_heap_slot(sm_address block)
{
    return (uint32_t)block * 0x1e3779b1U / (UINT32_MAX / SM_HEAP_FILTER_SLOTS + 1);
}

/* Hot: for every free. Neither needs the lock. */
static inline bool sm_live_heap_may_hold(const sm_live_heap *heap, sm_address block)
{
    return heap->filter[sm_live_heap_slot(block)];
}

bool sm_live_heap_holds(const sm_live_heap *heap, sm_address block);

sm_status sm_live_heap_add(sm_live_heap *heap, sm_address block, int64_t bytes, sm_stack_id stack,
                           uint64_t now_ns);

/* What happened to a block. */
typedef struct sm_heap_change {
    sm_address from, to; /* `to` is 0 if it was freed */
    double kept;         /* the share of it that is left */
    uint64_t now_ns;
    uint64_t spared_until_ns; /* samples from until then stay live, though they are no longer followed */
    uint64_t random;
} sm_heap_change;

void sm_live_heap_change(sm_live_heap *heap, sm_heap_change change);

/* Moves the samples to a new profile, without the stacks that none of them has. */
sm_status sm_live_heap_renew_profile(sm_live_heap *heap);

/* Replaces the recording's blocks by those that were live at any time since `keep_since_ns`. */
sm_status sm_live_heap_export(const sm_live_heap *heap, sm_recording *recording, uint64_t recording_began_ns);

#endif
