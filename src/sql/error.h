/* Messages for queries that SQLite rejects. */
#ifndef SM_SQL_ERROR_H
#define SM_SQL_ERROR_H

#include "sql/catalog.h"

/* Words the database's last error, with its place in `query` and the names on offer. Never SM_OK. */
sm_status sm_sql_explain_error(const sm_sql_catalog *catalog, const char *query, sm_error *error);

#endif
