/* The samples of one V8 CPU profile. They are kept to the end, since their times come after them all and can
 * go backwards. */
#ifndef SM_READ_FORMATS_V8_SAMPLES_H
#define SM_READ_FORMATS_V8_SAMPLES_H

#include "read/formats/v8/tree.h"
#include "read/sink_events.h"

/* A zeroed profile is empty. */
typedef struct sm_v8_profile {
    sm_v8_tree tree;
    sm_u32_vec samples;  /* rows of the tree */
    sm_i64_vec times_us; /* each from the one before, unless `has_timestamps` */
    bool has_timestamps;
    int64_t start_us, end_us; /* an end of 0 is unknown */
} sm_v8_profile;

extern const sm_damage_kind sm_v8_damage_sample_times;

void sm_v8_profile_fini(sm_v8_profile *profile);

/* Adds the metrics `samples`, `wall` and `cpu`. A sample's wall is the time to the next in time order, or to
 * the end; so is its cpu, unless it is idle. Slices cover the same time, so beside them it is `sampled_wall`.
 * Events get their thread and labels from `thread`, and their times from `origin_us`. */
sm_status sm_v8_profile_report(sm_v8_profile *profile, sm_sink *sink, sm_event thread, int64_t origin_us,
                               bool has_slices);

#endif
