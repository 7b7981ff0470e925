/* Laying two call trees over each other, so that a stack which both have is one node. */
#ifndef SM_RENDER_FLAME_PAIR_H
#define SM_RENDER_FLAME_PAIR_H

#include "analysis/tree.h"

#define SM_FLAME_ABSENT UINT32_MAX

typedef struct sm_flame_origin {
    uint32_t node[2]; /* in each tree, or SM_FLAME_ABSENT */
} sm_flame_origin;

typedef struct sm_flame_pair {
    sm_tree shape;            /* names, parents and children, but no values */
    sm_flame_origin *origins; /* by node of `shape` */
} sm_flame_pair;

/* Call sm_flame_pair_fini() whether or not this succeeds. */
sm_status sm_flame_pair_build(sm_flame_pair *pair, const sm_tree *first, const sm_tree *second);
void sm_flame_pair_fini(sm_flame_pair *pair);

#endif
