/* The virtual table module. Comparisons with one id or key column narrow the rows that are visited;
 * SQLite still tests each of those, so its own rules for types and nulls hold. */
#include "sql/table.h"

#include <stdlib.h>

#include "base/number.h"

enum { MAX_BOUNDS = 4 };

typedef struct key_index {
    bool is_checked, is_ascending;
    uint32_t *rows; /* in order of the key, if the table is not */
} key_index;

typedef struct vtab {
    sqlite3_vtab base;
    sm_sql_table *table;
    key_index *indexes; /* by column */
} vtab;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    const uint32_t *rows; /* NULL: a position is a row */
    uint32_t position, end;
} cursor;

static int declare(sqlite3 *db, const sm_sql_table *table)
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
    sm_sql_table *table = context;
    int code = declare(db, table);
    if (code)
        return code;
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
    for (size_t i = 0; i < v->table->column_count; i++)
        free(v->indexes[i].rows);
    free(v->indexes);
    sm_buffer_fini(&v->table->scratch);
    free(v);
    return SQLITE_OK;
}

/* '=', '<' for an upper bound, '>' for a lower one, or 0 if the constraint is of no use. */
static char relation_of(const sm_sql_table *table, const struct sqlite3_index_constraint *constraint)
{
    if (!constraint->usable || constraint->iColumn < 0 ||
        table->columns[constraint->iColumn].kind > SM_SQL_KEY)
        return 0;
    switch (constraint->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return '=';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return '<';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return '>';
    default:
        return 0;
    }
}

/* The plan is a column, as `idxNum`, and the relation of each argument to it, as `idxStr`. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    sm_sql_table *table = ((vtab *)base)->table;
    if (!table->is_loaded && table->load(table))
        return SQLITE_NOMEM;
    table->is_loaded = true;
    double all = table->end - table->first + 16.0, best = all;
    info->idxNum = -1;
    for (int i = 0; i < info->nConstraint; i++) {
        char relation = relation_of(table, &info->aConstraint[i]);
        int column = info->aConstraint[i].iColumn;
        double rows = !relation                                  ? all
                      : relation != '='                          ? all / 2
                      : table->columns[column].kind == SM_SQL_ID ? 1
                                                                 : 4;
        if (rows < best) {
            best = rows;
            info->idxNum = column;
        }
    }
    char relations[MAX_BOUNDS + 1] = {0};
    for (int i = 0, count = 0; i < info->nConstraint && count < MAX_BOUNDS; i++) {
        char relation = relation_of(table, &info->aConstraint[i]);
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

static int64_t key_of(sm_sql_table *table, uint32_t row, unsigned column)
{
    if (table->columns[column].kind == SM_SQL_ID)
        return row;
    sm_sql_value value = table->cell(table, row, column);
    return value.type ? value.integer : SM_NULL;
}

static bool is_ascending(sm_sql_table *table, unsigned column)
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

/* NULL when memory is out. */
static uint32_t *sorted_rows(sm_sql_table *table, unsigned column)
{
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, table->end);
    int64_t *keys = SM_NEW_ARRAY(int64_t, table->end);
    if (!rows || !keys) {
        free(rows);
        free(keys);
        return NULL;
    }
    for (uint32_t row = table->first; row < table->end; row++) {
        rows[row] = row;
        keys[row] = key_of(table, row, column);
    }
    qsort_r(rows + table->first, table->end - table->first, sizeof *rows, compare_rows, keys);
    free(keys);
    return rows;
}

/* The first of the cursor's positions whose key is at least `bound`, or with `is_past` above it. */
static uint32_t seek(sm_sql_table *table, const cursor *c, unsigned column, int64_t bound, bool is_past)
{
    uint32_t low = c->position, high = c->end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        int64_t key = key_of(table, c->rows ? c->rows[middle] : middle, column);
        if (key < bound || (is_past && key == bound))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int filter(sqlite3_vtab_cursor *base, int column, const char *relations, int count,
                  sqlite3_value **bounds)
{
    cursor *c = (cursor *)base;
    vtab *v = (vtab *)base->pVtab;
    *c = (cursor){*base, NULL, v->table->first, v->table->end};
    if (column < 0)
        return SQLITE_OK;
    key_index *index = &v->indexes[column];
    if (!index->is_checked) {
        *index = (key_index){true, .is_ascending = is_ascending(v->table, (unsigned)column)};
        /* One scan is cheaper than a sort. A second search means a join, and many more to come. */
        if (!index->is_ascending)
            return SQLITE_OK;
    }
    if (!index->is_ascending && !index->rows && !(index->rows = sorted_rows(v->table, (unsigned)column)))
        return SQLITE_NOMEM;
    c->rows = index->rows;
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(bounds[i]);
        if (type == SQLITE_NULL)
            c->end = c->position;
        if (type != SQLITE_INTEGER)
            continue;
        if (relations[i] != '<')
            c->position = seek(v->table, c, (unsigned)column, sqlite3_value_int64(bounds[i]), false);
        if (relations[i] != '>')
            c->end = seek(v->table, c, (unsigned)column, sqlite3_value_int64(bounds[i]), true);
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
    sm_sql_table *table = ((vtab *)base->pVtab)->table;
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

int sm_sql_table_create(sqlite3 *db, sm_sql_table *table)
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
