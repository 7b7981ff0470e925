/* Copying the virtual tables into a file.
 *
 * The text of stacks can be many times all the rest: 14 GB for a pprof file of 20 MB. A table with too much
 * of it is stored without, as NAME_rows, and NAME is a view that looks it up. */
#include "sql/export.h"

#include "codec/sqlite/writer.h"
#include "sql/catalog.h"

enum { MAX_STACK_TEXT_BYTES = 64 * 1024 * 1024 };

typedef struct exporter {
    sm_sql_catalog catalog;
    sm_sqlite_writer file;
    sqlite3 *schema;       /* has the file's tables and views, without rows, so that SQLite checks them */
    sm_u32_vec roots;      /* by table of the schema, in order */
    sm_u64_vec text_bytes; /* by stack */
} exporter;

static const char stack_of_node[] =
    "(WITH RECURSIVE up(id, text) AS (SELECT r.parent_id, replace(r.leaf, ';', ':') UNION ALL"
    " SELECT s.parent_id, replace(s.leaf, ';', ':') || ';' || text FROM up JOIN stacks_rows s USING (id))"
    " SELECT text FROM up WHERE id IS NULL)";

static sm_status measure_stacks(exporter *e)
{
    const sm_profile *profile = e->catalog.profile;
    SM_TRY(SM_VEC_COVER(&e->text_bytes, profile->stacks.count));
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        e->text_bytes.at[row] =
            e->text_bytes.at[stack.parent.row] + sm_profile_frame_name(profile, stack.frame).size + 1;
    }
    return SM_OK;
}

static bool is_stacks(const sm_sql_vtab *table)
{
    return !table->events && strcmp(table->name, "stacks") == 0;
}

static bool has_long_stacks(const exporter *e, sm_sql_vtab *table)
{
    unsigned id = 0;
    while (id < table->column_count && strcmp(table->columns[id].name, "stack_id") != 0)
        id++;
    uint64_t bytes = 0;
    for (uint32_t row = table->first; row < table->end && bytes <= MAX_STACK_TEXT_BYTES; row++) {
        if (id == table->column_count && !is_stacks(table))
            break;
        bytes += e->text_bytes.at[is_stacks(table) ? row : table->cell(table, row, id).integer];
    }
    return bytes > MAX_STACK_TEXT_BYTES;
}

/* Whether a table with long stacks leaves a column to its view. */
static bool is_looked_up(const sm_sql_vtab *table, const sm_sql_column *column)
{
    return strcmp(column->name, "stack") == 0 || (strcmp(column->name, "leaf") == 0 && !is_stacks(table));
}

/* Frees the text. */
static sm_status define(exporter *e, sqlite3_str *text)
{
    char *statement = sqlite3_str_finish(text);
    int code = statement ? sqlite3_exec(e->schema, statement, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(statement);
    if (code == SQLITE_NOMEM)
        return SM_ERR_MEMORY;
    return code ? sm_fail(e->file.error, SM_ERR_LIMIT, "SQLite cannot hold the tables: %s",
                          sqlite3_errmsg(e->schema))
                : SM_OK;
}

static sm_status define_table(exporter *e, const sm_sql_vtab *table, bool has_view, sm_u32_vec *stored)
{
    /* A label's value may be text that looks like a number, which a type would convert. */
    static const char *const types[] = {" INTEGER PRIMARY KEY", " INTEGER", " NUMERIC", " TEXT"};
    bool is_labels = strcmp(table->name, "labels") == 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!has_view || !is_looked_up(table, &table->columns[i]))
            SM_TRY(SM_VEC_PUSH(stored, i));
    }
    if (stored->count > SM_SQLITE_MAX_COLUMNS)
        return sm_fail(e->file.error, SM_ERR_LIMIT,
                       "the table %s has over %d columns, which SQLite would not read", table->name,
                       SM_SQLITE_MAX_COLUMNS);
    sqlite3_str *text = sqlite3_str_new(e->schema);
    sqlite3_str_appendf(text, "CREATE TABLE \"%w%s\"", table->name, has_view ? "_rows" : "");
    for (size_t i = 0; i < stored->count; i++) {
        const sm_sql_column *column = &table->columns[stored->at[i]];
        sqlite3_str_appendf(text, "%s\"%w\"%s", i ? ", " : " (", column->name,
                            is_labels && column->kind == SM_SQL_NUMBER ? "" : types[column->kind]);
    }
    sqlite3_str_appendall(text, ")");
    return define(e, text);
}

static sm_status define_view(exporter *e, const sm_sql_vtab *table)
{
    sqlite3_str *text = sqlite3_str_new(e->schema);
    sqlite3_str_appendf(text, "CREATE VIEW \"%w\" AS", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        sqlite3_str_appendall(text, i ? ", " : " SELECT ");
        if (is_looked_up(table, &table->columns[i]) && is_stacks(table))
            sqlite3_str_appendf(text, "%s AS ", stack_of_node);
        else if (is_looked_up(table, &table->columns[i]))
            sqlite3_str_appendf(text, "(SELECT %s FROM stacks WHERE id = r.stack_id) AS ", name);
        sqlite3_str_appendf(text, "\"%w\"", name);
    }
    sqlite3_str_appendf(text, " FROM \"%w_rows\" r", table->name);
    return define(e, text);
}

