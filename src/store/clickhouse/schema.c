/* Version 1 of the schema. It is a stored format: see docs/formats/store-clickhouse.md before changing
 * anything. */
#include "store/clickhouse/schema.h"

#include "store/clickhouse/durability.h"
#include "store/clickhouse/error.h"
#include "store/clickhouse/shards.h"

enum { VERSION = 1 };

typedef struct definition {
    const char *columns, *engine, *sharding;
} definition;

static const definition DEFINITIONS[SM_CH_TABLE_COUNT] = {
    [SM_CH_PROFILES] =
        {"service String, time UInt32, nanos UInt32, id_high UInt64, id_low UInt64, kind UInt64, "
         "epoch UInt32, nonce UInt64, upload UInt64 DEFAULT bitXor(nonce, toUInt64(randConstant())), "
         "piece UInt32, pieces UInt32, namesakes Array(UInt64), "
         "label_keys Array(String), label_values Array(String), label_units Array(String), "
         "label_is_number Array(UInt8), "
         "part UInt8, totals Array(Int64), stacks Array(UInt64), amounts Array(Array(Int64))",
         "MergeTree() PARTITION BY (service, intDiv(time, 86400)) ORDER BY (service, time) "
         "SETTINGS index_granularity = 1024",
         "id_high"},
    [SM_CH_STACKS] =
        {"service String, week UInt32, level UInt8, id UInt64, parent UInt64, frames Array(UInt64)",
         "ReplacingMergeTree() PARTITION BY (service, week) ORDER BY (level, id) "
         "SETTINGS index_granularity = 1024",
         "id"},
    [SM_CH_FRAMES] = {"service String, week UInt32, id UInt64, "
                      "name String, file String, module String, link_name String, "
                      "start_line UInt32, start_column UInt32, "
                      "line_file String, line UInt32, line_column UInt32, "
                      "recursion String, inlined UInt8, folded UInt8, address UInt64, "
                      "mapping_path String, build_id String, mapping_start UInt64, mapping_end UInt64, "
                      "file_offset UInt64, load_bias UInt64",
                      "ReplacingMergeTree() PARTITION BY (service, week) ORDER BY id "
                      "SETTINGS index_granularity = 1024",
                      "id"},
    [SM_CH_KINDS] = {"id UInt64, metrics Array(String), units Array(String), description String",
                     "ReplacingMergeTree() ORDER BY id", "id"},
    [SM_CH_DROPS] = {"epoch UInt32, service String, before_time UInt32", "MergeTree() ORDER BY epoch",
                     "epoch"},
    [SM_CH_META] = {"version UInt32, cluster_name String, url String, instance UInt64 DEFAULT rand64()",
                    "MergeTree() ORDER BY version", "instance"},
    [SM_CH_EXTRAS] = {"service String, time UInt32, id_high UInt64, id_low UInt64, epoch UInt32, "
                      "run_id_high UInt64, run_id_low UInt64, trace_id_high UInt64, trace_id_low UInt64, "
                      "file_size UInt32, file_checksum UInt64, piece UInt32, file_bytes String",
                      "MergeTree() PARTITION BY (service, intDiv(time, 86400)) ORDER BY (service, time) "
                      "SETTINGS index_granularity = 1024",
                      "id_high"},
};

const char *sm_ch_schema_columns(sm_ch_table table)
{
    return DEFINITIONS[table].columns;
}

static bool lacks_tables(const sm_ch *ch)
{
    return ch->server_code == SM_CH_UNKNOWN_TABLE || ch->server_code == SM_CH_UNKNOWN_DATABASE;
}

static sm_status check_version(const sm_ch *ch, uint32_t version, sm_error *error)
{
    if (version == VERSION)
        return SM_OK;
    return sm_fail(error, SM_ERR_FORMAT,
                   "%s: the store's schema is version %" PRIu32 ", and this stackmill knows only version %d; "
                   "use a newer stackmill",
                   sm_ch_client_name(ch->client), version, VERSION);
}

