/* A read-only SQLite database over what a query selects. */
#ifndef SM_SQL_DATABASE_H
#define SM_SQL_DATABASE_H

#include "report/query.h"
#include "report/report.h"

/* Asks for what the text may look at, erring on the side of more. It needs no input, and fails if the text
 * could run on none, as with an error of syntax. */
sm_status sm_sql_load_options(const char *text, sm_load_options *options, sm_error *error);

/* Runs one statement and keeps its first `limit` rows, or for 0 all, in a zeroed report. An error in it is
 * SM_ERR_ARGUMENT, or SM_ERR_NOT_FOUND for an unknown table or column. */
sm_status sm_report_sql(sm_report *report, sm_query *query, const char *text, size_t limit);

#endif
