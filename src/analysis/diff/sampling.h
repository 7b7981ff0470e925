/* How a metric was measured, which decides what a single run of it can show. */
#ifndef SM_ANALYSIS_DIFF_SAMPLING_H
#define SM_ANALYSIS_DIFF_SAMPLING_H

#include "model/metric.h"

typedef enum sm_method {
    SM_COUNTED, /* calls, bytes, instructions: the same code gives the same figure */
    SM_TIMED,   /* by a clock, so any pause of the machine is in it */
    SM_SAMPLED  /* it varies at least as a count does */
} sm_method;

typedef struct sm_sampling {
    sm_method method;
    double sample_cost; /* what one sample adds to the metric; 0 unless it was sampled */
} sm_sampling;

sm_sampling sm_sampling_find(const sm_profile *profile, sm_metric_id metric, sm_run_range runs);

#endif
