/* The share of the call-graph view that comes from edge data. For graph.c alone. */
#ifndef SM_ANALYSIS_GRAPH_EDGES_H
#define SM_ANALYSIS_GRAPH_EDGES_H

#include "analysis/graph.h"

/* `graph` has its groups, and no costs yet. */
sm_status sm_graph_add_edges(sm_graph *graph, const sm_profile *profile, sm_metric_id metric,
                             const sm_graph_options *options);

#endif
