/* Sampling the PHP threads of other processes, which are never stopped or written to. */
#ifndef SM_RECORD_ATTACH_SAMPLER_H
#define SM_RECORD_ATTACH_SAMPLER_H

#include "record/attach/target.h"
#include "sampling/recording.h"

typedef struct sm_attach_options {
    pid_t pid;
    uint32_t hz;
    bool prefers_cpu;
    int64_t duration_ns;     /* 0: until the target ends */
    bool (*must_stop)(void); /* asked at each tick, and after a signal */
} sm_attach_options;

/* It starts zeroed, and must not move. */
typedef struct sm_attach_sampler {
    sm_attach_options options;
    sm_target target; /* it has the warnings */
    char name[32];    /* "process 12" */
    sm_recording recording;
    int64_t elapsed_ns;
    int64_t ticks_due, ticks_taken; /* one that is taken late also stands for those that were missed */
    bool is_done;

    int64_t start_ns;     /* by the monotonic clock */
    int64_t next_scan_ns; /* from the start */
} sm_attach_sampler;

/* Call sm_attach_sampler_fini() whether or not this succeeds. */
sm_status sm_attach_sampler_open(sm_attach_sampler *sampler, const sm_attach_options *options,
                                 sm_error *error);
void sm_attach_sampler_fini(sm_attach_sampler *sampler);

/* Samples in the calling thread until it is done, or for `span_ns` at most. Idle threads give no samples. */
sm_status sm_attach_sampler_run(sm_attach_sampler *sampler, int64_t span_ns);

/* Makes `recording.profile` one run, of the samples from `since_ns` on. Sampling can go on afterwards. */
sm_status sm_attach_sampler_fill_profile(sm_attach_sampler *sampler, int64_t since_ns);

#endif
