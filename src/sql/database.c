/* Opening the database, keeping it read-only, and running a query. */
#include "sql/database.h"

#include "base/text.h"
#include "sql/catalog.h"
#include "sql/error.h"

void *sm_sql_allocate(sm_sql_catalog *catalog, size_t count, size_t size)
{
    if (SM_VEC_RESERVE(&catalog->owned, catalog->owned.count + 1))
        return NULL;
    return catalog->owned.at[catalog->owned.count++] = calloc(count, size);
}

sm_status sm_sql_add_table(sm_sql_catalog *catalog, const sm_sql_vtab *table)
{
    sm_sql_vtab *copy = sm_sql_allocate(catalog, 1, sizeof *copy);
    if (!copy)
        return SM_ERR_MEMORY;
    *copy = *table;
    copy->context = copy->context ? copy->context : catalog;
    SM_TRY(SM_VEC_PUSH(&catalog->tables, copy));
    return sm_sql_vtab_create(catalog->db, copy) ? SM_ERR_MEMORY : SM_OK;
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

sm_status sm_sql_new(const sm_profile *profile, sm_metric_id metric, sm_sql **sql)
{
    sm_sql_catalog *catalog = *sql = calloc(1, sizeof *catalog);
    if (!catalog)
        return SM_ERR_MEMORY;
    catalog->profile = profile;
    catalog->metric = metric;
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
    SM_TRY(sm_sql_add_events(catalog));
    SM_TRY(sm_sql_add_dictionaries(catalog));
    SM_TRY(sm_sql_add_perfetto_views(catalog));
    sqlite3_set_authorizer(catalog->db, authorize, NULL);
    return SM_OK;
}

void sm_sql_free(sm_sql *sql)
{
    if (!sql)
        return;
    sqlite3_close(sql->db);
    for (size_t i = 0; i < sql->owned.count; i++)
        free(sql->owned.at[i]);
    SM_VEC_FINI(&sql->owned);
    SM_VEC_FINI(&sql->tables);
    sm_pool_fini(&sql->words);
    sm_graph_fini(&sql->graph);
    sm_tree_fini(&sql->tree);
    sm_u32_vec *lists[] = {&sql->flat_rows,   &sql->edge_rows,  &sql->stack_depths,
                           &sql->node_depths, &sql->label_sets, &sql->label_rows};
    for (size_t i = 0; i < SM_COUNT(lists); i++)
        SM_VEC_FINI(lists[i]);
    free(sql);
}

/* Finalize `*statement` whether or not this succeeds. */
static sm_status prepare(sm_sql *sql, const char *query, sqlite3_stmt **statement, sm_error *error)
{
    const char *rest;
    int code = sqlite3_prepare_v2(sql->db, query, -1, statement, &rest);
    if (code == SQLITE_AUTH || (*statement && !sqlite3_stmt_readonly(*statement)))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "the tables are read-only, and only SELECT runs; WITH can name a subquery");
    if (code)
        return sm_sql_explain_error(sql, query, error);
    if (!*statement)
        return sm_fail(error, SM_ERR_ARGUMENT, "the query is empty");
    sqlite3_stmt *second;
    bool has_more = sqlite3_prepare_v2(sql->db, rest, -1, &second, NULL) || second;
    sqlite3_finalize(second);
    return has_more
               ? sm_fail(error, SM_ERR_ARGUMENT, "the query must be one statement; WITH can name a subquery")
               : SM_OK;
}

sm_status sm_sql_query(sm_sql *sql, const char *query, size_t limit, sm_sql_answer *answer, sm_error *error)
{
    sqlite3_stmt *statement = NULL;
    sm_status status = prepare(sql, query, &statement, error);
    if (!status)
        status = sm_sql_answer_fill(answer, statement, limit, error);
    sqlite3_finalize(statement);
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

/* Inputs name their own event tables, so a query needs events if it names what an empty profile lacks. */
static sm_status try_without_events(const char *query, sm_error *error)
{
    sm_profile *empty = sm_profile_new();
    sm_sql *sql = NULL;
    sqlite3_stmt *statement = NULL;
    sm_status status = empty ? sm_sql_new(empty, SM_NO_METRIC, &sql) : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < sql->tables.count; i++)
        sql->tables.at[i]->is_loaded = true;
    if (!status)
        status = prepare(sql, query, &statement, error);
    sqlite3_finalize(statement);
    sm_sql_free(sql);
    sm_profile_free(empty);
    return status;
}

sm_status sm_sql_needs_of(const char *query, sm_sql_needs *needs, sm_error *error)
{
    sm_status status = try_without_events(query, error);
    needs->events = status == SM_ERR_NOT_FOUND || mentions(query, "table_info") || mentions(query, "sqlite_");
    needs->labels = mentions(query, "label") || mentions(query, "process") || mentions(query, "thread") ||
                    selects_all(query);
    needs->places =
        mentions(query, "frames") || mentions(query, "mappings") || mentions(query, "stack_profile_");
    needs->tree = mentions(query, "tree");
    needs->live = mentions(query, "live") || mentions(query, "at_peak") || mentions(query, "table_info") ||
                  selects_all(query);
    needs->metric =
        needs->tree || mentions(query, "flat") || mentions(query, "edges") || mentions(query, "sums");
    if (status != SM_ERR_NOT_FOUND)
        return status;
    error->message[0] = '\0';
    return SM_OK;
}
