/* A sampler's samples, and the profile that they become. Labels are known only at the end, so until then a
 * sample is a few numbers in a list. */
#ifndef SM_SAMPLING_RECORDING_H
#define SM_SAMPLING_RECORDING_H

#include <sys/types.h>

#include "model/profile.h"

typedef struct sm_recorded_sample {
    int64_t ts_ns;       /* from the recording's start */
    int64_t amount;      /* periods, or bytes */
    int64_t cpu_periods; /* of those periods */
    sm_stack_id stack;   /* SM_STACK_ROOT is shown as `[php]` */
    uint32_t thread;     /* a position in `threads` */
} sm_recorded_sample;

typedef SM_VEC(sm_recorded_sample) sm_recorded_samples;

typedef struct sm_recorded_thread {
    pid_t pid, tid;
} sm_recorded_thread;

/* Zero it, and fill in the fields above `ticks`. Everything in it is its own. */
typedef struct sm_recording {
    sm_profile *profile; /* in which the samples' stacks are */
    SM_VEC(sm_recorded_thread) threads;
    int64_t period_ns;
    int64_t start_ns; /* since 1970 */
    bool prefers_cpu; /* `cpu` is the default metric, and not `wall` */
    bool has_allocations;

    sm_recorded_samples ticks, allocations; /* each in order of time */
} sm_recording;

void sm_recording_fini(sm_recording *recording);

/* Adds a sample at whose time the last of its periods ended. If the sampler was late and there are several,
 * they are spread back over the time that they cover. */
sm_status sm_recording_add_ticks(sm_recording *recording, sm_recorded_sample sample);

/* Roughly the memory held by a profile's dictionaries, and by all of a recording. Cheap enough for each
 * sample.
 */
size_t sm_profile_dictionary_bytes(const sm_profile *profile);
size_t sm_recording_size_bytes(const sm_recording *recording);

/* Makes the profile one run of all the samples so far, with the metrics `wall`, `cpu` and `samples`, and
 * their events. It can be called again after more samples. `name` is the source's path. */
sm_status sm_recording_fill_profile(sm_recording *recording, const char *name, const char *producer,
                                    int64_t duration_ns, sm_labels_id labels);

#endif