static sm_status copy_rows(exporter *e, sm_sql_vtab *table, const sm_u32_vec *stored)
{
    for (uint32_t row = table->first; row < table->end; row++) {
        for (const uint32_t *column = stored->at; column < stored->at + stored->count; column++) {
            table->scratch.count = 0;
            sm_sql_value value = table->columns[*column].kind == SM_SQL_ID ? (sm_sql_value){0}
                                                                           : table->cell(table, row, *column);
            if (value.type == SQLITE_INTEGER)
                sm_sqlite_put_integer(&e->file, value.integer);
            else if (value.type == SQLITE_TEXT)
                sm_sqlite_put_text(&e->file, value.text);
            else if (value.type == SQLITE_FLOAT)
                sm_sqlite_put_real(&e->file, value.real);
            else
                sm_sqlite_put_null(&e->file);
        }
        SM_TRY(table->scratch.status);
        SM_TRY(sm_sqlite_end_row(&e->file, row));
    }
    SM_TRY(SM_VEC_PUSH(&e->roots, 0));
    return sm_sqlite_end_table(&e->file, &e->roots.at[e->roots.count - 1]);
}

static sm_status copy_table(exporter *e, sm_sql_vtab *table)
{
    SM_TRY(table->load ? table->load(table) : SM_OK);
    bool has_view = has_long_stacks(e, table);
    sm_u32_vec stored = {0};
    sm_status status = define_table(e, table, has_view, &stored);
    status = status ? status : copy_rows(e, table, &stored);
    SM_VEC_FINI(&stored);
    sm_buffer_fini(&table->scratch);
    return status || !has_view ? status : define_view(e, table);
}

/* Appends the rows of a database's sqlite_schema to the file's. Its tables are those that were copied. */
static sm_status copy_schema(exporter *e, sqlite3 *db, uint32_t *id)
{
    enum { TYPE, NAME, TABLE_NAME, ROOT_PAGE, SQL, COLUMNS };
    sqlite3_stmt *rows;
    if (sqlite3_prepare_v2(db, "SELECT * FROM sqlite_schema ORDER BY rowid", -1, &rows, NULL))
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    for (size_t table = 0; !status && sqlite3_step(rows) == SQLITE_ROW;) {
        for (int i = 0; i < COLUMNS; i++) {
            const char *text = (const char *)sqlite3_column_text(rows, i);
            if (i == ROOT_PAGE)
                sm_sqlite_put_integer(&e->file, sqlite3_column_int(rows, i) ? e->roots.at[table++] : 0);
            else if (text)
                sm_sqlite_put_text(&e->file, sm_slice_of(text));
            else
                status = SM_ERR_MEMORY;
        }
        status = status ? status : sm_sqlite_end_row(&e->file, ++*id);
    }
    return sqlite3_finalize(rows) ? SM_ERR_MEMORY : status;
}

static sm_status write_file(exporter *e, const sm_write_job *job)
{
    SM_TRY(sm_sql_catalog_open(&e->catalog, job->query));
    if (sqlite3_open_v2(":memory:", &e->schema, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        return SM_ERR_MEMORY;
    const sm_profile *profile = e->catalog.profile;
    if (profile->metrics.count > 1)
        sm_write_note(job, "flat, edges, tree, sums and runs hold one metric; they get '%s'",
                      sm_metric_measure(profile, job->query->metric).name.at);
    SM_TRY(measure_stacks(e));
    SM_TRY(sm_sqlite_begin(&e->file, job->output, job->error));
    for (size_t i = 0; i < e->catalog.tables.count; i++)
        SM_TRY(copy_table(e, e->catalog.tables.at[i]));
    uint32_t id = 0;
    SM_TRY(copy_schema(e, e->schema, &id));
    SM_TRY(copy_schema(e, e->catalog.db, &id));
    return sm_sqlite_finish(&e->file);
}

static sm_status write_sqlite(const sm_write_job *job)
{
    exporter e = {0};
    sm_status status = write_file(&e, job);
    sqlite3_close(e.schema);
    sm_sql_catalog_close(&e.catalog);
    sm_sqlite_writer_fini(&e.file);
    SM_VEC_FINI(&e.roots);
    SM_VEC_FINI(&e.text_bytes);
    return status;
}

const sm_writer sm_writer_sqlite = {"sqlite", SM_PATTERNS("*.sqlite", "*.sqlite3", "*.db"), SM_HOLDS_ALL,
                                    write_sqlite};

void sm_sqlite_load_options(sm_load_options *options)
{
    sm_read_options *read = &options->read;
    read->lines = read->addresses = read->labels = read->runs = true;
    read->events = sm_load_option_on_sums(options) ? SM_EVENTS_NONE : SM_EVENTS_KEEP;
    options->adds_live = read->events == SM_EVENTS_KEEP;
    options->is_for_sql = options->is_of_runs = options->drops_secrets = true;
}
