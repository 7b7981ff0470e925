/* Each file of a PHP process tells all the memory that it holds, so such figures do not add up: the latest
 * says what is live, and the highest is the peak. */
#ifndef SM_MODEL_SNAPSHOTS_H
#define SM_MODEL_SNAPSHOTS_H

#include "model/profile.h"

/* For the parts of one run, which are the profile's runs and sources, in order: takes those figures out of
 * all but the part that counts. */
sm_status sm_profile_join_snapshots(sm_profile *profile);

/* Whether several of the runs are jobs of one worker. */
bool sm_profile_has_outdated_snapshots(const sm_profile *profile);
/* Takes what is live out of all but the latest of those. The runs must be kept apart. */
sm_status sm_profile_keep_latest_snapshots(sm_profile *profile);

#endif
