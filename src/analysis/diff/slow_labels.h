/* The label values that predict which runs of a page are slow. */
#ifndef SM_ANALYSIS_DIFF_SLOW_LABELS_H
#define SM_ANALYSIS_DIFF_SLOW_LABELS_H

#include "model/run_groups.h"

enum { SM_MAX_SLOW_LABELS = 5 };

/* Shares are from 0 to 1. */
typedef struct sm_slow_label {
    sm_slice key, value;
    double slow_share, other_share; /* of the slow runs and of the others: those that have it */
    double explains; /* of the slow runs: those that would not be, if the label made no difference */
} sm_slow_label;

/* Likeliest first. A zeroed list is empty. It owns its texts. */
typedef struct sm_slow_labels {
    sm_slow_label at[SM_MAX_SLOW_LABELS];
    size_t count;
    sm_arena texts;
} sm_slow_labels;

/* `is_slow` is by run. Where no label makes a difference within a page, fewer than 1 in 100 data sets get
 * one. */
sm_status sm_slow_labels_find(sm_slow_labels *labels, const sm_profile *profile, const sm_run_groups *pages,
                              const bool *is_slow);
void sm_slow_labels_fini(sm_slow_labels *labels);

#endif
