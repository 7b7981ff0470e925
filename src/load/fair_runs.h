/* Means and comparisons are of the runs that were drawn at random; see sm_profile_is_fair_run(). */
#ifndef SM_LOAD_FAIR_RUNS_H
#define SM_LOAD_FAIR_RUNS_H

#include "base/warnings.h"
#include "model/profile.h"

/* Drops the other runs, and warns of them and of those `dropped_before`. But a side that has no fair run with
 * the metric keeps all that it has, and then `*is_biased` is set. */
sm_status sm_fair_runs_keep(sm_profile *profile, sm_metric_id metric, uint64_t dropped_before,
                            bool *is_biased, sm_warnings *warnings);

#endif
