/* Placing a call tree's nodes as boxes, and choosing which to leave out. */
#ifndef SM_RENDER_FLAME_LAYOUT_H
#define SM_RENDER_FLAME_LAYOUT_H

#include "analysis/tree.h"
#include "render/flame/svg.h"

/* The key of a box that stands for all the children of its parent that are left out. */
#define SM_FLAME_LEFT_OUT UINT32_MAX

typedef struct sm_flame_limits {
    int64_t min_width;  /* at least 1 */
    uint32_t max_depth; /* 0 is no limit */
    size_t max_bytes; /* min_width is doubled until the boxes would take about this much SVG; 0 is no limit */
} sm_flame_limits;

typedef struct sm_flame_layout {
    SM_VEC(sm_flame_box) boxes; /* a box's key is its node; colours are left to the caller */
    int64_t min_width;          /* as it was applied */
    bool has_narrow, has_deep;  /* why frames are left out */
    bool has_long_names;
} sm_flame_layout;

/* Splits the tree as far as it is drawn, from the node `root`, whose box has depth 0. Children go in order of
 * name. Borrows the names. Call sm_flame_layout_fini() whether or not this succeeds. */
sm_status sm_flame_layout_build(sm_flame_layout *layout, sm_tree *tree, uint32_t root,
                                const sm_flame_limits *limits, sm_error *error);
void sm_flame_layout_fini(sm_flame_layout *layout);

#endif
