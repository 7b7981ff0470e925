/* The exact call tree of an Xdebug profile, rebuilt from the leaves up.
 *
 * Xdebug writes a block for each call when it returns, so a block that lists n calls owns the last n blocks
 * that have no owner yet. Blocks are appended to an array, children before parents. Now and then one backward
 * pass over its changed end merges the equal paths within each tree. The trees themselves must stay apart
 * until they have an owner, since two neighbours can turn out to have different ones.
 *
 * Fibers break that order; fibers.c restores it. */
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
    uint64_t total; /* of its time */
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
    /* The rest serves Fibers. */
    uint64_t total;
    uint32_t calls : 31, is_owned : 1;
    uint32_t earlier; /* the last that was parked with the same key, plus one */
} sm_callgrind_root;

typedef struct sm_callgrind_root_key {
    uint64_t name, total;
} sm_callgrind_root_key;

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

    bool has_fibers;
    unsigned searches;
    size_t parked;            /* the first roots, which came before the last switch and keep their places */
    SM_VEC(uint8_t) switches; /* by routine: 0 unless it switches Fibers */
    SM_DICT(sm_callgrind_root_key) keys;
    sm_u32_vec latest; /* by key: the last root that was parked with it, plus one */
} sm_callgrind_forest;

/* Hot. Whether the block's calls are those that returned last, or may have been parked. */
static inline bool sm_callgrind_forest_fits(const sm_callgrind_forest *forest,
                                            const sm_callgrind_block *block)
{
    if (block->calls.count > forest->roots.count || forest->has_fibers)
        return forest->has_fibers;
    size_t first = forest->roots.count - block->calls.count;
    for (size_t i = 0; i < block->calls.count; i++) {
        if (forest->roots.at[first + i].name.row != block->calls.at[i].name.row ||
            block->calls.at[i].count != 1)
            return false;
    }
    return true;
}

/* Makes a root the child of the node that is added next. */
static inline void sm_callgrind_forest_adopt(sm_callgrind_forest *forest, size_t root,
                                             const sm_callgrind_call *call)
{
    sm_callgrind_path *path = &forest->nodes.at[forest->roots.at[root].node].path;
    path->parent = (uint32_t)forest->nodes.count;
    path->line = call->line;
}

/* Adds a block that owns a tree for each of its calls. Without Fibers, there must be that many. */
sm_status sm_callgrind_forest_add(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs,
                                  const sm_callgrind_block *block);

/* Each of these empties the forest: into the profile's samples, or into its call graph. */
sm_status sm_callgrind_forest_to_samples(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs);
sm_status sm_callgrind_forest_to_arcs(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs);

void sm_callgrind_forest_fini(sm_callgrind_forest *forest);

/* Before a block is added: notices a switch, and adopts the trees of those calls that were parked. They are
 * the block's first `*parked`. */
sm_status sm_callgrind_fibers_follow(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs,
                                     const sm_callgrind_block *block, size_t *parked);
/* At the end of a run. `run_time` is not negative, and 0 if it is unknown. */
sm_status sm_callgrind_fibers_count_once(sm_callgrind_forest *forest, sm_sink *sink, int64_t run_time);

#endif
