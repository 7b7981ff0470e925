/* A comparison with a row for each value of a label: which page got slower, or which host. */
#ifndef SM_REPORT_LABEL_CHANGES_H
#define SM_REPORT_LABEL_CHANGES_H

#include "report/query.h"
#include "report/report.h"

/* For a dataset that is a comparison, and has a label. It has the columns of any other, and borrows from the
 * query. */
sm_status sm_report_label_changes(sm_report *report, sm_query *query, const sm_page *page);

#endif
