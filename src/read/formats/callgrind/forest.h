/* The exact call tree of an Xdebug profile, rebuilt from the leaves up.
 *
 * Xdebug writes a block for each call when it returns, so a block that lists n calls owns the last n blocks
 * that have no owner yet. Blocks are appended to an array, children before parents. Now and then one backward
 * pass over its changed end merges the equal paths within each tree. The trees themselves must stay apart
 * until they have an owner, since two neighbours can turn out to have different ones. */
#ifndef SM_READ_FORMATS_CALLGRIND_FOREST_H
#define SM_READ_FORMATS_CALLGRIND_FOREST_H

#include "read/formats/callgrind/arcs.h"

enum { SM_CALLGRIND_XDEBUG_COLUMNS = 2 };

typedef struct sm_callgrind_costs {
    int64_t of[SM_CALLGRIND_XDEBUG_COLUMNS];
} sm_callgrind_costs;

/* A call that a block lists. */
typedef struct sm_callgrind_call {
    sm_string_id name, file;
    uint32_t line;
    int64_t count;
    sm_callgrind_costs total;
} sm_callgrind_call;

typedef struct sm_callgrind_block {
    uint32_t routine;
    sm_callgrind_costs self;
    SM_VEC(sm_callgrind_call) calls;
} sm_callgrind_block;

typedef struct sm_callgrind_path {
    uint32_t parent; /* a later node; 0 for none */
    uint32_t routine;
    uint32_t line; /* of the call, in the parent */
} sm_callgrind_path;

typedef struct sm_callgrind_node {
    sm_callgrind_path path;
    uint32_t image; /* during a pass: what the node has become */
    int64_t calls;
    sm_callgrind_costs self;
} sm_callgrind_node;

/* The last node of a tree that has no owner yet. */
typedef struct sm_callgrind_root {
    uint32_t node;
    sm_string_id name;
} sm_callgrind_root;

/* A zeroed forest is empty. */
typedef struct sm_callgrind_forest {
    SM_VEC(sm_callgrind_node) nodes;
    SM_VEC(sm_callgrind_root) roots;
    size_t merged_nodes;    /* how many there were after the last pass */
    size_t unchanged_roots; /* the first trees, which have stayed as that pass left them */
    size_t unchanged_nodes;
    uint64_t magnitudes[SM_CALLGRIND_XDEBUG_COLUMNS];

    sm_u32_vec slots; /* these two serve the pass */
    SM_VEC(sm_callgrind_node) merged;
} sm_callgrind_forest;

/* Hot. Whether the block's calls are those that returned last. */
static inline bool sm_callgrind_forest_fits(const sm_callgrind_forest *forest,
                                            const sm_callgrind_block *block)
{
    if (block->calls.count > forest->roots.count)
        return false;
    size_t first = forest->roots.count - block->calls.count;
    for (size_t i = 0; i < block->calls.count; i++) {
        if (forest->roots.at[first + i].name.row != block->calls.at[i].name.row ||
            block->calls.at[i].count != 1)
            return false;
    }
    return true;
}

/* Adds a block that owns the last trees, one for each of its calls. There must be that many. */
sm_status sm_callgrind_forest_add(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs,
                                  const sm_callgrind_block *block);

/* Each of these empties the forest: into the profile's samples, or into its call graph. */
sm_status sm_callgrind_forest_to_samples(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs);
sm_status sm_callgrind_forest_to_arcs(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs);

void sm_callgrind_forest_fini(sm_callgrind_forest *forest);

#endif
