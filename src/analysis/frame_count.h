/* Stacks share their callers, so spelling each one out can take the square of the
 * profile's size. This refuses such work before it starts. */
#ifndef SM_ANALYSIS_FRAME_COUNT_H
#define SM_ANALYSIS_FRAME_COUNT_H

#include "model/profile.h"

/* Before writing every stack that has a cost in any metric. */
sm_status sm_frames_check_stacks(const sm_profile *profile, sm_error *error);

#endif
