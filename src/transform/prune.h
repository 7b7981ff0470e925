/* XHProf's two ways to make a profile small, for stacks and for edge data. The whole keeps its size: the cost
 * of what is removed goes to its caller. A function named __pruned__() stands in for removed callers. */
#ifndef SM_TRANSFORM_PRUNE_H
#define SM_TRANSFORM_PRUNE_H

#include "model/metric.h"

typedef enum sm_pruning {
    SM_KEEP_FUNCTIONS, /* only the chosen ones stay */
    SM_KEEP_CALLS      /* only the calls to and from them, and from nobody */
} sm_pruning;

/* `is_chosen` is by function, and is asked about identities. */
sm_status sm_profile_prune(sm_profile *profile, sm_metric_id metric, sm_pruning pruning,
                           const bool *is_chosen);

#endif
