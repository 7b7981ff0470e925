/* XHProf's two ways to make a profile small, for stacks and for edge data. The whole keeps its size: the cost
 * of what is removed goes to its caller. A function named __pruned__() stands in for removed callers. */
#ifndef SM_ANALYSIS_PRUNE_H
#define SM_ANALYSIS_PRUNE_H

#include "model/metric.h"

/* Removes the functions whose total in `metric` is under `percent` of the whole. */
sm_status sm_profile_prune(sm_profile *profile, sm_metric_id metric, sm_decimal percent);

/* Keeps only the calls to and from the named functions and the outermost ones. An unknown name is an error.
 */
sm_status sm_profile_trim(sm_profile *profile, sm_metric_id metric, const char *const *names, size_t count,
                          sm_error *error);

#endif
