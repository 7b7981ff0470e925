/* Views with the names and columns of Perfetto's trace_processor. A process's `upid` is its pid, and a
 * thread's `utid` its tid. */
#include "sql/catalog.h"

static const char stack_views[] =
    "CREATE VIEW stack_profile_mapping AS SELECT id, build_id, file_offset AS exact_offset,"
    " file_offset AS start_offset, start, \"end\", load_bias, path AS name FROM mappings;"
    "CREATE VIEW stack_profile_frame AS SELECT id, function AS name, mapping_id AS mapping,"
    " coalesce(address, 0) AS rel_pc, iif(file IS NULL, NULL, id) AS symbol_set_id,"
    " NULL AS deobfuscated_name FROM frames;"
    "CREATE VIEW stack_profile_symbol AS SELECT id, id AS symbol_set_id, function AS name,"
    " file AS source_file, line AS line_number, inlined FROM frames WHERE file IS NOT NULL;"
    "CREATE VIEW stack_profile_callsite AS SELECT id, depth, parent_id, frame_id FROM stacks;";

static const char sample_view[] =
    "CREATE VIEW perf_sample AS SELECT id, ts, tid AS utid, cpu_id AS cpu, NULL AS cpu_mode,"
    " stack_id AS callsite_id, NULL AS unwind_error, NULL AS perf_session_id FROM samples;";

/* A row of a dump stands for many blocks; any other row for one call of the allocator. */
static const char dump_view[] =
    "CREATE VIEW heap_profile_allocation AS SELECT id, ts, pid AS upid, heap AS heap_name,"
    " stack_id AS callsite_id, coalesce(allocations - frees, (size > 0) - (freed > 0)) AS count,"
    " size - freed AS size FROM heap;";
static const char allocation_view[] =
    "CREATE VIEW heap_profile_allocation AS SELECT id, ts, pid AS upid, NULL AS heap_name,"
    " stack_id AS callsite_id, (size > 0) - (freed > 0) AS count, size - freed AS size FROM heap;";

/* They do without label(), which an exported file lacks. */
static const char task_views[] =
    "CREATE VIEW process AS SELECT pid AS id, pid AS upid, pid, max(value) AS name FROM (%s) t"
    " LEFT JOIN labels l ON l.labels_id = t.labels_id AND key = 'process' WHERE pid IS NOT NULL GROUP BY pid;"
    "CREATE VIEW thread AS SELECT tid AS id, tid AS utid, tid, max(pid) AS upid, max(value) AS name FROM "
    "(%s) t"
    " LEFT JOIN labels l ON l.labels_id = t.labels_id AND key = 'thread' WHERE tid IS NOT NULL GROUP BY tid;";

/* The text is ours, so only memory can fail. */
static sm_status create(sm_sql_catalog *catalog, const char *views)
{
    return !views || sqlite3_exec(catalog->db, views, NULL, NULL, NULL) ? SM_ERR_MEMORY : SM_OK;
}

static sm_status create_task_views(sm_sql_catalog *catalog)
{
    const sm_profile *profile = catalog->profile;
    sqlite3_str *text = sqlite3_str_new(catalog->db);
    for (size_t i = 0; i < profile->tables.count; i++)
        sqlite3_str_appendf(text, "%sSELECT DISTINCT pid, tid, labels_id FROM \"%w\"", i ? " UNION " : "",
                            sm_profile_text(profile, profile->tables.at[i].name).at);
    char *tasks = sqlite3_str_finish(text), *views = tasks ? sqlite3_mprintf(task_views, tasks, tasks) : NULL;
    sm_status status = create(catalog, views);
    sqlite3_free(tasks);
    sqlite3_free(views);
    return status;
}

sm_status sm_sql_add_perfetto_views(sm_sql_catalog *catalog)
{
    const sm_profile *profile = catalog->profile;
    const sm_events *heap = sm_profile_find_table(profile, SM_SLICE("heap"));
    SM_TRY(create(catalog, stack_views));
    if (sm_profile_find_table(profile, SM_SLICE("samples")))
        SM_TRY(create(catalog, sample_view));
    if (heap) {
        bool has_dumps = sm_profile_find_column(profile, heap, SM_SLICE("frees")) != SM_NO_COLUMN;
        SM_TRY(create(catalog, has_dumps ? dump_view : allocation_view));
    }
    return profile->tables.count ? create_task_views(catalog) : SM_OK;
}
