/* A comparison as a differential flame graph.
 *
 * A box is as wide as its larger side, or as all its children need, so code that is gone keeps its place.
 * Its colour follows the change in its total, so a parent that grew looks grown. */
#ifndef SM_RENDER_FLAME_DIFF_H
#define SM_RENDER_FLAME_DIFF_H

#include "render/flame/flame.h"

/* For a query of a comparison. It shows the means of each side's runs, and fails if every value is 0. */
sm_status sm_flame_diff_write(sm_query *query, bool invert, sm_output *output);

#endif
