/* Recognising a function across the deploys that a stored sum spans.
 *
 * A sum no longer says which profile had which function, so each profile is stored with the names that
 * several of its functions share. Any other name means one function, whatever its path and line. */
#ifndef SM_STORE_FUNCTION_MATCHING_H
#define SM_STORE_FUNCTION_MATCHING_H

#include "model/profile.h"

/* Appends, in ascending order, the hash of each name that several functions with values share. */
sm_status sm_store_shared_names(const sm_profile *profile, sm_u64_vec *namesakes);

/* Makes the functions of every other name one. That with the greatest path, likely the newest, stands for
 * them. */
sm_status sm_store_match_functions(sm_profile *profile, const sm_u64_vec *namesakes);

#endif
