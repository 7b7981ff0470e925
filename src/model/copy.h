/* Copying a whole profile. */
#ifndef SM_MODEL_COPY_H
#define SM_MODEL_COPY_H

#include "model/import.h"

/* The copy has only the dictionary rows that are in use and no rows of sums that are all 0, and each function
 * is replaced by the one that stands for it. Metrics keep their ids. On failure `*copy` is NULL. */
sm_status sm_profile_copy(const sm_profile *profile, bool with_events, sm_profile **copy);

/* The same, through an importer of which `from`, and perhaps `rewrite` and `context`, are set. `wants_stack`,
 * unless NULL, is by stack, and chooses the events. */
sm_status sm_profile_copy_with(sm_importer importer, bool with_events, const bool *wants_stack,
                               sm_profile **copy);

/* One run of that source, with its events, and with all the profile's notes and damage. The profile keeps its
 * runs apart. */
sm_status sm_profile_copy_run(const sm_profile *profile, uint32_t source, uint32_t run, sm_profile **copy);

#endif
