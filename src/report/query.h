/* A query: one selection from a dataset, and all that is worked out from it.
 *
 * Every question of every front end comes this way. What a query gets is built once and kept in the dataset's
 * cache, so the next query for the same selection finds it there. It stays valid until the query ends. */
#ifndef SM_REPORT_QUERY_H
#define SM_REPORT_QUERY_H

#include "analysis/tree.h"
#include "load/dataset.h"

/* All is borrowed. Zeroed options select all that was loaded. */
typedef struct sm_query_options {
    const char *metric; /* NULL for the dataset's */
    const char *where;  /* this and the range need a dataset that was loaded for the viewer */
    sm_time_range range;
    sm_frame_options frames;
    bool needs_events;
} sm_query_options;

/* For one thread. It starts zeroed, and must not move. */
typedef struct sm_query {
    sm_cache_user user; /* first, so that one address stands for both. It has the error */
    sm_warnings warnings;
    bool must_wait; /* it failed only for want of events that are still loading */

    sm_dataset *dataset;
    sm_query_options options;
    const sm_profile *profile; /* what is selected from: the dataset's sums, or its events */
    sm_metric_id metric;
    const sm_frame_filter *filter;
    unsigned threads;
} sm_query;

/* `options` may be NULL. Call sm_query_fini() whether or not this succeeds. */
sm_status sm_query_begin(sm_query *query, sm_dataset *dataset, const sm_query_options *options);
void sm_query_fini(sm_query *query);

/* A query of all of a borrowed profile. It starts zeroed, and must not move. */
typedef struct sm_whole_query {
    sm_dataset dataset;
    sm_query query;
} sm_whole_query;

sm_status sm_whole_query_begin(sm_whole_query *whole, const sm_profile *profile, sm_metric_id metric);
void sm_whole_query_fini(sm_whole_query *whole);

typedef enum sm_query_need {
    SM_NEED_STACKS = 1,     /* edge data becomes estimated stacks, as it does if frames are filtered */
    SM_NEED_ALL_METRICS = 2 /* otherwise only the query's and the calls can be relied on */
} sm_query_need;

/* The selected sums. `needs` is a set of sm_query_need. */
sm_status sm_query_sums(sm_query *query, unsigned needs, const sm_profile **sums);

/* The functions, lines and so on of those sums, with their names. SM_BY_LABEL has the dataset's key. */
sm_status sm_query_groups(sm_query *query, sm_group_by by, unsigned needs, const sm_groups **groups);

/* Of a comparison's later side, if the dataset is one. */
sm_status sm_query_graph(sm_query *query, sm_group_by by, bool edges, const sm_graph **graph);
/* A graph by function that has at least the edges into and out of the marked ones. It may be built in
 * `scratch`, which is zeroed, and which the caller frees. */
sm_status sm_query_edges_around(sm_query *query, const bool *functions, sm_graph *scratch,
                                const sm_graph **graph);

sm_status sm_query_diff(sm_query *query, const sm_diff **diff);

/* Starts a tree, of both sides if the dataset is a comparison. Call sm_tree_fini() whether or not this
 * succeeds. */
sm_status sm_query_tree(sm_query *query, bool invert, bool folded, sm_tree *tree);

/* The rows of one of the profile's event tables that pass the filter, the focus and perhaps the range, in the
 * table's order. The caller owns them, whatever the status. */
sm_status sm_query_events(sm_query *query, const sm_events *table, bool obeys_range, sm_rowset *rows);

#endif
