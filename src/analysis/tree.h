/* The call tree by function name, for one metric: what `tree`, `fold` and `flame` show. */
#ifndef SM_ANALYSIS_TREE_H
#define SM_ANALYSIS_TREE_H

#include "model/metric.h"

typedef struct sm_tree_options {
    bool invert;        /* start from the leaves: a node's children are its callers */
    bool folded_names;  /* spell ';' as ':' and a newline as a space; names that become equal merge */
    uint32_t max_depth; /* deeper nodes count only in their ancestor's total; 0 is no limit */
    uint32_t first_run, last_run; /* only these runs, if they were kept apart; 0 is all */
    sm_error
        *error; /* if set, an inverted tree that grows out of all proportion is refused, and this says so */
} sm_tree_options;

typedef struct sm_tree_node {
    uint32_t parent;
    uint32_t name; /* a row of `names` */
} sm_tree_node;

/* Node 0 is the root, which has no name; its self cost is that of samples without a stack.
 * A parent precedes its children. Node numbers depend on the order of the input; `children` does not. */
typedef struct sm_tree {
    sm_pool names;
    struct {
        sm_tree_node *at;
        uint32_t count;
        size_t capacity;
    } nodes;
    sm_i64_vec self, total, calls; /* by node */
    uint32_t *first_child;         /* by node, and one more: where its children start in `children` */
    uint32_t *children;            /* each node's, in bytewise order of their names */
    sm_measure measure;
    int64_t calls_divisor; /* 0 if the profile does not count calls */
} sm_tree;

/* Borrows from the profile. Call sm_tree_fini() whether or not this succeeds. */
sm_status sm_tree_build(sm_tree *tree, const sm_profile *profile, sm_metric_id metric,
                        const sm_tree_options *options);
void sm_tree_fini(sm_tree *tree);

static inline sm_slice sm_tree_name(const sm_tree *tree, uint32_t node)
{
    return tree->names.at[tree->nodes.at[node].name];
}

static inline uint32_t sm_tree_child_count(const sm_tree *tree, uint32_t node)
{
    return tree->first_child[node + 1] - tree->first_child[node];
}

static inline const uint32_t *sm_tree_children(const sm_tree *tree, uint32_t node)
{
    return tree->children + tree->first_child[node];
}

#endif
