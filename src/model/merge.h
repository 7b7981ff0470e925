/* Adding one profile to another. */
#ifndef SM_MODEL_MERGE_H
#define SM_MODEL_MERGE_H

#include "model/function_matching.h"
#include "model/import.h"

/* Adds `weight` times all of importer->from to importer->to, whose `matcher` these are.
 *
 * Metrics match by name, or else by role, where their units convert; the finest unit wins. Functions
 * match as matcher.h says. The importer can be kept for the next merge if `from` is only cleared. */
sm_status sm_profile_merge(sm_importer *importer, sm_function_matcher *matcher, int64_t weight,
                           sm_error *error);

#endif
