/* Syncing is a setting of each table, which no insert can ask for, and a quorum is a setting of each insert.
 * SharedMergeTree needs neither: it writes to object storage and to Keeper before it answers. */
#include "store/clickhouse/durability.h"

#include "store/clickhouse/settings.h"
#include "store/clickhouse/shards.h"

enum { FIRST_RELEASE_THAT_SYNCS = 2010 };

/* A part is written by an insert, again by each merge, and on other replicas by a fetch. Each is set to 1. */
static const char *const SYNCING[] = {"fsync_after_insert", "fsync_part_directory",
                                      "min_rows_to_fsync_after_merge",
                                      "min_compressed_bytes_to_fsync_after_fetch"};

bool sm_ch_can_sync(const sm_ch *ch)
{
    return sm_ch_client_release(ch->client) >= FIRST_RELEASE_THAT_SYNCS;
}

/* Follows SELECT. Every account may read system.tables, for the tables that it may use. */
static void sql_from_tables(sm_ch *ch)
{
    sm_ch_sql(ch, " FROM system.tables WHERE database = ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    for (sm_ch_table table = 0; table < SM_CH_TABLE_COUNT; table++)
        sm_ch_sql(ch, "%s'%s'", table ? ", " : " AND name IN (", sm_ch_table_name(table));
    sm_ch_sql(ch, ")");
}

/* The subquery is not GLOBAL, so each shard that has a record answers for its own tables. */
static sm_status count_unsynced(sm_ch *ch, uint64_t *shards, sm_error *error)
{
    sm_ch_sql(ch, "SELECT count() FROM ");
    sm_ch_sql_table(ch, SM_CH_META);
    sm_ch_sql(ch, " WHERE toUInt8(version > 0) IN (SELECT toUInt8(1)");
    sql_from_tables(ch);
    sm_ch_sql(ch, " AND engine NOT LIKE 'Shared%%' AND NOT (1");
    for (size_t i = 0; i < SM_COUNT(SYNCING); i++)
        sm_ch_sql(ch, " AND match(engine_full, ' %s = .?(1|true).?(,|$)')", SYNCING[i]);
    sm_ch_sql(ch, "))");
    return sm_ch_select_number(ch, shards, error);
}

static sm_status count_engines(sm_ch *ch, const char *family, uint64_t *tables, sm_error *error)
{
    sm_ch_sql(ch, "SELECT count()");
    sql_from_tables(ch);
    sm_ch_sql(ch, " AND engine LIKE '%s%%'", family);
    return sm_ch_select_number(ch, tables, error);
}

sm_status sm_ch_sync_tables(sm_ch *ch, bool relays, sm_error *error)
{
    uint64_t shared;
    if (!sm_ch_can_sync(ch))
        return SM_OK;
    bool has_extras;
    SM_TRY(count_engines(ch, "Shared", &shared, error));
    SM_TRY(sm_ch_has_table(ch, SM_CH_EXTRAS, &has_extras, error));
    sm_ch_table end = has_extras ? SM_CH_TABLE_COUNT : SM_CH_EXTRAS;
    for (sm_ch_table table = 0; table < end && shared < end; table++) {
        sm_ch_sql(ch, "ALTER TABLE ");
        sm_ch_sql_local_table(ch, table);
        sm_ch_sql_relay(ch, relays);
        for (size_t i = 0; i < SM_COUNT(SYNCING); i++)
            sm_ch_sql(ch, "%s%s = 1", i ? ", " : " MODIFY SETTING ", SYNCING[i]);
        SM_TRY(sm_ch_execute(ch, error));
    }
    return SM_OK;
}

static sm_status sync_shards(sm_ch *ch, sm_error *error)
{
    sm_ch_shards shards;
    sm_status status = sm_ch_shards_init(&shards, ch, error);
    for (size_t i = 0; i < shards.count && !status; i++)
        status = sm_ch_sync_tables(&shards.at[i], shards.at[i].cluster.count, error);
    sm_ch_shards_fini(&shards);
    return status;
}

static sm_status require_sync(sm_ch *ch, sm_error *error)
{
    uint64_t unsynced;
    SM_TRY(count_unsynced(ch, &unsynced, error));
    if (!unsynced)
        return SM_OK;
    sm_error cause;
    sm_status status = sync_shards(ch, sm_error_blank(&cause));
    SM_TRY(count_unsynced(ch, &unsynced, error));
    if (!unsynced && !status)
        return SM_OK;
    return sm_fail(
        error, SM_ERR_IO,
        "%s: the tables do not sync what is inserted, so a power cut could lose it; run `stackmill "
        "store init`%s as an account that may alter them%s%s",
        sm_ch_client_name(ch->client), ch->cluster.count ? " with each shard's URL" : "", status ? ": " : "",
        status ? sm_error_text(&cause, status) : "");
}

sm_status sm_ch_is_replicated(sm_ch *ch, bool *is_replicated, sm_error *error)
{
    uint64_t tables;
    SM_TRY(count_engines(ch, "Replicated", &tables, error));
    *is_replicated = tables > 0;
    return SM_OK;
}

sm_status sm_ch_set_quorum(sm_ch *ch, sm_error *error)
{
    bool is_replicated;
    uint64_t replicas = 0;
    SM_TRY(sm_ch_is_replicated(ch, &is_replicated, error));
    if (!is_replicated)
        return SM_OK;
    if (sm_ch_client_release(ch->client) < SM_CH_FIRST_RELEASE_WITH_MAJORITY) {
        sm_ch_sql(ch, "SELECT toUInt64(max(total_replicas)) FROM system.replicas WHERE database = ");
        sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
        SM_TRY(sm_ch_select_number(ch, &replicas, error));
    }
    sm_ch_client_set_quorum(ch->client, (unsigned)replicas);
    return SM_OK;
}

sm_status sm_ch_can_mutate(sm_ch *ch, bool *can, sm_error *error)
{
    bool is_replicated = false;
    if (sm_ch_client_release(ch->client) < SM_CH_FIRST_RELEASE_WITH_MAJORITY)
        SM_TRY(sm_ch_is_replicated(ch, &is_replicated, error));
    *can = !is_replicated;
    return SM_OK;
}

sm_status sm_ch_make_durable(sm_ch *ch, sm_error *error)
{
    if (ch->is_durable)
        return SM_OK;
    SM_TRY(sm_ch_set_quorum(ch, error));
    if (sm_ch_can_sync(ch))
        SM_TRY(require_sync(ch, error));
    ch->is_durable = true;
    return SM_OK;
}
