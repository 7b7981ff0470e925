/* Opening the database, keeping it read-only, and running a query or saying what is wrong with it. */
#include "sql/database.h"

#include "base/text.h"
#include "sql/answer.h"
#include "sql/catalog.h"

sm_status sm_sql_add_tables(sm_sql_catalog *catalog, const sm_sql_vtab *tables, size_t count)
{
    sm_sql_vtab *copies = SM_ARENA_ARRAY(&catalog->arena, sm_sql_vtab, count);
    for (size_t i = 0; i < count; i++) {
        if (!copies || SM_VEC_PUSH(&catalog->tables, &copies[i]))
            return SM_ERR_MEMORY;
        copies[i] = tables[i];
        copies[i].catalog = catalog;
        if (sm_sql_vtab_create(catalog->db, &copies[i]))
            return SM_ERR_MEMORY;
    }
    return SM_OK;
}

static int authorize(void *context, int action, const char *name, const char *detail, const char *schema,
                     const char *view)
{
    (void)context, (void)detail, (void)schema, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_PRAGMA:
        return sqlite3_stricmp(name, "table_info") == 0 ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_UPDATE: /* SQLite asks this when a virtual table declares its columns */
        return strcmp(name, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

static sm_status open_database(sm_sql_catalog *catalog)
{
    if (sqlite3_open_v2(":memory:", &catalog->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(catalog->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL))
        return SM_ERR_MEMORY;
    sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* Otherwise a misspelt name in double quotes is taken for a string. */
    sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(catalog->db, SQLITE_LIMIT_ATTACHED, 0);
    SM_TRY(sm_sql_add_functions(catalog));
    SM_TRY(sm_sql_add_costs(catalog));
    SM_TRY(sm_sql_add_runs(catalog));
    SM_TRY(sm_sql_add_events(catalog));
    SM_TRY(sm_sql_add_dictionaries(catalog));
    SM_TRY(sm_sql_add_perfetto_views(catalog));
    sqlite3_set_authorizer(catalog->db, authorize, NULL);
    return SM_OK;
}

static void close_database(sm_sql_catalog *sql)
{
    sqlite3_close(sql->db);
    SM_VEC_FINI(&sql->tables);
    sm_arena_fini(&sql->arena);
    sm_report_fini(&sql->flat);
    sm_report_fini(&sql->tree);
    sm_report_fini(&sql->runs);
    SM_VEC_FINI(&sql->edge_rows);
    free(sql->stack_depths);
    SM_VEC_FINI(&sql->label_sets);
    SM_VEC_FINI(&sql->label_rows);
}

enum { CONTEXT_BYTES = 60 };

static void show_place(const char *query, const char *place, sm_error *error)
{
    const char *start = place, *end = place;
    while (start > query && start[-1] != '\n' && place - start < CONTEXT_BYTES)
        start--;
    while (*end && *end != '\n' && end - place < CONTEXT_BYTES)
        end++;
    sm_error_point_at(error, sm_slice_between(start, end), place);
}

static void offer(sm_suggestion *suggestion, sm_error *list, const char *separator, const char *name)
{
    sm_suggestion_offer(suggestion, sm_slice_of(name));
    sm_error_append(list, "%s%s", separator, name);
}

static void offer_tables(const sm_sql_catalog *catalog, sm_suggestion *suggestion, sm_error *list)
{
    for (size_t i = 0; i < catalog->tables.count; i++)
        offer(suggestion, list, i ? ", " : "\nTables: ", catalog->tables.at[i]->name);
    sqlite3_stmt *views;
    sqlite3_prepare_v2(catalog->db, "SELECT group_concat(name, ', ') FROM sqlite_schema", -1, &views, NULL);
    if (sqlite3_step(views) == SQLITE_ROW)
        sm_error_append(list, "\nViews: %s", (const char *)sqlite3_column_text(views, 0));
    sqlite3_finalize(views);
}

static void offer_columns(const sm_sql_catalog *catalog, const char *query, sm_suggestion *suggestion,
                          sm_error *list)
{
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const sm_sql_vtab *table = catalog->tables.at[i];
        if (!sm_text_contains(sm_slice_of(query), sm_slice_of(table->name)))
            continue;
        sm_error_append(list, "\nColumns of %s", table->name);
        for (size_t k = 0; k < table->column_count; k++)
            offer(suggestion, list, k ? ", " : ": ", table->columns[k].name);
    }
}

/* Words the database's last error, with its place in `query` and the names on offer. Never SM_OK. */
static sm_status explain_error(const sm_sql_catalog *catalog, const char *query, sm_error *error)
{
    if (sqlite3_errcode(catalog->db) == SQLITE_NOMEM)
        return SM_ERR_MEMORY;
    int offset = sqlite3_error_offset(catalog->db);
    sm_error reason, list = {0};
    sm_error_set(&reason, "%.200s", sqlite3_errmsg(catalog->db));
    sm_suggestion suggestion = {.typed = sm_slice_of(reason.message)};
    bool is_table = sm_slice_skip(&suggestion.typed, "no such table: ");
    bool is_column = !is_table && sm_slice_skip(&suggestion.typed, "no such column: ");
    /* Newer versions of SQLite quote the name, and add advice. */
    sm_slice quoted = suggestion.typed;
    if (is_column && sm_slice_skip(&quoted, "\""))
        sm_slice_next(&quoted, '"', &suggestion.typed);
    if (is_column)
        offer_columns(catalog, query, &suggestion, &list);
    if (is_table || (is_column && !list.message[0]))
        offer_tables(catalog, &suggestion, &list);
    sm_error_set(error, "%s", reason.message);
    sm_suggestion_explain(&suggestion, error);
    /* SQLite gives no place for an unknown table. */
    const char *place = offset >= 0 && (size_t)offset <= strlen(query) ? query + offset
                        : is_table                                     ? strstr(query, suggestion.typed.at)
                                                                       : NULL;
    if (place)
        show_place(query, place, error);
    sm_error_append(error, "%s", list.message);
    return is_table || is_column ? SM_ERR_NOT_FOUND : SM_ERR_ARGUMENT;
}

/* Finalize `*statement` whether or not this succeeds. */
static sm_status prepare(sm_sql_catalog *sql, const char *query, sqlite3_stmt **statement, sm_error *error)
{
    const char *rest;
    int code = sqlite3_prepare_v2(sql->db, query, -1, statement, &rest);
    if (code == SQLITE_AUTH || (*statement && !sqlite3_stmt_readonly(*statement)))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "the tables are read-only, and only SELECT runs; WITH can name a subquery");
    if (code)
        return explain_error(sql, query, error);
    if (!*statement)
        return sm_fail(error, SM_ERR_ARGUMENT, "the query is empty");
    sqlite3_stmt *second;
    bool has_more = sqlite3_prepare_v2(sql->db, rest, -1, &second, NULL) || second;
    sqlite3_finalize(second);
    return has_more
               ? sm_fail(error, SM_ERR_ARGUMENT, "the query must be one statement; WITH can name a subquery")
               : SM_OK;
}

sm_status sm_report_sql(sm_report *report, sm_query *query, const char *text, size_t limit)
{
    sm_sql_catalog sql = {.query = query};
    SM_TRY(sm_query_sums(query, SM_NEED_ALL_METRICS, &sql.profile));
    const sm_source *eventless = sm_profile_find_eventless(sql.profile);
    if (eventless && sql.profile->tables.count && query->dataset->options.read.events == SM_EVENTS_KEEP)
        sm_warn(&query->warnings, "%s has only sums, so the event tables leave it out",
                sm_profile_text(sql.profile, eventless->path).at);
    sqlite3_stmt *statement = NULL;
    sm_status status = open_database(&sql);
    status = status ? status : prepare(&sql, text, &statement, &query->user.error);
    status = status ? status : sm_sql_answer(report, statement, limit, &query->user.error);
    report->profile = sql.profile;
    sqlite3_finalize(statement);
    close_database(&sql);
    return status;
}

static bool mentions(const char *query, const char *word)
{
    return sm_text_contains(sm_slice_of(query), sm_slice_of(word));
}

static bool selects_all(const char *query)
{
    const char *star = strchr(query, '*');
    while (star && star > query && star[-1] == '(') /* count(*) names no column */
        star = strchr(star + 1, '*');
    return star != NULL;
}

static sm_status load_nothing(sm_sql_vtab *table)
{
    (void)table;
    return SM_OK;
}

/* Inputs name their own event tables, so a query needs events if it names what an empty profile lacks. */
static sm_status try_without_events(const char *query, bool *reads_runs, sm_error *error)
{
    sm_profile *empty = sm_profile_new();
    sm_sql_catalog sql = {.profile = empty};
    sqlite3_stmt *statement = NULL;
    sm_status status = empty ? open_database(&sql) : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < sql.tables.count; i++)
        sql.tables.at[i]->load = load_nothing;
    status = status ? status : prepare(&sql, query, &statement, error);
    *reads_runs = status && mentions(query, "runs");
    for (size_t i = 0; i < sql.tables.count; i++)
        *reads_runs |= !sql.tables.at[i]->load && strcmp(sql.tables.at[i]->name, "runs") == 0;
    sqlite3_finalize(statement);
    close_database(&sql);
    sm_profile_free(empty);
    return status;
}

sm_status sm_sql_load_options(const char *text, sm_load_options *options, sm_error *error)
{
    sm_status status = try_without_events(text, &options->is_of_runs, error);
    sm_read_options *read = &options->read;
    read->runs = options->is_of_runs;
    if (status == SM_ERR_NOT_FOUND || mentions(text, "table_info") || mentions(text, "sqlite_"))
        read->events = SM_EVENTS_KEEP;
    read->labels =
        mentions(text, "label") || mentions(text, "process") || mentions(text, "thread") || selects_all(text);
    read->lines = read->addresses =
        mentions(text, "frames") || mentions(text, "mappings") || mentions(text, "stack_profile_");
    options->adds_live = mentions(text, "live") || mentions(text, "at_peak") ||
                         mentions(text, "table_info") || selects_all(text);
    options->any_metric = !mentions(text, "tree") && !mentions(text, "flat") && !mentions(text, "edges") &&
                          !mentions(text, "sums") && !options->is_of_runs;
    options->is_for_sql = true;
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}
