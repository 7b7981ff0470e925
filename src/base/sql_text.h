/* The text of an SQL statement without its values, by which equal queries are counted together. */
#ifndef SM_BASE_SQL_TEXT_H
#define SM_BASE_SQL_TEXT_H

#include "base/buffer.h"

typedef enum sm_sql_dialect {
    SM_SQL_MYSQL,
    SM_SQL_POSTGRESQL,
    SM_SQL_SQLITE,
    SM_SQL_OTHER, /* takes only what the others agree on */
    SM_SQL_DIALECTS
} sm_sql_dialect;

enum { SM_MAX_SQL_TEXT_BYTES = 2048 };

/* Appends the statement with `?` for each string, number, boolean and placeholder, without comments, and with
 * one item of each list: `SELECT * FROM t WHERE id IN (1, 2) -- ann` gives `SELECT * FROM t WHERE id IN (?)`.
 * A longer result than the limit loses its middle. If there is any doubt of where a string ends, only the
 * first word is appended. */
void sm_add_sql_text(sm_buffer *out, sm_slice sql, sm_sql_dialect dialect);

#endif
