/* The texts of recent statements. One that differs from them only in its numbers and strings, as in a loop,
 * is not parsed again (bench/php-requests). */
#ifndef SM_BASE_SQL_MEMO_H
#define SM_BASE_SQL_MEMO_H

#include "base/sql_text.h"

enum { SM_SQL_MEMO_SLOTS = 64 };

/* A zeroed one is empty. */
typedef struct sm_sql_memo {
    uint64_t shapes[SM_SQL_MEMO_SLOTS];
    sm_buffer texts[SM_SQL_MEMO_SLOTS];
    bool is_used;
} sm_sql_memo;

/* As sm_add_sql_text(). */
void sm_sql_memo_add_text(sm_sql_memo *memo, sm_buffer *out, sm_slice sql, sm_sql_dialect dialect);

/* Leaves it empty. */
void sm_sql_memo_fini(sm_sql_memo *memo);

#endif
