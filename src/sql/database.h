/* A read-only SQLite database over a profile. One thread at a time may use it. */
#ifndef SM_SQL_DATABASE_H
#define SM_SQL_DATABASE_H

#include "model/metric.h"
#include "sql/answer.h"

typedef struct sm_sql_catalog sm_sql;

/* What a query may look at. It errs on the side of more. */
typedef struct sm_sql_needs {
    bool events, labels;
    bool places; /* lines and addresses */
    bool metric; /* costs in one metric */
    bool tree;
    bool live; /* the running total of the heap */
} sm_sql_needs;

/* Needs no input. Fails if the query could run on none, as with a mistake of syntax. */
sm_status sm_sql_needs_of(const char *query, sm_sql_needs *needs, sm_error *error);

/* Borrows the profile, whose call graph may still be unfolded before the first query. Call sm_sql_free()
 * whether or not this succeeds. */
sm_status sm_sql_new(const sm_profile *profile, sm_metric_id metric, sm_sql **sql);
void sm_sql_free(sm_sql *sql);

/* Runs one statement and keeps its first `limit` rows in a zeroed `answer`. A mistake in it is
 * SM_ERR_ARGUMENT, or SM_ERR_NOT_FOUND for an unknown table or column. */
sm_status sm_sql_query(sm_sql *sql, const char *query, size_t limit, sm_sql_answer *answer, sm_error *error);

#endif
