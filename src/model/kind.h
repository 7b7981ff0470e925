/* A kind is what profiles must share for their values to add up as they are: format, period, metrics and
 * divisor. It is held as a description: a profile with those, one source, and no values. */
#ifndef SM_MODEL_KIND_H
#define SM_MODEL_KIND_H

#include "model/profile.h"

/* Both take any profile of the kind. The id is stored, and so frozen. */
sm_status sm_kind_id(const sm_profile *profile, uint64_t *id);
/* On failure `*description` is NULL. */
sm_status sm_kind_describe(const sm_profile *profile, sm_profile **description);

#endif
