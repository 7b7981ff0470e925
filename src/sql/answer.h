/* The rows that a query gave, kept so that a failure half way prints none of them. */
#ifndef SM_SQL_ANSWER_H
#define SM_SQL_ANSWER_H

#include "report/report.h"

struct sqlite3_stmt;

/* Runs the statement to its end, and keeps the first `limit` rows, or for 0 all, in a zeroed report. */
sm_status sm_sql_answer(sm_report *report, struct sqlite3_stmt *statement, size_t limit, sm_error *error);

#endif
