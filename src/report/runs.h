/* A row for each run, or for each group of runs with its percentiles. */
#ifndef SM_REPORT_RUNS_H
#define SM_REPORT_RUNS_H

#include "report/query.h"
#include "report/report.h"

/* The dataset was loaded with `is_of_runs`, and its `run_keys` are what the runs are grouped by. `sort` is a
 * list with commas, or NULL, and a `limit` of 0 is none. Takes a zeroed report, and borrows from the query.
 */
sm_status sm_report_runs(sm_report *report, sm_query *query, const char *sort, size_t limit);

#endif
