/* The virtual table module. Comparisons with one id or key column, or a join on text, narrow the rows that
 * are visited; SQLite still tests each of those, so its own rules for types and nulls hold. */
#include "sql/vtab.h"

#include <limits.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/number.h"

enum { MAX_BOUNDS = 4 };

typedef struct key_index {
    bool is_checked, is_ascending;
    uint32_t *rows; /* in order of the key, if the table is not */
    int64_t *keys;  /* by row, for text */
} key_index;

typedef struct vtab {
    sqlite3_vtab base;
    sm_sql_vtab *table;
    key_index *indexes; /* by column */
} vtab;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    const uint32_t *rows; /* NULL: a position is a row */
    uint32_t position, end;
} cursor;

static int declare(sqlite3 *db, const sm_sql_vtab *table)
{
    static const char *const types[] = {"INTEGER", "INTEGER", "NUMERIC", "TEXT"};
    sqlite3_str *text = sqlite3_str_new(db);
    for (size_t i = 0; i < table->column_count; i++) {
        const sm_sql_column *column = &table->columns[i];
        sqlite3_str_appendf(text, "%s\"%w\" %s%s", i ? ", " : "CREATE TABLE x(", column->name,
                            types[column->kind], column->is_hidden ? " HIDDEN" : "");
    }
    sqlite3_str_appendall(text, ")");
    char *statement = sqlite3_str_finish(text);
    int code = statement ? sqlite3_declare_vtab(db, statement) : SQLITE_NOMEM;
    sqlite3_free(statement);
    return code;
}

static int connect(sqlite3 *db, void *context, int argc, const char *const *argv, sqlite3_vtab **out,
                   char **message)
{
    (void)argc, (void)argv, (void)message;
    sm_sql_vtab *table = context;
    int code = declare(db, table);
    if (code)
        return code;
    /* The views need this where SQLite is built not to trust a schema. */
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    vtab *v = calloc(1, sizeof *v);
    if (!v || !(v->indexes = SM_NEW_ARRAY(key_index, table->column_count))) {
        free(v);
        return SQLITE_NOMEM;
    }
    v->table = table;
    *out = &v->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *base)
{
    vtab *v = (vtab *)base;
    for (size_t i = 0; i < v->table->column_count; i++) {
        free(v->indexes[i].rows);
        free(v->indexes[i].keys);
    }
    free(v->indexes);
    sm_buffer_fini(&v->table->scratch);
    free(v);
    return SQLITE_OK;
}

/* SQLite makes no automatic index for a virtual table, so a join on text would scan it for each row.
 * Constants are left to the one scan that they need. */
static bool joins_text(sqlite3_index_info *info, int i)
{
    sqlite3_value *constant;
    return sqlite3_vtab_rhs_value(info, i, &constant) == SQLITE_NOTFOUND && !sqlite3_vtab_in(info, i, -1) &&
           sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0;
}

/* '=', '<' for an upper bound, '>' for a lower one, or 0 if the constraint is of no use. */
static char relation_of(const sm_sql_vtab *table, sqlite3_index_info *info, int i)
{
    static const char relations[UCHAR_MAX + 1] = {[SQLITE_INDEX_CONSTRAINT_EQ] = '=',
                                                  [SQLITE_INDEX_CONSTRAINT_LT] = '<',
                                                  [SQLITE_INDEX_CONSTRAINT_LE] = '<',
                                                  [SQLITE_INDEX_CONSTRAINT_GT] = '>',
                                                  [SQLITE_INDEX_CONSTRAINT_GE] = '>'};
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    char relation = relations[constraint->op];
    /* For LIMIT and OFFSET, the column means nothing. */
    if (!relation || !constraint->usable || constraint->iColumn < 0)
        return 0;
    sm_sql_kind kind = table->columns[constraint->iColumn].kind;
    if (kind == SM_SQL_NUMBER || (kind == SM_SQL_TEXT && (relation != '=' || !joins_text(info, i))))
        return 0;
    return relation;
}

