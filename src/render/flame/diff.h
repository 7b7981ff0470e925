/* Two call trees as one differential flame graph.
 *
 * A box is as wide as its larger side, or as all its children need, so code that is gone keeps its place.
 * Its colour follows the change in its total, so a parent that grew looks grown. */
#ifndef SM_RENDER_FLAME_DIFF_H
#define SM_RENDER_FLAME_DIFF_H

#include "render/flame/flame.h"

typedef struct sm_flame_side {
    const sm_tree *tree; /* the sum of the side's runs */
    uint32_t runs;       /* at least 1; the picture shows their mean */
} sm_flame_side;

typedef struct sm_flame_diff {
    sm_flame_side before, after; /* in the same unit */
    bool normalize;              /* scale the earlier side to the later side's total */
} sm_flame_diff;

sm_flame_options sm_flame_diff_defaults(void);

/* Ignores the options' palette, count name, factor and total. Fails if every value is 0. */
sm_status sm_flame_diff_write(const sm_flame_diff *diff, const sm_flame_options *options, sm_output *output,
                              sm_error *error);

#endif