static sm_status read_meta(sm_ch *ch, const char *suffix, bool *exists, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT version, cluster_name FROM ");
    sm_ch_sql_local_table(ch, SM_CH_META);
    sm_ch_sql(ch, "%s ORDER BY version DESC LIMIT 1", suffix);
    sm_status status = sm_ch_select(ch, &reply, error);
    *exists = !status && reply.rest.size;
    if (!*exists)
        return lacks_tables(ch) ? SM_OK : status;
    uint32_t version = sm_reply_u32(&reply);
    sm_buffer_add(&ch->cluster, sm_reply_text(&reply));
    SM_TRY(ch->cluster.status);
    SM_TRY(sm_ch_check(ch, &reply, error));
    return check_version(ch, version, error);
}

/* A shard whose tables were made through another has no record of its own. */
static sm_status find_store(sm_ch *ch, bool *exists, bool *has_record, sm_error *error)
{
    SM_TRY(read_meta(ch, "", has_record, error));
    *exists = *has_record;
    return *exists ? SM_OK : read_meta(ch, "_all", exists, error);
}

sm_status sm_ch_schema_open(sm_ch *ch, sm_error *error)
{
    bool exists, has_record;
    SM_TRY(find_store(ch, &exists, &has_record, error));
    if (exists)
        return SM_OK;
    return sm_fail(error, SM_ERR_NOT_FOUND, "%s: there is no store yet; `stackmill store init` makes one",
                   sm_ch_client_name(ch->client));
}

static void sql_cluster(sm_ch *ch)
{
    sm_ch_quote(&ch->sql, sm_buffer_slice(&ch->cluster));
}

/* Explains a failure, if shards without tables are its cause; a server can report those as out of reach. The
 * inner condition runs on each shard, which knows its own number. */
static sm_status name_bare_shards(sm_ch *ch, sm_status failure, sm_error *error)
{
    if (!ch->cluster.count || (!lacks_tables(ch) && ch->server_code != SM_CH_ALL_CONNECTION_TRIES_FAILED))
        return failure;
    sm_error ignored;
    sm_reply reply;
    sm_ch_sql(ch, "SELECT toUInt32(shard_num), host_name FROM system.clusters WHERE cluster = ");
    sql_cluster(ch);
    sm_ch_sql(ch, " AND shard_num NOT IN (SELECT shard_num FROM cluster(");
    sql_cluster(ch);
    sm_ch_sql(ch, ", 'system', 'clusters') WHERE is_local AND cluster = ");
    sql_cluster(ch);
    sm_ch_sql(ch, " AND 'meta_all' IN (SELECT name FROM system.tables WHERE database = ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    sm_ch_sql(ch, ")) ORDER BY shard_num");
    if (sm_ch_select(ch, &reply, &ignored) || !reply.rest.size)
        return failure;
    sm_error_set(error,
                 "%s: not every shard has the store's tables yet; run `stackmill store init --cluster %s` "
                 "with the URL of each that lacks them",
                 sm_ch_client_name(ch->client), sm_buffer_string(&ch->cluster));
    for (const char *separator = ":"; sm_reply_has_more(&reply); separator = ",") {
        uint32_t shard = sm_reply_u32(&reply);
        sm_slice host = sm_reply_text(&reply);
        sm_error_append(error, "%s shard %" PRIu32 " (%.*s)", separator, shard, SM_SLICE_ARGS(host));
    }
    return SM_ERR_NOT_FOUND;
}

sm_status sm_ch_schema_check(sm_ch *ch, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT max(version), sum(instance) FROM ");
    sm_ch_sql_table(ch, SM_CH_META);
    sm_status status = sm_ch_select(ch, &reply, error);
    if (status)
        return name_bare_shards(ch, status, error);
    uint32_t version = sm_reply_u32(&reply);
    ch->instance = sm_reply_u64(&reply);
    SM_TRY(sm_ch_check(ch, &reply, error));
    return check_version(ch, version, error);
}

