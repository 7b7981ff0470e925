/* Figures by stack: the costs from which both the call graph and the call tree are made, and depths. */
#ifndef SM_ANALYSIS_STACKS_H
#define SM_ANALYSIS_STACKS_H

#include "model/metric.h"

/* By stack: its self cost, or with `with_callees` also that of all stacks below it. The caller frees the
 * array, which is NULL when memory is out. */
int64_t *sm_stacks_sum(const sm_profile *profile, sm_metric_id metric, sm_run_range runs, bool with_callees);

/* Turns self costs into totals, in place. */
void sm_stacks_accumulate(const sm_profile *profile, int64_t *costs);

/* By stack: how many frames it has. The caller frees the array, which is NULL when memory is out. */
uint32_t *sm_stacks_depths(const sm_profile *profile);

/* Stacks share their callers, so spelling each one out can take the square of the profile's size. Call this
 * before writing every stack that has a cost in any metric, to refuse such work before it starts. */
sm_status sm_stacks_check_size(const sm_profile *profile, sm_error *error);

#endif
