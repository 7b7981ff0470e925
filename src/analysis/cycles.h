/* The cycles of a call graph: its strongly connected components. */
#ifndef SM_ANALYSIS_CYCLES_H
#define SM_ANALYSIS_CYCLES_H

#include "analysis/graph.h"

/* Stores for each node a member of its cycle, the same one for all members; a node in no cycle gets itself.
 */
sm_status sm_cycles_find(const sm_edge *edges, uint32_t edge_count, uint32_t node_count, uint32_t *cycle);

#endif
