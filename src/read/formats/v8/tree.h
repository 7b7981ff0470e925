/* V8's call tree. Nodes, links and mentions of ids may come in any order; stacks are worked out last. */
#ifndef SM_READ_FORMATS_V8_TREE_H
#define SM_READ_FORMATS_V8_TREE_H

#include "read/sink.h"

#define SM_V8_NO_NODE UINT32_MAX

typedef struct sm_v8_node {
    int64_t id;
    uint64_t place;    /* of its definition, or until then of its first mention */
    int64_t weight;    /* hitCount or selfSize */
    uint32_t parent;   /* a row, or SM_V8_NO_NODE */
    sm_frame_id frame; /* none: it has its parent's stack */
    sm_stack_id stack; /* once resolved */
    bool is_idle;
    bool is_defined;
    uint8_t progress; /* of resolving */
} sm_v8_node;

/* A zeroed tree is empty. */
typedef struct sm_v8_tree {
    SM_VEC(sm_v8_node) nodes;
    sm_u32_vec row_by_id;        /* plus one, for ids that are small beside the number of nodes */
    SM_DICT(int64_t) sparse_ids; /* the others */
    sm_u32_vec sparse_rows;
    bool may_have_gaps; /* a node that is never defined is damage, and not an error */
} sm_v8_tree;

void sm_v8_tree_fini(sm_v8_tree *tree);

/* Adds a node that no id leads to. */
sm_status sm_v8_tree_add(sm_v8_tree *tree, sm_v8_node node, uint32_t *row);

/* For sm_v8_tree_row(). */
sm_status sm_v8_tree_mention(sm_v8_tree *tree, int64_t id, uint64_t place, uint32_t *row);

/* Hot. The row of the node with this id, which may be defined later. */
static inline sm_status sm_v8_tree_row(sm_v8_tree *tree, int64_t id, uint64_t place, uint32_t *row)
{
    if (SM_UNLIKELY((uint64_t)id >= tree->row_by_id.count || !tree->row_by_id.at[id]))
        return sm_v8_tree_mention(tree, id, place, row);
    *row = tree->row_by_id.at[id] - 1;
    return SM_OK;
}

/* Both may repeat what is known, and fail if they contradict it. */
sm_status sm_v8_tree_define(sm_v8_tree *tree, sm_sink *sink, uint32_t row, sm_frame_id frame, int64_t weight,
                            uint64_t place);
sm_status sm_v8_tree_link(sm_v8_tree *tree, sm_sink *sink, uint32_t parent, uint32_t child, uint64_t place);

/* Gives every node its stack, without V8's "(root)". */
sm_status sm_v8_tree_resolve(sm_v8_tree *tree, sm_sink *sink);

/* Adds the weights of a resolved tree to a metric, as samples without a time. */
sm_status sm_v8_tree_report(const sm_v8_tree *tree, sm_sink *sink, sm_metric_id metric);

#endif
