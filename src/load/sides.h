/* Setting up a comparison, once each run has its side: what is compared, and with what. */
#ifndef SM_LOAD_SIDES_H
#define SM_LOAD_SIDES_H

#include "analysis/diff/by_label.h"

/* Puts the runs of the sources whose `input` is below `later_input` on the earlier side. */
sm_status sm_sides_by_input(sm_profile *profile, uint32_t later_input);

/* If every input has two counts on a line, makes those the two runs of the default metric, one on each side.
 * SM_ERR_LIMIT has no message. */
sm_status sm_sides_from_two_counts(sm_profile *profile, bool *has_two_counts);

/* Makes sure that both sides have the metric, and may change it to one that compares better. If they measure
 * different things and shares are compared, the earlier side's values move into the later's metric. */
sm_status sm_sides_agree(sm_profile *profile, sm_comparison *comparison, sm_metric_id *metric,
                         sm_warnings *warnings, sm_error *error);

/* The last step of loading. Matches the sides' names, and reduces their runs to means and batches; it may
 * replace the profile. Unless `label` is empty, it first compares the runs by that. */
sm_status sm_sides_reduce(sm_profile **profile, sm_comparison *comparison, sm_metric_id metric,
                          sm_slice label, sm_label_changes *changes, sm_warnings *warnings, sm_error *error);

#endif
