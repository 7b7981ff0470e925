/* Running a query, or saying what is wrong with it. */
#include "sql/database.h"

#include "base/text.h"
#include "sql/answer.h"
#include "sql/catalog.h"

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

#define NO_TABLE "no such table: "

/* Words the database's last error, with its place in `query` and the names on offer. Never SM_OK. */
static sm_status explain_error(const sm_sql_catalog *catalog, const char *query, sm_error *error)
{
    if (sqlite3_errcode(catalog->db) == SQLITE_NOMEM)
        return SM_ERR_MEMORY;
    int offset = sqlite3_error_offset(catalog->db);
    sm_error reason, list = {0};
    sm_error_set(&reason, "%.200s", sqlite3_errmsg(catalog->db));
    sm_suggestion suggestion = {.typed = sm_slice_of(reason.message)};
    bool is_table = sm_slice_skip(&suggestion.typed, NO_TABLE);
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
    sm_sql_catalog sql = {0};
    sqlite3_stmt *statement = NULL;
    sm_status status = sm_sql_catalog_open(&sql, query);
    status = status ? status : prepare(&sql, text, &statement, &query->user.error);
    status = status ? status : sm_sql_answer(report, statement, limit, &query->user.error);
    report->profile = sql.profile;
    sqlite3_finalize(statement);
    sm_sql_catalog_close(&sql);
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
static sm_status try_without_events(const char *query, bool *reads_runs, bool *lacks_table, sm_error *error)
{
    sm_profile *empty = sm_profile_new();
    sm_sql_catalog sql = {0};
    sqlite3_stmt *statement = NULL;
    sm_status status = empty ? sm_sql_catalog_open_profile(&sql, empty) : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < sql.tables.count; i++)
        sql.tables.at[i]->load = load_nothing;
    status = status ? status : prepare(&sql, query, &statement, error);
    *lacks_table = status == SM_ERR_NOT_FOUND && sm_slice_starts(sm_slice_of(error->message), NO_TABLE);
    *reads_runs = status && mentions(query, "runs");
    for (size_t i = 0; i < sql.tables.count; i++)
        *reads_runs |= !sql.tables.at[i]->load && strcmp(sql.tables.at[i]->name, "runs") == 0;
    sqlite3_finalize(statement);
    sm_sql_catalog_close(&sql);
    sm_profile_free(empty);
    return status;
}

sm_status sm_sql_load_options(const char *text, sm_load_options *options, sm_error *error)
{
    sm_status status = try_without_events(text, &options->is_of_runs, &options->needs_events, error);
    sm_read_options *read = &options->read;
    read->runs = options->is_of_runs || (mentions(text, "sums") && mentions(text, "run"));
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
