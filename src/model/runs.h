/* Changing what counts as a run. */
#ifndef SM_MODEL_RUNS_H
#define SM_MODEL_RUNS_H

#include "model/profile.h"

/* Makes a profile without events a single run. Several sources stay listed, with no runs of their own, before
 * a new one that stands for their sum. */
sm_status sm_profile_join_runs(sm_profile *profile);

/* For sums whose rows were added in any order. It takes a pass for each run. */
sm_status sm_profile_sort_runs(sm_profile *profile);

#endif
