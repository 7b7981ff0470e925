/* The call tree as rows, depth first. */
#ifndef SM_REPORT_TREE_H
#define SM_REPORT_TREE_H

#include "report/functions.h"

/* Fields that follow those of a function. A parent is its position among the rows, and null for none. */
enum { SM_FIELD_DEPTH = SM_FIELD_COUNT, SM_FIELD_PARENT };

extern const sm_columns sm_tree_columns;

/* Takes a zeroed report, and borrows from the query. A `max_depth` of 0 is no limit. The first rows of a deep
 * tree would all be of one branch, so the page's limit keeps the costliest nodes instead. */
sm_status sm_report_tree(sm_report *report, sm_query *query, bool invert, uint32_t max_depth,
                         const sm_page *page);

#endif
