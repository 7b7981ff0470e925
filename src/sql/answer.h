/* The rows that a query gave, kept so that a failure half way prints none of them. */
#ifndef SM_SQL_ANSWER_H
#define SM_SQL_ANSWER_H

#include "base/pool.h"
#include "render/table/table.h"

/* A zeroed answer is empty. */
typedef struct sm_sql_answer {
    SM_VEC(sm_column) columns;
    SM_VEC(uint8_t) kinds; /* by cell, row after row: an sm_cell_kind */
    sm_i64_vec values;     /* by cell: the number, or a row of `texts` */
    sm_pool texts, names;
    size_t row_count, rows_left_out;
    sm_buffer scratch;
} sm_sql_answer;

struct sqlite3_stmt;

/* Runs the statement to its end, and keeps the first `limit` rows. */
sm_status sm_sql_answer_fill(sm_sql_answer *answer, struct sqlite3_stmt *statement, size_t limit,
                             sm_error *error);
/* Borrows from the answer. The profile is the one whose damage is shown. */
sm_table sm_sql_answer_table(const sm_sql_answer *answer, const sm_profile *profile);
void sm_sql_answer_fini(sm_sql_answer *answer);

#endif
