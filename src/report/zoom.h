/* Finding one's way in a call tree: to a node by its path, and to the functions that a search matches. */
#ifndef SM_REPORT_ZOOM_H
#define SM_REPORT_ZOOM_H

#include "report/query.h"

/* By node: its position among its siblings that have a size. The caller frees it; NULL when memory is out. */
uint32_t *sm_tree_positions(const sm_tree *tree);

/* Follows a path of such positions, such as "0.3.1", from the root; NULL is the root itself. */
sm_status sm_tree_find_path(sm_tree *tree, const char *path, uint32_t *node, sm_error *error);

/* Starts a selection of the query's sums that lie within a node of its tree, and are of these runs. */
sm_status sm_query_zoom(sm_query *query, const sm_tree *tree, uint32_t node, sm_run_range runs,
                        sm_selection *zoomed);

/* A zeroed search has no matches. */
typedef struct sm_tree_search {
    bool *matches;  /* by key */
    bool *leads_on; /* by stack: whether a match lies at it or further on, in the tree's direction */
    int64_t cost;   /* of all stacks with a match, each counted once */
} sm_tree_search;

/* For the names that hold this text, in any case. Call sm_tree_search_fini() whether or not this succeeds. */
sm_status sm_tree_search_init(sm_tree_search *search, const sm_tree *tree, const char *text, sm_error *error);
void sm_tree_search_fini(sm_tree_search *search);

/* By node: whether it or anything on it matches. The caller frees it; NULL when memory is out. */
bool *sm_tree_search_nodes(const sm_tree_search *search, const sm_tree *tree);

#endif
