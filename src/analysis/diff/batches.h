/* Reducing any number of runs to each side's mean and a few batches.
 *
 * A batch is the mean of every k-th run of a side. The spread of the batches measures the noise of the side's
 * mean (the method of batch means), so all that follows costs the same for ten runs as for a million.
 *
 * Like is compared with like (direct standardisation): in each mean and each batch, a page counts for its
 * share of the later side's runs. Pages that only one side has are left out, unless no page is on both. */
#ifndef SM_ANALYSIS_DIFF_BATCHES_H
#define SM_ANALYSIS_DIFF_BATCHES_H

#include "analysis/diff/comparison.h"
#include "base/warnings.h"
#include "model/metric.h"
#include "model/run_groups.h"

enum { SM_MAX_BATCHES = 12 }; /* of a side */

#define SM_TOO_LARGE_TO_COMPARE "the values are too large to compare exactly"

/* Takes a profile whose runs are kept apart and have their sides, of which none is empty, and replaces those
 * runs. The sums lose their labels, and the sources still count the runs that were read. `metric` is the one
 * for which the batches should be best. SM_ERR_LIMIT has no message. */
sm_status sm_batches_make(sm_profile *profile, const sm_run_groups *pages, sm_metric_id metric,
                          sm_comparison *comparison, sm_warnings *warnings);

#endif