/* Plain tables on replicas would drift apart after a failed push, and answers would differ by replica. */
static sm_status check_cluster(sm_ch *ch, sm_error *error)
{
    uint64_t replicas, replicated;
    sm_ch_sql(ch, "SELECT toUInt64(max(replica_num)) FROM system.clusters WHERE cluster = ");
    sql_cluster(ch);
    SM_TRY(sm_ch_select_number(ch, &replicas, error));
    if (!replicas)
        return sm_fail(error, SM_ERR_NOT_FOUND, "%s: the server's remote_servers has no cluster '%s'",
                       sm_ch_client_name(ch->client), sm_buffer_string(&ch->cluster));
    sm_ch_sql(
        ch, "SELECT count() FROM system.tables WHERE match(engine, '^(Replicated|Shared)') AND database = ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    SM_TRY(sm_ch_select_number(ch, &replicated, error));
    if (replicas == 1 || replicated >= SM_CH_EXTRAS)
        return SM_OK;
    return sm_fail(
        error, SM_ERR_ARGUMENT,
        "%s: cluster '%s' has replicas, so first make its tables with Replicated or Shared engines, as the "
        "manual's store-clickhouse.md describes",
        sm_ch_client_name(ch->client), sm_buffer_string(&ch->cluster));
}

static sm_status make_table(sm_ch *ch, sm_ch_table table, bool relays, sm_error *error)
{
    const definition *made = &DEFINITIONS[table];
    sm_ch_sql(ch, "CREATE TABLE IF NOT EXISTS ");
    sm_ch_sql_local_table(ch, table);
    sm_ch_sql_relay(ch, relays);
    sm_ch_sql(ch, " (%s) ENGINE = %s", made->columns, made->engine);
    SM_TRY(sm_ch_execute(ch, error));
    if (!ch->cluster.count)
        return SM_OK;
    sm_ch_sql(ch, "CREATE TABLE IF NOT EXISTS ");
    sm_ch_sql_table(ch, table);
    sm_ch_sql_relay(ch, relays);
    sm_ch_sql(ch, " (%s) ENGINE = Distributed(", made->columns);
    sql_cluster(ch);
    sm_ch_sql(ch, ", ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    sm_ch_sql(ch, ", %s, %s)", sm_ch_table_name(table), made->sharding);
    return sm_ch_execute(ch, error);
}

static sm_status write_meta(sm_ch *ch, sm_error *error)
{
    sm_ch_sql(ch, "INSERT INTO ");
    sm_ch_sql_local_table(ch, SM_CH_META);
    sm_ch_sql(ch, " (version, cluster_name, url) SELECT toUInt32(%d) AS v, ", VERSION);
    sql_cluster(ch);
    sm_ch_sql(ch, " AS c, ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_name(ch->client)));
    sm_ch_sql(ch, " AS u");
    return sm_ch_execute(ch, error);
}

static sm_status make_tables(sm_ch *ch, sm_error *error)
{
    bool relays;
    if (ch->cluster.count)
        SM_TRY(check_cluster(ch, error));
    SM_TRY(sm_ch_can_relay(ch, &relays, error));
    sm_ch_sql(ch, "CREATE DATABASE IF NOT EXISTS `%s`", sm_ch_client_database(ch->client));
    sm_ch_sql_relay(ch, relays);
    SM_TRY(sm_ch_execute(ch, error));
    /* Beside Replicated tables a plain one would drift apart, so the last is left for their owner to make. */
    bool is_replicated, has_extras;
    SM_TRY(sm_ch_is_replicated(ch, &is_replicated, error));
    SM_TRY(sm_ch_has_table(ch, SM_CH_EXTRAS, &has_extras, error));
    for (sm_ch_table table = 0; table < SM_CH_TABLE_COUNT; table++) {
        if (table != SM_CH_EXTRAS || has_extras || !is_replicated)
            SM_TRY(make_table(ch, table, relays, error));
    }
    SM_TRY(sm_ch_set_quorum(ch, error));
    return sm_ch_sync_tables(ch, relays, error);
}

sm_status sm_ch_schema_make(sm_ch *ch, const char *cluster, sm_error *error)
{
    bool exists, has_record;
    SM_TRY(find_store(ch, &exists, &has_record, error));
    if (exists && cluster && !sm_slice_is(sm_buffer_slice(&ch->cluster), cluster))
        return sm_fail(error, SM_ERR_ARGUMENT, "%s: the store exists, and is not on cluster '%s'",
                       sm_ch_client_name(ch->client), cluster);
    if (!exists && cluster)
        sm_buffer_text(&ch->cluster, cluster);
    SM_TRY(ch->cluster.status);
    SM_TRY(make_tables(ch, error));
    return has_record ? SM_OK : write_meta(ch, error);
}
