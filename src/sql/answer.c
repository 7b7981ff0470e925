/* From SQLite's values to a table's cells. */
#include "sql/answer.h"

#include <math.h>
#include <sqlite3.h>

typedef struct kept_rows {
    SM_VEC(sm_column) columns;
    SM_VEC(uint8_t) kinds; /* by cell, row after row: an sm_cell_kind */
    sm_i64_vec values;     /* by cell: the number, or a row of `texts` */
    sm_pool texts, names;
    sm_buffer scratch;
} kept_rows;

/* A name that repeats gains a number, since JSON has one value for a key. */
static sm_status add_column(kept_rows *answer, const char *name)
{
    if (!name)
        return SM_ERR_MEMORY;
    uint32_t row = 0;
    for (unsigned copy = 1, known = answer->names.count; !row || row < known; copy++) {
        answer->scratch.count = 0;
        sm_buffer_text(&answer->scratch, name);
        if (copy > 1)
            sm_buffer_printf(&answer->scratch, ":%u", copy);
        SM_TRY(answer->scratch.status);
        SM_TRY(sm_pool_intern(&answer->names, sm_buffer_slice(&answer->scratch), &row));
    }
    sm_column column = {answer->names.at[row].at, .field = (unsigned)answer->columns.count};
    return SM_VEC_PUSH(&answer->columns, column);
}

/* The fewest digits that read back as the same number. JSON has no infinity, but reads 1e999 as one. */
static void spell_real(sm_buffer *text, double real)
{
    if (isinf(real)) {
        sm_buffer_text(text, real < 0 ? "-1e999" : "1e999");
        return;
    }
    for (int digits = 15; digits <= 17; digits++) {
        text->count = 0;
        sm_buffer_printf(text, "%.*g", digits, real);
        if (strtod(sm_buffer_string(text), NULL) == real)
            return;
    }
}

static sm_status add_cell(kept_rows *answer, sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER || type == SQLITE_NULL) {
        SM_TRY(SM_VEC_PUSH(&answer->kinds, type == SQLITE_NULL ? SM_CELL_NULL : SM_CELL_NUMBER));
        return SM_VEC_PUSH(&answer->values, sqlite3_column_int64(statement, column));
    }
    sm_buffer *text = &answer->scratch;
    text->count = 0;
    if (type == SQLITE_FLOAT) {
        spell_real(text, sqlite3_column_double(statement, column));
    } else {
        const unsigned char *bytes = sqlite3_column_blob(statement, column);
        size_t size = (size_t)sqlite3_column_bytes(statement, column);
        for (size_t i = 0; type == SQLITE_BLOB && i < size; i++)
            sm_buffer_printf(text, "%02x", bytes[i]);
        if (type == SQLITE_TEXT && size)
            sm_buffer_add(text, (sm_slice){(const char *)bytes, size});
        answer->columns.at[column].is_text = true;
    }
    uint32_t row;
    SM_TRY(text->status);
    SM_TRY(sm_pool_intern(&answer->texts, sm_buffer_slice(text), &row));
    SM_TRY(SM_VEC_PUSH(&answer->kinds, type == SQLITE_FLOAT ? SM_CELL_NUMERAL : SM_CELL_TEXT));
    return SM_VEC_PUSH(&answer->values, row);
}

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    const kept_rows *answer = context;
    size_t at = row * answer->columns.count + field;
    sm_cell_kind kind = answer->kinds.at[at];
    if (kind == SM_CELL_NULL || kind == SM_CELL_NUMBER)
        return (sm_cell){kind, .number = answer->values.at[at]};
    return (sm_cell){kind, .text = answer->texts.at[answer->values.at[at]]};
}

static void answer_fini(void *context)
{
    kept_rows *answer = context;
    SM_VEC_FINI(&answer->columns);
    SM_VEC_FINI(&answer->kinds);
    SM_VEC_FINI(&answer->values);
    sm_pool_fini(&answer->texts);
    sm_pool_fini(&answer->names);
    sm_buffer_fini(&answer->scratch);
}

sm_status sm_sql_answer(sm_report *report, sqlite3_stmt *statement, size_t limit, sm_error *error)
{
    kept_rows *answer = sm_report_new_context(report, sizeof *answer, answer_fini);
    if (!answer)
        return SM_ERR_MEMORY;
    int columns = sqlite3_column_count(statement), code;
    uint32_t empty;
    SM_TRY(sm_pool_intern(&answer->names, SM_SLICE(""), &empty));
    for (int i = 0; i < columns; i++)
        SM_TRY(add_column(answer, sqlite3_column_name(statement, i)));
    report->exact = report->for_people = (sm_columns){answer->columns.at, answer->columns.count};
    report->cell = cell;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        bool is_kept = report->rows.count < (limit ? limit : UINT32_MAX);
        for (int i = 0; is_kept && i < columns; i++)
            SM_TRY(add_cell(answer, statement, i));
        report->rows.count += is_kept;
        report->rows_left_out += !is_kept;
    }
    if (code == SQLITE_DONE)
        return SM_OK;
    return sm_fail(error, SM_ERR_LIMIT, "the query failed: %s", sqlite3_errmsg(sqlite3_db_handle(statement)));
}