static double rows_found(const sm_sql_column *column, char relation, double all)
{
    return relation != '=' ? all / 2 : column->kind == SM_SQL_ID ? 1 : column->kind == SM_SQL_KEY ? 4 : 8;
}

static int load(sqlite3_vtab *base)
{
    sm_sql_vtab *table = ((vtab *)base)->table;
    sm_status status = table->load ? table->load(table) : SM_OK;
    table->load = status ? table->load : NULL;
    if (status != SM_ERR_LIMIT)
        return status ? SQLITE_NOMEM : SQLITE_OK;
    base->zErrMsg = sqlite3_mprintf("%s", sm_error_text(&(sm_error){""}, status));
    return SQLITE_ERROR;
}

/* The plan is a column, as `idxNum`, and the relation of each argument to it, as `idxStr`. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const sm_sql_vtab *table = ((vtab *)base)->table;
    int code = load(base);
    if (code)
        return code;
    double all = table->end - table->first + 16.0, best = all;
    info->idxNum = -1;
    for (int i = 0; i < info->nConstraint; i++) {
        char relation = relation_of(table, info, i);
        int column = info->aConstraint[i].iColumn;
        double rows = relation ? rows_found(&table->columns[column], relation, all) : all;
        if (rows < best) {
            best = rows;
            info->idxNum = column;
        }
    }
    char relations[MAX_BOUNDS + 1] = {0};
    for (int i = 0, count = 0; i < info->nConstraint && count < MAX_BOUNDS; i++) {
        char relation = relation_of(table, info, i);
        if (relation && info->aConstraint[i].iColumn == info->idxNum) {
            relations[count++] = relation;
            info->aConstraintUsage[i].argvIndex = count;
        }
    }
    info->estimatedCost = best;
    info->estimatedRows = (sqlite3_int64)best;
    info->idxStr = sqlite3_mprintf("%s", relations);
    info->needToFreeIdxStr = 1;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int64_t key_of_text(sm_slice text)
{
    return (int64_t)sm_hash_bytes(text.at, text.size);
}

static int64_t key_of(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    if (table->columns[column].kind == SM_SQL_ID)
        return row;
    table->scratch.count = 0;
    sm_sql_value value = table->cell(table, row, column);
    return value.type == SQLITE_TEXT ? key_of_text(value.text) : value.type ? value.integer : SM_NULL;
}

static bool is_ascending(sm_sql_vtab *table, unsigned column)
{
    int64_t last = INT64_MIN;
    for (uint32_t row = table->first; row < table->end && table->columns[column].kind != SM_SQL_ID; row++) {
        int64_t key = key_of(table, row, column);
        if (key < last)
            return false;
        last = key;
    }
    return true;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const int64_t *keys = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return keys[a] != keys[b] ? SM_ORDER(keys[a], keys[b]) : SM_ORDER(a, b);
}

static sm_status sort_rows(key_index *index, sm_sql_vtab *table, unsigned column)
{
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, table->end);
    int64_t *keys = SM_NEW_ARRAY(int64_t, table->end);
    for (uint32_t row = table->first; rows && keys && row < table->end; row++) {
        rows[row] = row;
        keys[row] = key_of(table, row, column);
    }
    if (!rows || !keys || table->scratch.status) {
        free(rows);
        free(keys);
        return SM_ERR_MEMORY;
    }
    qsort_r(rows + table->first, table->end - table->first, sizeof *rows, compare_rows, keys);
    index->rows = rows;
    if (table->columns[column].kind == SM_SQL_TEXT)
        index->keys = keys;
    else
        free(keys);
    return SM_OK;
}

/* The first of the cursor's positions whose key is at least `bound`, or with `is_past` above it. */
static uint32_t seek(const cursor *c, unsigned column, int64_t bound, bool is_past)
{
    const vtab *v = (const vtab *)c->base.pVtab;
    const int64_t *keys = v->indexes[column].keys;
    uint32_t low = c->position, high = c->end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2, row = c->rows ? c->rows[middle] : middle;
        int64_t key = keys ? keys[row] : key_of(v->table, row, column);
        if (key < bound || (is_past && key == bound))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False if the value is no key of such a column, or could equal a cell of another spelling, as '07' does
 * '7' when it comes from a column of numbers. Bounds include their ends, so a fraction can be cut off. */
static bool read_bound(sqlite3_value *value, sm_sql_kind kind, int64_t *key)
{
    int type = sqlite3_value_type(value);
    if (kind != SM_SQL_TEXT) {
        *key = sqlite3_value_int64(value);
        return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    }
    const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    if (!text)
        return false;
    sm_slice whole = {text, (size_t)sqlite3_value_bytes(value)};
    *key = key_of_text(whole);
    return strspn(text, "0123456789+-.eE \t\n\v\f\r") < whole.size;
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *relations, int count,
                  sqlite3_value **bounds)
{
    cursor *c = (cursor *)base;
    vtab *v = (vtab *)base->pVtab;
    *c = (cursor){*base, NULL, v->table->first, v->table->end};
    if (plan < 0)
        return SQLITE_OK;
    unsigned column = (unsigned)plan;
    key_index *index = &v->indexes[column];
    if (!index->is_checked) {
        *index = (key_index){true, .is_ascending = is_ascending(v->table, column)};
        /* One scan is cheaper than a sort. A second search means a join, and many more to come. */
        if (!index->is_ascending)
            return SQLITE_OK;
    }
    if (!index->is_ascending && !index->rows && sort_rows(index, v->table, column))
        return SQLITE_NOMEM;
    c->rows = index->rows;
    for (int i = 0; i < count; i++) {
        int64_t key;
        if (sqlite3_value_type(bounds[i]) == SQLITE_NULL)
            c->end = c->position;
        if (!read_bound(bounds[i], v->table->columns[column].kind, &key))
            continue;
        if (relations[i] != '<')
            c->position = seek(c, column, key, false);
        if (relations[i] != '>')
            c->end = seek(c, column, key, true);
    }
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    (void)base;
    cursor *c = calloc(1, sizeof *c);
    *out = (sqlite3_vtab_cursor *)c;
    return c ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    free(base);
    return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base)
{
    ((cursor *)base)->position++;
    return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base)
{
    return ((cursor *)base)->position >= ((cursor *)base)->end;
}

static uint32_t row_of(const sqlite3_vtab_cursor *base)
{
    const cursor *c = (const cursor *)base;
    return c->rows ? c->rows[c->position] : c->position;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = row_of(base);
    return SQLITE_OK;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    sm_sql_vtab *table = ((vtab *)base->pVtab)->table;
    table->scratch.count = 0;
    sm_sql_value value = table->columns[column].kind == SM_SQL_ID
                             ? sm_sql_integer(row_of(base))
                             : table->cell(table, row_of(base), (unsigned)column);
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(result, value.integer);
    else if (value.type == SQLITE_FLOAT)
        sqlite3_result_double(result, value.real);
    else if (value.type == SQLITE_TEXT)
        sqlite3_result_text64(result, value.text.at, value.text.size,
                              table->scratch.count ? SQLITE_TRANSIENT : SQLITE_STATIC,
                              SQLITE_UTF8); // NOLINT(performance-no-int-to-ptr)
    return table->scratch.status ? SQLITE_NOMEM : SQLITE_OK;
}

int sm_sql_vtab_create(sqlite3 *db, sm_sql_vtab *table)
{
    /* Without xCreate, a module is itself a table of its name. */
    static const sqlite3_module module = {.xConnect = connect,
                                          .xBestIndex = best_index,
                                          .xDisconnect = disconnect,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = filter,
                                          .xNext = next,
                                          .xEof = at_end,
                                          .xColumn = give_cell,
                                          .xRowid = give_row_id};
    return sqlite3_create_module(db, table->name, &module, table);
}
