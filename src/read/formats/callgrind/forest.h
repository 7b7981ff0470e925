/* The exact call tree of an Xdebug profile, rebuilt from the leaves up.
 *
 * Xdebug writes a block for each call when it returns, so a block that lists n calls owns the last n blocks
 * that have no owner yet. Blocks are appended to an array, children before parents. Now and then one backward
 * pass over its changed end merges the equal paths within each tree. The trees themselves must stay apart
 * until they have an owner, since two neighbours can turn out to have different ones. */
#ifndef SM_READ_FORMATS_CALLGRIND_FOREST_H
#define SM_READ_FORMATS_CALLGRIND_FOREST_H

#include "read/formats/callgrind/graph.h"

enum { SM_CALLGRIND_XDEBUG_COLUMNS = 2 };

typedef struct sm_callgrind_costs {
    int64_t of[SM_CALLGRIND_XDEBUG_COLUMNS];
} sm_callgrind_costs;

/* A call that a block lists. */
typedef struct sm_callgrind_call {
    sm_callgrind_name callee;
    uint32_t line; /* 0 unless the options keep lines */
    int64_t count;
    sm_callgrind_costs total;
} sm_callgrind_call;

/* A zeroed forest is empty. */
typedef struct sm_callgrind_forest {
    bool is_growing; /* the reader sets this. A block that is out of order clears it */

    /* The block that is being read, which the reader fills in. */
    bool in_block; /* it has its own cost, and awaits its end */
    bool is_whole; /* `summary:` has followed */
    uint32_t routine;
    sm_callgrind_costs self;
    SM_VEC(sm_callgrind_call) calls;

    SM_VEC(struct sm_callgrind_node) nodes;
    SM_VEC(struct sm_callgrind_root) roots;
    size_t merged_nodes;                     /* how many there were after the last pass */
    size_t unchanged_roots, unchanged_nodes; /* the first trees, which have stayed as that pass left them */
    uint64_t magnitudes[SM_CALLGRIND_XDEBUG_COLUMNS];
    sm_u32_vec slots; /* these two serve the pass */
    SM_VEC(struct sm_callgrind_node) merged;

    bool has_fibers;
    unsigned searches;
    size_t parked; /* the first roots, which came before the last switch and keep their places */
    SM_DICT(struct sm_callgrind_root_key) keys;
    sm_u32_vec latest; /* by key: the last root that was parked with it, plus one */
} sm_callgrind_forest;

/* Hot. Adds the block, if there is one. If it is out of order, everything goes to the graph instead. */
sm_status sm_callgrind_forest_end_block(sm_callgrind_forest *forest, sm_callgrind_graph *graph, bool is_last);
/* At the end of a run: reports the trees as samples, if it is still growing. `run_time` is 0 if unknown. */
sm_status sm_callgrind_forest_finish(sm_callgrind_forest *forest, sm_callgrind_graph *graph,
                                     int64_t run_time);
/* Leaves an empty forest. */
void sm_callgrind_forest_fini(sm_callgrind_forest *forest);

#endif
