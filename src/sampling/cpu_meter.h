/* Shares a thread's CPU time among samples that are taken by the wall clock. */
#ifndef SM_SAMPLING_CPU_METER_H
#define SM_SAMPLING_CPU_METER_H

#include "model/profile.h"

typedef enum sm_thread_state {
    SM_THREAD_ASLEEP,
    SM_THREAD_QUEUED,   /* waiting for a core */
    SM_THREAD_RUNNABLE, /* on a core or queued: /proc does not tell these apart */
    SM_THREAD_ON_CORE
} sm_thread_state;

/* From the text of /proc/PID/task/TID/stat. */
sm_thread_state sm_thread_state_parse(sm_slice stat);
/* From the same: the core that it last had, or -1. */
int sm_thread_core_parse(sm_slice stat);

/* Zero it, and set the first three fields when sampling begins. */
typedef struct sm_cpu_meter {
    uint64_t wall_ns, cpu_ns;   /* at the last sample */
    double fraction;            /* of a period, carried to the next sample. Start it at random, from 0 to 1 */
    int64_t owed_ns;            /* CPU time that no sample has been charged with */
    double variance;            /* of `owed_ns`, from chance alone */
    SM_DICT(sm_frame_id) waits; /* the built-ins in which it has been seen asleep */
} sm_cpu_meter;

typedef struct sm_cpu_reading {
    uint64_t wall_ns, cpu_ns; /* the monotonic clock, and the thread's CPU time */
    sm_thread_state state;
    sm_stack_id stack;
} sm_cpu_reading;

/* How many of a sample's `ticks` periods count as CPU time. They are whole, so that a comparison can tell how
 * many samples a cost rests on. */
int64_t sm_cpu_meter_charge(sm_cpu_meter *meter, const sm_profile *profile, sm_cpu_reading now,
                            int64_t ticks);
void sm_cpu_meter_fini(sm_cpu_meter *meter);

#endif
