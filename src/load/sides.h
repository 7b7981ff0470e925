/* Setting up a comparison: which runs are on each side, and what is compared. */
#ifndef SM_LOAD_SIDES_H
#define SM_LOAD_SIDES_H

#include "analysis/diff/diff.h"
#include "base/warnings.h"

/* The sources whose `input` is below `later_input` are the earlier side. */
void sm_sides_find(const sm_profile *profile, uint32_t later_input, sm_run_range *sides);

/* Makes sure that both sides have the metric, and may change it to one that compares better. If they measure
 * different things and shares are compared, the earlier side's values move into the later's metric. */
sm_status sm_sides_agree(sm_profile *profile, uint32_t later_input, sm_diff_options *diff,
                         sm_metric_id *metric, sm_warnings *warnings, sm_error *error);

#endif
