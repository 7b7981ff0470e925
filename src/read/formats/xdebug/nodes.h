/* The call tree of a trace while it is read, and its way into the profile. Where sums are all that is wanted
 * they are kept here, by node, which spares a look-up for each call (benchmark: fold-trace).
 *
 * A trace never says where a function is defined, only where each call was made from. A function's file
 * is therefore known only once it has called something, and the stacks are interned at the end. Rows of
 * events cannot wait for that, so they get early frames, whose functions have no file. */
#ifndef SM_READ_FORMATS_XDEBUG_NODES_H
#define SM_READ_FORMATS_XDEBUG_NODES_H

#include "read/formats/xdebug/records.h"
#include "read/sink.h"

/* Who is called and, if the options keep lines, from where. */
typedef struct sm_xdebug_site {
    sm_string_id name, file;
    uint32_t line;
} sm_xdebug_site;

typedef struct sm_xdebug_node {
    uint32_t parent, site;
} sm_xdebug_node;

typedef enum sm_xdebug_metric {
    SM_XDEBUG_TIME,
    SM_XDEBUG_CALLS,
    SM_XDEBUG_LEAF_CALLS,
    SM_XDEBUG_MEMORY,
    SM_XDEBUG_METRICS
} sm_xdebug_metric;

typedef struct sm_xdebug_sums {
    int64_t of[SM_XDEBUG_METRICS];
} sm_xdebug_sums;

typedef struct sm_xdebug_function {
    sm_string_id file;
    sm_frame_id frame; /* at no particular line, once a node of it is placed */
    bool is_built_in;
    bool has_many_files; /* an include, or {main} of different scripts */
} sm_xdebug_function;

typedef struct sm_xdebug_row {
    uint32_t node, run;
    sm_xdebug_sums sums;
} sm_xdebug_row;

/* For one node: the stack of its callers, each at its call site, and that with the node's own frame. */
typedef struct sm_xdebug_placed {
    sm_stack_id callers, stack;
} sm_xdebug_placed;

/* Site 0 and node 0 are "none". What is charged to node 0 is dropped. */
typedef struct sm_xdebug_tree {
    SM_DICT(sm_xdebug_site) sites;
    SM_DICT(sm_xdebug_node) nodes;
    SM_VEC(sm_xdebug_sums) sums;          /* by node */
    SM_VEC(sm_xdebug_function) functions; /* by name */
    SM_VEC(sm_xdebug_placed) placed;      /* by node */
    sm_u32_vec bare_sites;                /* by site; 0 until asked for */
    sm_u32_vec called;                    /* if runs are kept apart: the nodes that have calls in this one */
    SM_VEC(sm_xdebug_row) earlier_runs;
} sm_xdebug_tree;

sm_status sm_xdebug_tree_init(sm_xdebug_tree *tree);
void sm_xdebug_tree_fini(sm_xdebug_tree *tree);

/* The site for one of the lexer's words. */
sm_status sm_xdebug_tree_site(sm_xdebug_tree *tree, sm_profile *profile, sm_slice word, uint32_t *site);

/* The site of the same function, called from nowhere in particular. */
sm_status sm_xdebug_tree_bare_site(sm_xdebug_tree *tree, uint32_t site, uint32_t *bare);

/* Learns what a new node's entry record tells of its function and, if it called directly, of the parent's. */
sm_status sm_xdebug_tree_learn(sm_xdebug_tree *tree, sm_profile *profile, uint32_t node,
                               sm_xdebug_columns columns, bool is_direct);

/* Interns a node's stack, after its parent's. Before the emit, that has early frames. */
sm_status sm_xdebug_tree_place(sm_xdebug_tree *tree, sm_profile *profile, uint32_t node);

/* After the emit: replaces an early frame, and leaves a final one as it is. */
sm_status sm_xdebug_tree_final_frame(const sm_xdebug_tree *tree, sm_profile *profile, sm_frame_id *frame);

/* Puts the sums so far aside as those of the sink's current run. */
sm_status sm_xdebug_tree_end_run(sm_xdebug_tree *tree, const sm_sink *sink);

/* Makes the final frames, and adds the sums to the sink's metrics, which lack `time` if the trace does. */
sm_status sm_xdebug_tree_emit(sm_xdebug_tree *tree, sm_sink *sink);

#endif
