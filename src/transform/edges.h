/* Edge data from stacks, which loses the paths and no figure. */
#ifndef SM_TRANSFORM_EDGES_H
#define SM_TRANSFORM_EDGES_H

#include "model/metric.h"

/* Turns samples into costs and edges, and adds up labels and runs. A call within n others of its function
 * gets the level "@n"; with `by_name`, namesakes count as one function for that. Samples without a stack
 * go to a function named "[unknown]". */
sm_status sm_profile_to_edges(sm_profile *profile, bool by_name);

#endif
