/* The cycles of a call graph: its strongly connected components. */
#ifndef SM_BASE_CYCLES_H
#define SM_BASE_CYCLES_H

#include "base/vec.h"

/* Both are rows of the groups. A caller of 0 means that the callee is outermost. */
typedef struct sm_edge {
    uint32_t caller, callee;
} sm_edge;

/* Stores for each node a member of its cycle, the same for all members; a node in no cycle gets itself. */
sm_status sm_cycles_find(const sm_edge *edges, uint32_t edge_count, uint32_t node_count, uint32_t *cycle);

#endif
