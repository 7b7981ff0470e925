/* What a sampler gathers. Labels are known only at the end, so until then a sample is a few numbers in a
 * list.
 */
#ifndef SM_SAMPLING_RECORDING_H
#define SM_SAMPLING_RECORDING_H

#include <sys/types.h>

#include "model/profile.h"
#include "sampling/span_names.h"

typedef struct sm_recorded_sample {
    int64_t ts_ns;       /* from the recording's start */
    int64_t amount;      /* periods */
    int64_t cpu_periods; /* of those periods */
    sm_stack_id stack;   /* SM_STACK_ROOT is shown as `[php]` */
    uint32_t thread;     /* a position in `threads` */
    int64_t extra_ns;    /* its wall time, less its periods: time that was measured is no sample's */
    int64_t calls;
    int64_t memory_bytes; /* in use; 0 if unknown */
} sm_recorded_sample;

typedef struct sm_recorded_span {
    int64_t ts_ns, duration_ns;
    int64_t wall_ns; /* what nothing else counts of that */
    sm_stack_id stack;
    sm_span_kind kind;
} sm_recorded_span;

/* A sampled allocation. One at 0 is from before the recording. */
typedef struct sm_recorded_block {
    int64_t ts_ns, freed_ts_ns; /* the second may be SM_NULL */
    int64_t bytes;
    sm_stack_id stack;
} sm_recorded_block;

typedef SM_VEC(sm_recorded_sample) sm_recorded_samples;
typedef SM_VEC(sm_recorded_span) sm_recorded_spans;
typedef SM_VEC(sm_recorded_block) sm_recorded_blocks;

typedef struct sm_recorded_thread {
    pid_t pid, tid;
} sm_recorded_thread;

/* Zero it, and fill in the fields above `ticks`. Everything in it is its own. */
typedef struct sm_recording {
    sm_profile *profile; /* in which the samples' stacks are */
    SM_VEC(sm_recorded_thread) threads;
    int64_t period_ns;
    int64_t start_ns;    /* since 1970 */
    bool prefers_cpu;    /* `cpu` is the default metric, and not `wall` */
    bool is_from_inside; /* the process itself made it, so it knows of spans and memory */
    bool has_allocations;

    sm_recorded_samples ticks;  /* in order of time */
    sm_recorded_samples pieces; /* without periods: the time and calls of spans that no row of theirs has */
    sm_recorded_spans spans;
    sm_recorded_sample peak;   /* of the memory in use */
    sm_recorded_blocks blocks; /* in order of time */
    int64_t unlisted_bytes;    /* allocated besides */
} sm_recording;

/* Forgets all from `ticks` on. */
void sm_recording_clear(sm_recording *recording);
void sm_recording_fini(sm_recording *recording);

/* Adds a sample at whose time the last of its periods ended. If the sampler was late and there are several,
 * they are spread back over the time that they cover. */
sm_status sm_recording_add_ticks(sm_recording *recording, sm_recorded_sample sample);

/* Roughly the memory held by a profile's dictionaries, and by a recording's lists. Cheap enough for each
 * sample.
 */
size_t sm_profile_dictionary_bytes(const sm_profile *profile);
size_t sm_recording_size_bytes(const sm_recording *recording);

#endif
