/* A comparison for each value of a label, as of each page or host: the mean of the runs that have it. */
#ifndef SM_ANALYSIS_DIFF_BY_LABEL_H
#define SM_ANALYSIS_DIFF_BY_LABEL_H

#include "analysis/diff/diff.h"

typedef struct sm_label_change {
    int64_t runs[SM_SIDES]; /* a side without any has no means */
    double cost[SM_SIDES], calls[SM_SIDES];
    sm_verdict verdict;
} sm_label_change;

/* A zeroed value is empty. */
typedef struct sm_label_changes {
    sm_pool values;               /* the empty one is for samples without the label */
    SM_VEC(sm_label_change) rows; /* by value */
} sm_label_changes;

/* Takes what sm_batches_make() takes, with sums that keep their labels. Within a value, too, like pages are
 * compared with like. */
sm_status sm_label_changes_find(sm_label_changes *changes, const sm_profile *profile,
                                const sm_run_groups *pages, sm_metric_id metric, sm_slice key,
                                const sm_comparison *comparison);
void sm_label_changes_fini(sm_label_changes *changes);

#endif
