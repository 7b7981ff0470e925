/* The table of `diff`: a row for each function, under the summary. */
#ifndef SM_CLI_DIFF_TABLE_H
#define SM_CLI_DIFF_TABLE_H

#include "cli/diff_summary.h"
#include "cli/graph_report.h"

enum { SM_DIFF_EXACT_COLUMNS = 14, SM_DIFF_PEOPLE_COLUMNS = 8 };

typedef struct sm_diff_table {
    sm_graph_report functions; /* its graph is borrowed from the comparison */
    sm_diff_summary summary;
    sm_measure measure;
    sm_column exact[SM_DIFF_EXACT_COLUMNS], for_people[SM_DIFF_PEOPLE_COLUMNS];
} sm_diff_table;

/* Reads the options, so call it before loading. `table` starts zeroed and must not move. */
sm_status sm_diff_table_prepare(sm_diff_table *table, sm_session *session);
sm_status sm_diff_table_print(sm_diff_table *table, const sm_diff *diff, sm_session *session);
void sm_diff_table_fini(sm_diff_table *table);

#endif
