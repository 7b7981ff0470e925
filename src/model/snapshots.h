/* Each file of a PHP process tells all the memory that it holds, so such figures do not add up: the latest
 * says what is live, and the highest is the peak. */
#ifndef SM_MODEL_SNAPSHOTS_H
#define SM_MODEL_SNAPSHOTS_H

#include "model/profile.h"

/* For the parts of one run, which are the profile's runs and sources, in order: takes those figures out of
 * all but the part that counts. */
sm_status sm_profile_join_snapshots(sm_profile *profile);

/* Marks each run of whose heap a later run has a snapshot. The caller frees `*is_outdated`, which is by run.
 */
sm_status sm_profile_find_outdated_runs(const sm_profile *profile, bool **is_outdated);

#endif
