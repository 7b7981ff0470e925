/* Opening the database, and keeping it read-only. */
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

sm_status sm_sql_catalog_open_profile(sm_sql_catalog *catalog, const sm_profile *profile)
{
    catalog->profile = profile;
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
    SM_TRY(sm_sql_add_caveats(catalog)); /* last, since loading the others can give warnings */
    SM_TRY(sm_sql_add_perfetto_views(catalog));
    sqlite3_set_authorizer(catalog->db, authorize, NULL);
    return SM_OK;
}

sm_status sm_sql_catalog_open(sm_sql_catalog *catalog, sm_query *query)
{
    const sm_profile *profile;
    catalog->query = query;
    SM_TRY(sm_query_sums(query, SM_NEED_ALL_METRICS, &profile));
    const sm_source *eventless = sm_profile_find_eventless(profile);
    if (eventless && profile->tables.count && query->dataset->options.read.events == SM_EVENTS_KEEP)
        sm_warn(&query->warnings, "%s has only sums, so the event tables leave it out",
                sm_profile_text(profile, eventless->path).at);
    return sm_sql_catalog_open_profile(catalog, profile);
}

void sm_sql_catalog_close(sm_sql_catalog *catalog)
{
    sqlite3_close(catalog->db);
    SM_VEC_FINI(&catalog->tables);
    sm_arena_fini(&catalog->arena);
    sm_report_fini(&catalog->flat);
    sm_report_fini(&catalog->tree);
    sm_report_fini(&catalog->runs);
    SM_VEC_FINI(&catalog->edge_rows);
    free(catalog->stack_depths);
    SM_VEC_FINI(&catalog->label_sets);
    SM_VEC_FINI(&catalog->label_rows);
}
