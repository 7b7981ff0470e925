/* Wall time. A thread's time off the CPU goes to the stack that it left the CPU with, and its time on the CPU
 * to the samples that were taken meanwhile. */
#ifndef SM_READ_FORMATS_PERF_DATA_WAITS_H
#define SM_READ_FORMATS_PERF_DATA_WAITS_H

#include "read/formats/perf/data/names.h"
#include "read/formats/perf/metrics.h"

typedef struct sm_perf_thread_time {
    sm_event wait; /* if it is off the CPU: since when, and where */
    bool is_off, is_on, has_ended, wait_has_stack, is_preempted;
    int64_t on_ns;        /* if it is on: since when, or since which sample */
    int64_t unsampled_ns; /* on the CPU, between its last sample and `on_ns` */
    sm_stack_id blocking; /* of the sample that comes just before its switch */
} sm_perf_thread_time;

typedef struct sm_perf_stretch {
    sm_event event;
    int64_t duration_ns;
    sm_perf_state state;
} sm_perf_stretch;

/* Set the first three, and zero the rest. */
typedef struct sm_perf_waits {
    const sm_perf_header *header;
    sm_perf_names *names;
    sm_perf_metrics *metrics;

    sm_id_map by_tid; /* a position, plus one */
    SM_VEC(sm_perf_thread_time) threads;
    SM_VEC(sm_perf_stretch) early; /* those before the first sample, whose metrics are to come first */
    int64_t last_ns;
    bool misses_switches; /* with -F or -c, perf samples only some */
    /* In all; and of that without a stack, and without a known end. */
    __int128_t waited_ns, stackless_ns, estimated_ns;
} sm_perf_waits;

/* Takes the entries in order. For a sample, `stack` is its own, and it sets the time on the CPU that it
 * stands for, or SM_NULL. */
sm_status sm_perf_waits_take(sm_perf_waits *waits, const sm_perf_entry *entry, sm_stack_id stack,
                             int64_t *running_ns);
/* Waits that are still going on count until `end_ns`, or the last entry if that is later. */
sm_status sm_perf_waits_finish(sm_perf_waits *waits, int64_t end_ns);
void sm_perf_waits_fini(sm_perf_waits *waits);

#endif
