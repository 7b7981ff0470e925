/* Stacks share their callers, so spelling each one out can take the square of the
 * profile's size. These refuse such work before it starts. */
#ifndef SM_ANALYSIS_FRAME_COUNT_H
#define SM_ANALYSIS_FRAME_COUNT_H

#include "analysis/tree.h"

/* Before writing every stack that has a cost in any metric. */
sm_status sm_frames_check_stacks(const sm_profile *profile, sm_error *error);

/* Before writing the path of every node that has a self cost. */
sm_status sm_frames_check_paths(const sm_tree *tree, sm_error *error);

#endif
