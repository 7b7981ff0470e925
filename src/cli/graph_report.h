/* What `top`, `callers` and `heap` share: a call graph, how it is grouped, and the cells of a group. */
#ifndef SM_CLI_GRAPH_REPORT_H
#define SM_CLI_GRAPH_REPORT_H

#include "analysis/qualify.h"
#include "cli/report.h"

typedef enum sm_graph_field {
    SM_FIELD_NAME,
    SM_FIELD_QUALIFIED_NAME,
    SM_FIELD_FILE,
    SM_FIELD_LINE,
    SM_FIELD_MODULE,
    SM_FIELD_MODULE_NAME,
    SM_FIELD_SELF,
    SM_FIELD_TOTAL,
    SM_FIELD_CALLS,
    SM_FIELD_COUNT
} sm_graph_field;

typedef struct sm_graph_report {
    sm_report report;
    const sm_profile *profile;
    sm_graph graph;
    sm_qualified_names names;
    sm_measure calls;
} sm_graph_report;

/* Reads --by, and asks the plan for the detail that it needs. `keys` start with the names of sm_group_by, in
 * order, and end with NULL. `*key` is the position of the chosen one; a command's own group by function. */
sm_status sm_graph_report_grouping(sm_session *session, const char *const *keys, unsigned *key,
                                   sm_graph_options *options);
/* After the graph is built: objects if the input lacks the label or the lines that it was grouped by. */
sm_status sm_graph_report_check_grouping(const sm_graph_report *g, sm_session *session,
                                         const sm_graph_options *options);

/* Loads the session's inputs and builds their graph. */
sm_status sm_graph_report_load(sm_graph_report *g, sm_session *session, const sm_graph_options *options);
void sm_graph_report_fini(sm_graph_report *g);

sm_cell sm_graph_report_cell(const sm_graph_report *g, uint32_t group, const sm_cost *cost, unsigned field);

#endif
