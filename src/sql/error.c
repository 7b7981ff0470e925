/* Showing where a query is wrong, and what it could have named. */
#include "sql/error.h"

#include "base/text.h"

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

sm_status sm_sql_explain_error(const sm_sql_catalog *catalog, const char *query, sm_error *error)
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
