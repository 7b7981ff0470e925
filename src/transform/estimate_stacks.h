/* Estimating stacks from edge data.
 *
 * Edges do not say which caller a function's cost came from. If `a` and `b` both call `f`, and `f` calls `g`,
 * all of g's time may be a's; we assume that each caller has the share that it has of f. Self costs and
 * calls stay exact for every function, and only their paths are estimated. */
#ifndef SM_TRANSFORM_ESTIMATE_STACKS_H
#define SM_TRANSFORM_ESTIMATE_STACKS_H

#include "model/metric.h"

/* Turns costs and edges into samples, and marks the metrics as estimated. Shares go by `metric`, or by
 * another if it has negative values. Does nothing to a profile without edge data. */
sm_status sm_profile_estimate_stacks(sm_profile *profile, sm_metric_id metric);

#endif
