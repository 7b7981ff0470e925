/* A kind is what profiles must share for their values to add up as they are: format, period, metrics and
 * divisor. It is held as a description: a profile with those, one source, and no values. */
#ifndef SM_MODEL_KIND_H
#define SM_MODEL_KIND_H

#include "model/profile.h"

/* Both take any profile of the kind. The id is stored, and so frozen. */
sm_status sm_kind_id(const sm_profile *profile, uint64_t *id);
/* On failure `*description` is NULL. */
sm_status sm_kind_describe(const sm_profile *profile, sm_profile **description);

/* For a profile that was merged from several kinds, and keeps its runs apart. `kind_of` is by run from 0, and
 * receives the number of its source's kind, also from 0. */
sm_status sm_kinds_number_runs(const sm_profile *profile, uint32_t *kind_of, uint32_t *count);
/* A copy with only the runs and metrics of one of those. The caller frees it, whatever the status. */
sm_status sm_kinds_extract(const sm_profile *profile, const uint32_t *kind_of, uint32_t kind,
                           sm_profile **part);

#endif
