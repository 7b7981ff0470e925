/* One run: the samples that will make one file. */
#ifndef SM_PHP_AUTO_RECORDING_H
#define SM_PHP_AUTO_RECORDING_H

#include "../capture.h"
#include "base/buffer.h"
#include "model/run_parts.h"

typedef struct sm_run_sample {
    int64_t ts_ns, amount; /* periods, or bytes */
    sm_stack_id stack;
} sm_run_sample;

typedef SM_VEC(sm_run_sample) sm_old_recording_samples;

typedef struct sm_old_recording_options {
    sm_clock clock;
    int64_t period_ns;
    uint32_t max_depth;
    size_t max_bytes;
    bool has_allocations;
} sm_old_recording_options;

typedef struct sm_old_recording {
    sm_old_recording_options options;
    sm_capture capture; /* the run owns its profile, which is made by the first sample */
    sm_old_recording_samples ticks, allocations;
    char id[SM_RUN_ID_DIGITS + 1];
    pid_t pid;
    int64_t start_ns;  /* since 1970 */
    uint64_t began_ns; /* on the monotonic clock */
} sm_old_recording;

/* Allocates nothing, so a request that ends before its first sample costs next to nothing. */
void sm_old_recording_init(sm_old_recording *recording, const sm_old_recording_options *options);
/* Not from an allocation hook. */
void sm_old_recording_fini(sm_old_recording *recording);

/* Each samples the current stack. A sample is lost if memory is out. */
void sm_old_recording_add_tick(sm_old_recording *recording, sm_tick tick, uint64_t now_ns);
void sm_old_recording_add_allocation(sm_old_recording *recording, int64_t bytes);

bool sm_old_recording_is_full(const sm_old_recording *recording);

/* Appends the .mill file; only sm_old_recording_fini() may follow. `labels` holds strings and integers, by
 * key.
 */
sm_status sm_old_recording_encode(sm_old_recording *recording, HashTable *labels, sm_buffer *file);

#endif
