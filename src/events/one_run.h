/* Several recordings as one run on one timeline: the parts of a request, or the processes of a command. */
#ifndef SM_EVENTS_ONE_RUN_H
#define SM_EVENTS_ONE_RUN_H

#include "model/profile.h"

/* Replaces the sources, of which there is at least one, by a single one with a single run. It lasts from the
 * first start to the last end, and is otherwise like the last source, whose properties it has. Samples keep
 * their labels. */
sm_status sm_profile_make_one_run(sm_profile *profile);

#endif
