/* Cutting the visible boxes of a flame graph out of the stacks, without building the whole tree.
 *
 * A box is a list of stacks. It is split by the next name on each, and only wide parts are split again, so
 * the work follows what is on the screen. An inverted tree can be many times the size of the profile. */
#ifndef SM_VIEWER_BOXES_H
#define SM_VIEWER_BOXES_H

#include "viewer/stack_costs.h"

typedef struct sm_box {
    uint32_t depth, name, child;
    bool hides_match;
    double x, size;
    int64_t self, total, calls, before;
} sm_box;

typedef struct sm_box_query {
    const sm_stack_costs *costs;
    bool invert;
    sm_u32_vec path;
    double least_share;   /* of the zoomed box; narrower ones are left out */
    uint32_t max_depth;   /* below the zoomed box */
    size_t max_count;     /* the cut stops once it has more boxes than this */
    const bool *leads_on; /* optional, by stack: whether a match lies at it or further on */
} sm_box_query;

/* Depth first. The first path.count boxes are the ancestors of the zoomed one, whose x is 0. */
typedef SM_VEC(sm_box) sm_boxes;

/* Reads `invert` and `path`, and finds the costs. The caller frees the path, whatever the status. */
sm_status sm_box_query_read(sm_box_query *query, sm_request *request);

sm_status sm_boxes_cut(sm_boxes *boxes, const sm_box_query *query, sm_error *error);

/* Marks the stacks whose self cost lies within the zoomed box. */
sm_status sm_boxes_mark_zoomed(const sm_box_query *query, bool *stacks, sm_error *error);

#endif
