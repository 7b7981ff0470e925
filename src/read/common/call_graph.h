/* The edges of a call graph whose file states each function's total, with recursion counted once.
 *
 * In the model a total is the sum of the edges into a function's outermost calls. Within a cycle a file's
 * edges add up to more, so what is too much goes to the function's next level of recursion, and what is
 * missing to a root edge. Every function and edge then has the file's figure. The reader reports self costs
 * itself. */
#ifndef SM_READ_COMMON_CALL_GRAPH_H
#define SM_READ_COMMON_CALL_GRAPH_H

#include "base/cycles.h"
#include "read/common/id_map.h"
#include "read/sink_samples.h"

typedef struct sm_call_cost {
    int64_t total, calls; /* a negative one counts as 0 */
} sm_call_cost;

/* A zeroed graph is empty. */
typedef struct sm_call_graph {
    sm_id_map node_of; /* by frame: a position in `nodes`, plus one */
    SM_VEC(struct sm_call_node) nodes;
    SM_VEC(sm_edge) edges;
    SM_VEC(sm_call_cost) costs; /* by edge */
} sm_call_graph;

/* Calls that no edge has are a root's. If several of the file's functions have one frame, they may nest, so
 * their total is the least that it can be. A caller that is never added has the total of its edges. */
sm_status sm_call_graph_add_function(sm_call_graph *graph, sm_frame_id frame, sm_call_cost cost);
/* `caller` may be none. */
sm_status sm_call_graph_add_edge(sm_call_graph *graph, sm_frame_id caller, sm_frame_id callee,
                                 sm_call_cost cost);

/* The type's values are the total, and then perhaps the calls. */
sm_status sm_call_graph_report(sm_call_graph *graph, sm_sink *sink, const sm_sample_type *type);

/* For any call graph, at the end: says so if its roots cost far more than all its functions. */
sm_status sm_call_graph_note_gap(sm_sink *sink);

/* Leaves an empty graph. */
void sm_call_graph_fini(sm_call_graph *graph);

#endif
