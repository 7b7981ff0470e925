/* `perf record`, attached to some processes and writing to a pipe. */
#ifndef SM_RECORD_PERF_H
#define SM_RECORD_PERF_H

#include "sampling/procfs.h"

typedef struct sm_perf_settings {
    uint32_t hz, stack_bytes;
    bool counts_cycles; /* otherwise it uses cpu-clock */
    bool is_plain;      /* leaves out what an older kernel, or a limit on locked memory, may refuse */
} sm_perf_settings;

typedef struct sm_perf_recorder {
    pid_t pid;
    int data;              /* to read the recording from; the caller closes it */
    int control, messages; /* our own */
} sm_perf_recorder;

/* Whether the processor has counters for us. Most virtual machines have none. */
bool sm_perf_can_count_cycles(void);

/* Once perf is recording it writes a line to `ready`. If it fails, it closes that. */
sm_status sm_perf_recorder_start(sm_perf_recorder *recorder, const sm_perf_settings *settings,
                                 const sm_pids *targets, int ready, sm_error *error);
/* Has perf write out what it has, and waits for it. `reason` gets one line on why it may have failed, and the
 * result says whether that is for lack of permission. */
bool sm_perf_recorder_stop(sm_perf_recorder *recorder, sm_error *reason);

#endif
