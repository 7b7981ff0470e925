/* Follows one process's allocations and frees, and makes the heap's metrics and event rows from them.
 *
 *     SM_TRY(sm_heap_declare(sink, &spec, &type));
 *     sm_heap_tracker tracker = {sink, &type};
 *     SM_TRY(sm_heap_tracker_add_site(&tracker, &origin));     for each stack and thread
 *     SM_TRY(sm_heap_tracker_play(&tracker, events, count));   in order of time
 *     SM_TRY(sm_heap_tracker_finish(&tracker));
 *
 * Everything counts as leaked until it is freed. An allocation is temporary if the next thing that malloc and
 * its kin do is to free it. Unless rows are kept, memory does not grow with the number of events. */
#ifndef SM_READ_COMMON_HEAP_TRACKER_H
#define SM_READ_COMMON_HEAP_TRACKER_H

#include "read/sink_events.h"

typedef enum sm_heap_metric {
    SM_ALLOC_SPACE,
    SM_ALLOC_OBJECTS,
    SM_INUSE_SPACE,
    SM_INUSE_OBJECTS,
    SM_TEMPORARY_OBJECTS,
    SM_PEAK_SPACE, /* held when the total was first at its highest; only for classes */
    SM_HEAP_METRICS
} sm_heap_metric;

typedef struct sm_heap_spec {
    const char *names[SM_HEAP_METRICS]; /* NULL for a metric that the format does not offer */
    /* Otherwise its blocks come in classes. With addresses there may be several processes, so the peak is
     * left to a replay of the rows. */
    bool has_addresses;
} sm_heap_spec;

typedef struct sm_heap_type {
    sm_metric_id metrics[SM_HEAP_METRICS];
    uint32_t table; /* SM_NO_TABLE if no rows are wanted */
} sm_heap_type;

/* Beside the table's usual columns there is "temporary", and with a peak sm_heap_at_peak. */
sm_status sm_heap_declare(sm_sink *sink, const sm_heap_spec *spec, sm_heap_type *type);

/* Says when the current run had its peak, for a question that reads no rows. */
#define SM_PROPERTY_PEAK_TS "peak_ts"
sm_status sm_heap_note_peak_time(sm_sink *sink, int64_t ts);

/* The events that have one stack and one thread. */
typedef struct sm_heap_site {
    int64_t sums[SM_HEAP_METRICS];
    int64_t peak_bytes; /* of the peak for which the sums have its share */
    sm_event origin;
} sm_heap_site;

/* An allocation, and how much of it is still held. */
typedef struct sm_heap_block {
    uint64_t address;
    int64_t size;
    uint32_t site, row;
} sm_heap_block;

/* What is left of a mapping may be in several pieces. */
typedef struct sm_heap_range {
    uint64_t start, end;
    size_t mapping;
} sm_heap_range;

/* Blocks that a file does not tell apart. A free is taken to be of the newest. */
typedef struct sm_heap_class {
    int64_t size;
    uint64_t held;
    uint32_t site, newest_row;
} sm_heap_class;

/* Set the first two, and zero the rest. */
typedef struct sm_heap_tracker {
    sm_sink *sink;
    const sm_heap_type *type;
    int64_t peak_bytes, peak_ts; /* so far, of classes */
    SM_VEC(sm_heap_site) sites;

    /* The rest is the tracker's own. */
    sm_events *table; /* NULL unless rows are kept */
    uint64_t event_count;
    int64_t held_bytes;
    uint64_t newest;     /* the address, or the class plus one, that was just allocated; 0 after a free */
    sm_heap_block *live; /* open addressing; an address of 0 is free */
    size_t live_count, live_mask;
    SM_VEC(sm_heap_block) mappings;
    SM_VEC(sm_heap_range) ranges; /* from the highest down, since that is how the kernel hands them out */
    SM_VEC(sm_heap_class) classes;
    sm_u32_vec older_rows; /* by event: the block of its class that was the newest before it */
} sm_heap_tracker;

/* Sites are numbered from 0. The time of `origin` is ignored. */
static inline sm_status sm_heap_tracker_add_site(sm_heap_tracker *tracker, const sm_event *origin)
{
    return SM_VEC_PUSH(&tracker->sites, (sm_heap_site){.origin = *origin});
}

typedef struct sm_heap_event {
    int64_t ts;
    uint64_t address;     /* 0 if an allocation failed */
    uint64_t old_address; /* of a realloc */
    int64_t size;         /* not negative */
    uint32_t kind;        /* SM_HEAP_MALLOC, or one of those after it */
    uint32_t site;
} sm_heap_event;

/* Freeing an unknown address does nothing: it was allocated before tracing began, or by the parent. */
sm_status sm_heap_tracker_play(sm_heap_tracker *tracker, const sm_heap_event *events, size_t count);

/* Classes are numbered from 0. The size must not be negative. */
static inline sm_status sm_heap_tracker_add_class(sm_heap_tracker *tracker, int64_t size, uint32_t site)
{
    return SM_VEC_PUSH(&tracker->classes, (sm_heap_class){size, .site = site});
}

/* A step is twice a class, plus 1 for a free. The first is at `ts`, and the others follow 1 ns apart. It
 * stops before a step whose class is unknown or has nothing to free, and `*played` says how far it came. */
sm_status sm_heap_tracker_play_classes(sm_heap_tracker *tracker, const uint32_t *steps, size_t count,
                                       int64_t ts, size_t *played);

/* Hands the sums to the sink. Until then, a tracker without rows has left no mark. */
sm_status sm_heap_tracker_finish(sm_heap_tracker *tracker);

/* Leaves it ready for a new start. */
void sm_heap_tracker_fini(sm_heap_tracker *tracker);

#endif
