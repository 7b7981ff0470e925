/* Adding up profiles. Metrics of one quantity add up where their units convert, and the finest unit wins.
 * Functions match as function_matching.h says. */
#ifndef SM_MODEL_MERGE_H
#define SM_MODEL_MERGE_H

#include "model/function_matching.h"
#include "model/import.h"

/* A zeroed merger is empty. */
typedef struct sm_merger {
    sm_profile *sum; /* NULL until the first profile is added */
    sm_function_matcher matcher;
    bool keeps_label_keys; /* see sm_importer */
} sm_merger;

/* Adds `weight` times a profile. For one that will be cleared and used again, keep a zeroed `importer`, which
 * remembers its ids; otherwise pass NULL. */
sm_status sm_merger_add(sm_merger *merger, const sm_profile *profile, int64_t weight, sm_importer *importer,
                        sm_error *error);
/* Passes on the `status` so far. The caller owns `*sum`, which is NULL on failure. */
sm_status sm_merger_finish(sm_merger *merger, sm_status status, sm_profile **sum);

/* All of that for one or more finished profiles, which may each have kept different detail. */
sm_status sm_profiles_add_up(const sm_profile *const *profiles, size_t count, bool keeps_runs,
                             bool keeps_events, sm_profile **sum, sm_error *error);

#endif
