/* Every setting by which an account's profile could make a statement give another answer, do part of its
 * work, or fail for no reason of size. Limits on time, rows and memory stay in force, as errors.
 *
 * They are sent even where they are the account's own, since other shards may use another account. */
#include "store/clickhouse/settings.h"

#include "base/number.h"

/* ALWAYS: 18.16 has it. NEWER: it does not. EARLY: nor that, and it bears on the question about settings. */
typedef enum age { ALWAYS, NEWER, EARLY } age;

static const struct setting {
    const char *name, *value; /* the value needs no escaping in a URL */
    age age;
    sm_ch_action action; /* those for a SELECT go with every statement, since any may hold one */
} SETTINGS[] = {
    /* Which rows come back. The EARLY ones are in order of their release. */
    {"offset", "0", EARLY, SM_CH_SELECT},
    {"implicit_transaction", "0", EARLY, SM_CH_SELECT},
    {"additional_result_filter", "", EARLY, SM_CH_SELECT},
    {"additional_table_filters", "", EARLY, SM_CH_SELECT},
    {"dialect", "clickhouse", EARLY, SM_CH_SELECT},
    {"use_query_cache", "0", EARLY, SM_CH_SELECT},
    {"make_distributed_plan", "0", EARLY, SM_CH_SELECT},
    {"limit", "0", NEWER, SM_CH_SELECT},
    {"extremes", "0", ALWAYS, SM_CH_SELECT},
    {"final", "0", NEWER, SM_CH_SELECT},
    {"apply_deleted_mask", "1", NEWER, SM_CH_SELECT},

    /* Whether a limit cuts the answer short. */
    {"read_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"read_overflow_mode_leaf", "throw", NEWER, SM_CH_SELECT},
    {"group_by_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"sort_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"result_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"timeout_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"timeout_overflow_mode_leaf", "throw", NEWER, SM_CH_SELECT},
    {"set_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"join_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"transfer_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},
    {"distinct_overflow_mode", "throw", ALWAYS, SM_CH_SELECT},

    /* What the SQL means, and the types of its result. */
    {"aggregate_functions_null_for_empty", "0", NEWER, SM_CH_SELECT},
    {"empty_result_for_aggregation_by_empty_set", "0", ALWAYS, SM_CH_SELECT},
    {"count_distinct_implementation", "uniqExact", ALWAYS, SM_CH_SELECT},
    {"group_by_use_nulls", "0", NEWER, SM_CH_SELECT},
    {"join_use_nulls", "0", ALWAYS, SM_CH_SELECT},
    {"join_default_strictness", "ALL", ALWAYS, SM_CH_SELECT},
    {"any_join_distinct_right_table_keys", "0", NEWER, SM_CH_SELECT},
    {"prefer_column_name_to_alias", "0", NEWER, SM_CH_SELECT},
    {"decimal_check_overflow", "1", ALWAYS, SM_CH_SELECT},

    /* Demands that a statement use an index. */
    {"force_index_by_date", "0", ALWAYS, SM_CH_SELECT},
    {"force_primary_key", "0", ALWAYS, SM_CH_SELECT},
    {"force_optimize_projection", "0", NEWER, SM_CH_SELECT},
    {"force_optimize_projection_name", "", NEWER, SM_CH_SELECT},
    {"force_optimize_skip_unused_shards", "0", NEWER, SM_CH_SELECT},

    /* Every shard takes part, with all its rows. */
    {"skip_unavailable_shards", "0", ALWAYS, SM_CH_SELECT},
    {"optimize_skip_unused_shards", "0", NEWER, SM_CH_SELECT},
    {"distributed_group_by_no_merge", "0", ALWAYS, SM_CH_SELECT},
    {"max_parallel_replicas", "1", ALWAYS, SM_CH_SELECT},
    {"parallel_replicas_count", "0", ALWAYS, SM_CH_SELECT},
    {"allow_experimental_parallel_reading_from_replicas", "0", NEWER, SM_CH_SELECT},

    /* Progress would be sent after a status of 200, before it is known to be true. */
    {"send_progress_in_http_headers", "0", ALWAYS, SM_CH_SELECT},

    /* The answer to an insert comes after its rows are on their shards. */
    {"insert_distributed_sync", "1", ALWAYS, SM_CH_INSERT},
    {"distributed_foreground_insert", "1", NEWER, SM_CH_INSERT},
    {"async_insert", "0", NEWER, SM_CH_INSERT},
    {"insert_quorum_parallel", "0", NEWER, SM_CH_INSERT}, /* or select_sequential_consistency does nothing */
    {"insert_shard_id", "0", NEWER, SM_CH_INSERT},
    {"parallel_distributed_insert_select", "0", NEWER, SM_CH_INSERT},

    /* Every row is taken, even one that was inserted before, since a drop may have removed it. */
    {"insert_deduplicate", "0", ALWAYS, SM_CH_INSERT},
    {"deduplicate_insert", "disable", NEWER, SM_CH_INSERT},
    {"deduplicate_insert_select", "disable", NEWER, SM_CH_INSERT},
    {"insert_deduplication_token", "", NEWER, SM_CH_INSERT},
    {"input_format_allow_errors_num", "0", ALWAYS, SM_CH_INSERT},
    {"input_format_allow_errors_ratio", "0", ALWAYS, SM_CH_INSERT},
    {"input_format_connection_handling", "0", NEWER, SM_CH_INSERT},

    /* The rows stay in one block, which is what the server writes whole or not at all. */
    {"max_insert_block_size", "4000000000", ALWAYS, SM_CH_INSERT},
    {"max_insert_block_size_bytes", "0", NEWER, SM_CH_INSERT},
    {"min_insert_block_size_rows", "4000000000", ALWAYS, SM_CH_INSERT},
    {"min_insert_block_size_bytes", "4000000000", ALWAYS, SM_CH_INSERT},
    {"input_format_max_block_size_bytes", "0", NEWER, SM_CH_INSERT},
    {"input_format_max_block_wait_ms", "0", NEWER, SM_CH_INSERT},

    /* Tables are made as written, and a failure on any host is reported. */
    {"data_type_default_nullable", "0", NEWER, SM_CH_DDL},
    {"restore_replace_external_engines_to_null", "0", NEWER, SM_CH_DDL},
    {"distributed_ddl_output_mode", "throw", NEWER, SM_CH_DDL},
    {"distributed_ddl_task_timeout", "180", ALWAYS, SM_CH_DDL},
    {"replication_alter_partitions_sync", "1", ALWAYS, SM_CH_DDL},
    {"mutations_sync", "0", NEWER, SM_CH_DDL}, /* a drop has work to do before it waits for them */
};

_Static_assert(SM_COUNT(SETTINGS) <= SM_CH_MOST_SETTINGS, "sm_ch_settings has a flag for each");

void sm_ch_settings_write(const sm_ch_settings *settings, sm_ch_action action, sm_buffer *url)
{
    for (size_t i = 0; i < SM_COUNT(SETTINGS); i++) {
        const struct setting *setting = &SETTINGS[i];
        if ((setting->age == ALWAYS || settings->has[i]) &&
            (setting->action == SM_CH_SELECT || setting->action == action))
            sm_buffer_printf(url, "&%s=%s", setting->name, setting->value);
    }
    sm_buffer_printf(url, "&select_sequential_consistency=%d",
                     settings->release >= SM_CH_FIRST_RELEASE_WITH_MAJORITY);
}

/* The answer is one row, which no `limit` can shorten. */
void sm_ch_settings_ask(sm_buffer *sql)
{
    sm_buffer_text(sql, "SELECT version(), groupArray(name) FROM system.settings WHERE name IN (");
    for (size_t i = 0; i < SM_COUNT(SETTINGS); i++)
        sm_buffer_printf(sql, "%s'%s'", i ? ", " : "", SETTINGS[i].name);
    sm_buffer_text(sql, ") FORMAT TabSeparated");
}

static unsigned release_of(sm_slice version)
{
    sm_slice major, minor;
    uint64_t year, month;
    bool is_sound = sm_slice_next(&version, '.', &major) && sm_slice_next(&version, '.', &minor) &&
                    sm_parse_u64(major, &year) && sm_parse_u64(minor, &month) && year < 1000 && month < 100;
    return is_sound ? (unsigned)(year * 100 + month) : 0;
}

/* As in: 18.16.1<tab>['extremes','skip_unavailable_shards'] */
bool sm_ch_settings_learn(sm_ch_settings *settings, sm_slice reply)
{
    sm_ch_settings found = {.release = release_of(reply)};
    for (sm_slice name; sm_slice_next(&reply, '\'', &name);)
        for (size_t i = 0; i < SM_COUNT(SETTINGS); i++)
            found.has[i] |= sm_slice_is(name, SETTINGS[i].name);
    for (size_t i = 0; i < SM_COUNT(SETTINGS); i++)
        if (SETTINGS[i].age == ALWAYS && !found.has[i])
            return false;
    *settings = found;
    return found.release;
}

bool sm_ch_settings_guess(sm_ch_settings *settings, unsigned attempt)
{
    *settings = (sm_ch_settings){0};
    unsigned seen = 0;
    for (size_t i = SM_COUNT(SETTINGS); i--;)
        settings->has[i] = SETTINGS[i].age == EARLY && seen++ >= attempt;
    return attempt < seen;
}
