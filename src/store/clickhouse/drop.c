/* Retention. A row in `drops` hides the profiles at once, on every shard and to the second. The partitions
 * that hold nothing else are then removed, and a second row hides whatever old profile was pushed meanwhile,
 * since its stacks may have gone. */
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"
#include "store/clickhouse/schema.h"

typedef struct dropping {
    sm_slice service; /* empty for all */
    int64_t before_s;
} dropping;

/* Profiles go first, so that none outlasts its stacks. */
static const sm_ch_table PARTITIONED[] = {SM_CH_PROFILES, SM_CH_STACKS, SM_CH_FRAMES};

static sm_status record(sm_ch *ch, const dropping *drop, sm_error *error)
{
    SM_TRY(sm_ch_refresh(ch, error));
    sm_buffer row = {0};
    sm_row_put_u32(&row, ch->epoch + 1);
    sm_row_put_text(&row, drop->service);
    sm_row_put_u32(&row, (uint32_t)drop->before_s);
    sm_status status = sm_ch_insert(ch, SM_CH_DROPS, "epoch, service, before_time", &row, error);
    sm_buffer_fini(&row);
    return status;
}

/* Gives the service and the day or week of each partition that is wholly too old. */
static sm_status find_expired(sm_ch *ch, const dropping *drop, sm_ch_table table, bool is_local,
                              sm_reply *reply, sm_error *error)
{
    bool by_day = table == SM_CH_PROFILES;
    sm_ch_sql(ch, "SELECT DISTINCT service, toUInt32(%s) FROM ", by_day ? "intDiv(time, 86400)" : "week");
    (is_local ? sm_ch_sql_local_table : sm_ch_sql_table)(ch, table);
    if (by_day)
        sm_ch_sql(ch, " WHERE time < %" PRId64, drop->before_s - drop->before_s % SM_CH_DAY_S);
    else
        sm_ch_sql(ch, " WHERE week < %" PRId64, drop->before_s / SM_CH_WEEK_S);
    if (drop->service.size) {
        sm_ch_sql(ch, " AND service = ");
        sm_ch_quote(&ch->sql, drop->service);
    }
    return sm_ch_select(ch, reply, error);
}

/* On this server, or with `relays` on all. */
static sm_status free_table(sm_ch *ch, const dropping *drop, sm_ch_table table, bool relays, sm_error *error)
{
    sm_reply reply;
    SM_TRY(find_expired(ch, drop, table, !relays, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_slice service = sm_reply_text(&reply);
        uint32_t period = sm_reply_u32(&reply);
        SM_TRY(sm_ch_check(ch, &reply, error));
        sm_ch_sql(ch, "ALTER TABLE ");
        sm_ch_sql_local_table(ch, table);
        sm_ch_sql_relay(ch, relays);
        sm_ch_sql(ch, " DROP PARTITION (");
        sm_ch_quote(&ch->sql, service);
        sm_ch_sql(ch, ", %" PRIu32 ")", period);
        SM_TRY(sm_ch_execute(ch, error));
    }
    return SM_OK;
}

static sm_status free_tables(sm_ch *ch, const dropping *drop, bool relays, sm_error *error)
{
    for (size_t i = 0; i < SM_COUNT(PARTITIONED); i++)
        SM_TRY(free_table(ch, drop, PARTITIONED[i], relays, error));
    return SM_OK;
}

static sm_status free_at(sm_slice url, const dropping *drop, sm_error *error)
{
    sm_ch other = {0};
    char *location = strndup(url.at, url.size);
    sm_status status = location ? sm_ch_client_open(location, &other.client, error) : SM_ERR_MEMORY;
    if (!status)
        status = free_tables(&other, drop, false, error);
    sm_ch_fini(&other);
    free(location);
    return status;
}

/* Each shard knows the URL that made its tables. Credentials go there, so it is taken only if it has our
 * scheme and database, and a host that the server's own configuration names. */
static sm_status find_other_urls(sm_ch *ch, sm_reply *reply, sm_error *error)
{
    const char *own = sm_ch_client_name(ch->client);
    sm_ch_sql(ch, "SELECT DISTINCT url FROM (SELECT url FROM ");
    sm_ch_sql_table(ch, SM_CH_META);
    sm_ch_sql(ch, ") WHERE url != ");
    sm_ch_quote(&ch->sql, sm_slice_of(own));
    sm_ch_sql(ch,
              " AND extract(url, '^%s://([-.0-9A-Za-z]+)(?::[0-9]+)?(?:/%s)?/?$') IN "
              "(SELECT arrayJoin([host_name, host_address]) AS host FROM system.clusters WHERE host != '' "
              "AND cluster = ",
              sm_slice_starts(sm_slice_of(own), "http:") ? "http" : "https",
              sm_ch_client_database(ch->client));
    sm_ch_quote(&ch->sql, sm_buffer_slice(&ch->cluster));
    sm_ch_sql(ch, ")");
    return sm_ch_select(ch, reply, error);
}

/* Sets `*is_done` unless a shard that was out of reach still has something to free. */
static sm_status free_other_shards(sm_ch *ch, const dropping *drop, bool *is_done, sm_error *error)
{
    sm_reply reply;
    uint64_t shards, reached = 1;
    sm_ch_sql(ch, "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = ");
    sm_ch_quote(&ch->sql, sm_buffer_slice(&ch->cluster));
    SM_TRY(sm_ch_select_number(ch, &shards, error));
    SM_TRY(find_other_urls(ch, &reply, error));
    while (sm_reply_has_more(&reply))
        reached += !free_at(sm_reply_text(&reply), drop, error);
    *is_done = true;
    for (size_t i = 0; reached < shards && i < SM_COUNT(PARTITIONED); i++) {
        SM_TRY(find_expired(ch, drop, PARTITIONED[i], false, &reply, error));
        *is_done &= !reply.rest.size;
    }
    return SM_OK;
}

static sm_status free_space(sm_ch *ch, const dropping *drop, sm_error *error)
{
    bool relays, is_done = true;
    SM_TRY(sm_ch_can_relay(ch, &relays, error));
    SM_TRY(free_tables(ch, drop, relays, error));
    if (ch->cluster.count && !relays)
        SM_TRY(free_other_shards(ch, drop, &is_done, error));
    if (is_done)
        return SM_OK;
    return sm_fail(error, SM_ERR_IO,
                   "%s: the profiles are dropped, but their space is not freed on every shard; run the same "
                   "command with the URL of each other shard",
                   sm_ch_client_name(ch->client));
}

sm_status sm_ch_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped, sm_error *error)
{
    sm_ch *ch = store->state;
    dropping drop = {service, before_s};
    sm_store_filter filter = {.service = service, .until_s = before_s};
    SM_TRY(sm_ch_refresh(ch, error));
    sm_ch_sql(ch, "SELECT count() FROM ");
    sm_ch_sql_profiles(ch, &(sm_ch_conditions){.filter = &filter, .is_any_service = !service.size}, "");
    SM_TRY(sm_ch_select_number(ch, dropped, error));
    SM_TRY(record(ch, &drop, error));
    sm_error later;
    sm_status status = free_space(ch, &drop, error);
    sm_status closed = record(ch, &drop, status ? &later : error);
    return status ? status : closed;
}
