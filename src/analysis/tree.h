/* The call tree and its inverse, for one metric: what `tree`, `fold` and every flame graph show.
 *
 * A node is a list of stacks. It is split by the next function on each, and only when someone asks, so the
 * work follows what is shown. That matters most for an inverted tree, which can be many times the size of the
 * profile. */
#ifndef SM_ANALYSIS_TREE_H
#define SM_ANALYSIS_TREE_H

#include "analysis/groups.h"
#include "model/metric.h"

/* What tells siblings apart. Keys are numbered in bytewise order of their names. */
typedef struct sm_tree_keys {
    const sm_groups *functions;
    uint32_t count, *of_frame;
    uint32_t *groups; /* by key: its function, or one of them */
    sm_slice *names;  /* by key */
    sm_arena arena;
} sm_tree_keys;

/* A key is a function, under the name that it is shown by. For folded stacks it is a bare name, with ';'
 * spelt as ':' and a newline as a space. Call sm_tree_keys_fini() whether or not this succeeds. */
sm_status sm_tree_keys_build(sm_tree_keys *keys, const sm_groups *functions, bool folded);
void sm_tree_keys_fini(sm_tree_keys *keys);

/* Both are by stack. */
typedef struct sm_cost_columns {
    int64_t *self;
    const int64_t *total;
} sm_cost_columns;

/* All that trees are made from. Any number can share it. */
typedef struct sm_stack_costs {
    const sm_profile *profile;
    const sm_tree_keys *keys;
    sm_cost_columns cost;
    sm_cost_columns before; /* NULL unless two sides are compared; `cost` is then the later one's */
    /* How wide to draw. A negative cost counts by its magnitude. A compared stack is as wide as its larger
     * side, or as its callees need, in a unit of its own. */
    sm_cost_columns size;
    uint8_t *sides; /* by stack, in a comparison: as in sm_tree_before */
    int64_t *calls; /* NULL if the profile does not count them */
    struct sm_stack_links *links;
    sm_measure measure, calls_measure; /* in a comparison, of the later side's mean */
    double before_divisor;
    bool has_negative;
} sm_stack_costs;

/* Borrows the profile, which has no edge data, and `totals`: what sm_stacks_sum() gives, with callees, for
 * all runs or the later side. `sides` is NULL, or the earlier and the later runs; `normalize` scales the
 * earlier to the size of the later. Call sm_stack_costs_fini() whether or not this succeeds. */
sm_status sm_stack_costs_build(sm_stack_costs *costs, const sm_profile *profile, const sm_tree_keys *keys,
                               sm_metric_id metric, const int64_t *totals, const sm_run_range *sides,
                               bool normalize);
void sm_stack_costs_fini(sm_stack_costs *costs);

/* Inverted, a node's total and calls are those of the top function that came by way of the node's path. */
typedef struct sm_tree_node {
    uint32_t parent, key, depth;
    uint32_t first_child, child_count; /* neighbours in order of key; the first is 0 until it is split */
    uint32_t first_member, member_count;
    int64_t self, total, calls, size;
} sm_tree_node;

typedef struct sm_tree_before {
    int64_t self, total;
    unsigned sides; /* a bit for each side that has any cost here, even one that cancels out */
} sm_tree_before;

/* Node 0 is the root, of depth 0, whose self cost is that of samples without a stack. */
typedef struct sm_tree {
    const sm_stack_costs *costs;
    bool invert;
    SM_VEC(sm_tree_node) nodes;
    SM_VEC(sm_tree_before) before; /* by node, in a comparison */

    SM_VEC(struct sm_tree_member) members, next;
    sm_u32_vec keys;        /* of the node that is being split */
    uint32_t *child_of_key; /* and by key, how many stacks have it, and then its node */
    uint64_t steps;
} sm_tree;

/* Borrows the costs. Call sm_tree_fini() whether or not this succeeds. */
sm_status sm_tree_init(sm_tree *tree, const sm_stack_costs *costs, bool invert);
void sm_tree_fini(sm_tree *tree);

/* Adds a node's children, unless it has them. Nodes may move. An inverted tree that grows out of all
 * proportion is refused. */
sm_status sm_tree_split(sm_tree *tree, uint32_t node, sm_error *error);
/* Splits all that is of at least this size, down to `max_depth` unless that is 0. */
sm_status sm_tree_grow(sm_tree *tree, int64_t min_size, uint32_t max_depth, sm_error *error);

/* By node of a whole tree: the sum of the positive self costs at and below it, for formats that hold no
 * others. The caller frees it; NULL when memory is out. */
int64_t *sm_tree_gains(const sm_tree *tree);

/* For a walk that splits each node once, depth first: forgetting what it has passed keeps the tree small. */
typedef struct sm_tree_mark {
    uint32_t nodes, members;
} sm_tree_mark;

static inline sm_tree_mark sm_tree_mark_end(const sm_tree *tree)
{
    return (sm_tree_mark){(uint32_t)tree->nodes.count, (uint32_t)tree->members.count};
}

static inline void sm_tree_forget(sm_tree *tree, sm_tree_mark mark)
{
    tree->nodes.count = mark.nodes;
    tree->members.count = mark.members;
    tree->steps = 0;
    tree->before.count = tree->before.count ? mark.nodes : 0;
}

/* Marks the stacks whose self cost lies within a node. */
void sm_tree_mark_stacks(const sm_tree *tree, uint32_t node, bool *stacks);
/* For a node that has not been split: whether any stack that ends in its function is marked. */
bool sm_tree_has_marked(const sm_tree *tree, uint32_t node, const bool *stacks);

static inline sm_slice sm_tree_name(const sm_tree *tree, uint32_t node)
{
    return tree->costs->keys->names[tree->nodes.at[node].key];
}

/* A row of the keys' functions. */
static inline uint32_t sm_tree_function(const sm_tree *tree, uint32_t node)
{
    return tree->costs->keys->groups[tree->nodes.at[node].key];
}

#endif
