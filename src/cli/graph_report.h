/* What `top` and `callers` share: a call graph, and the cells that describe one of its groups. */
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

/* Loads the session's inputs and builds their graph. */
sm_status sm_graph_report_load(sm_graph_report *g, sm_session *session, const sm_graph_options *options);
void sm_graph_report_fini(sm_graph_report *g);

sm_cell sm_graph_report_cell(const sm_graph_report *g, uint32_t group, const sm_cost *cost, unsigned field);

#endif
