/* Recursion levels as their producers' tools show them. */
#ifndef SM_TRANSFORM_LEVELS_H
#define SM_TRANSFORM_LEVELS_H

#include "model/profile.h"

/* Makes each level a function of its own, named "f@1" or "f'2". */
sm_status sm_profile_split_recursion(sm_profile *profile);

#endif
