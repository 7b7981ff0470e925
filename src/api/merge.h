/* Adding up callers' profiles, for merging and for comparing. */
#ifndef SM_API_MERGE_H
#define SM_API_MERGE_H

#include "api/boundary.h"

/* `keep` is as in stackmill_merge_options. The caller frees `*sum`, whether or not this succeeds. */
sm_status sm_api_add_up(const stackmill_profile *const *profiles, size_t count, uint64_t keep,
                        sm_profile **sum, sm_error *error);

#endif
