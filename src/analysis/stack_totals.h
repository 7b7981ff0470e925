/* Cost by stack, from which both the call graph and the call tree are made. */
#ifndef SM_ANALYSIS_STACK_TOTALS_H
#define SM_ANALYSIS_STACK_TOTALS_H

#include "model/metric.h"

/* By stack: its self cost, or with `with_callees` also that of all stacks below it. The caller frees the
 * array, which is NULL when memory is out. */
int64_t *sm_stacks_sum(const sm_profile *profile, sm_metric_id metric, sm_run_range runs, bool with_callees);

/* Turns self costs into totals, in place. */
void sm_stacks_accumulate(const sm_profile *profile, int64_t *costs);

#endif
