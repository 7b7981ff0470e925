/* Finding a way to each shard, and the changes that are made there. */
#include "store/clickhouse/shards.h"

#include "base/text.h"
#include "store/clickhouse/backoff.h"

enum { FIRST_RELEASE_WITH_FAIL_REASON = 2001 };

sm_status sm_ch_can_relay(sm_ch *ch, bool *can, sm_error *error)
{
    uint64_t count = 0;
    if (ch->cluster.count) {
        sm_ch_sql(ch, "SELECT count() FROM system.tables WHERE database = 'system' AND name = 'zookeeper'");
        SM_TRY(sm_ch_select_number(ch, &count, error));
    }
    *can = count > 0;
    return SM_OK;
}

void sm_ch_sql_relay(sm_ch *ch, bool relays)
{
    if (relays) {
        sm_ch_sql(ch, " ON CLUSTER ");
        sm_ch_quote(&ch->sql, sm_buffer_slice(&ch->cluster));
    }
}

/* Each shard knows the URL that made its tables. Credentials go there, so it is taken only if it is ours, or
 * has our scheme and database and a host that the server's own configuration names. */
static sm_status find_urls(sm_ch *ch, sm_reply *reply, sm_error *error)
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

/* Passes over a shard that does not answer, or that another URL has led to. Its record tells which it is. */
static sm_status add_shard(sm_ch_shards *shards, sm_slice url)
{
    sm_ch shard = {0};
    sm_error ignored;
    char *location = strndup(url.at, url.size);
    sm_status status = location ? sm_ch_client_open(location, &shard.client, &ignored) : SM_ERR_MEMORY;
    free(location);
    if (!status) {
        sm_ch_sql(&shard, "SELECT sum(instance) FROM ");
        sm_ch_sql_table(&shard, SM_CH_META);
        status = sm_ch_select_number(&shard, &shard.instance, &ignored);
    }
    bool is_new = !status;
    for (size_t i = 0; i < shards->opened.count; i++)
        is_new &= shards->opened.at[i].instance != shard.instance;
    if (is_new)
        status = SM_VEC_PUSH(&shards->opened, shard);
    if (status || !is_new)
        sm_ch_fini(&shard);
    return status == SM_ERR_MEMORY ? status : SM_OK;
}

static sm_status open_each(sm_ch_shards *shards, sm_ch *ch, sm_error *error)
{
    sm_reply reply;
    uint64_t count;
    sm_ch_sql(ch, "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = ");
    sm_ch_quote(&ch->sql, sm_buffer_slice(&ch->cluster));
    SM_TRY(sm_ch_select_number(ch, &count, error));
    SM_TRY(find_urls(ch, &reply, error));
    while (sm_reply_has_more(&reply))
        SM_TRY(add_shard(shards, sm_reply_text(&reply)));
    /* Ours comes last, and only if it is needed, since it may be a load balancer's. */
    if (shards->opened.count < count)
        SM_TRY(add_shard(shards, sm_slice_of(sm_ch_client_name(ch->client))));
    shards->at = shards->opened.at;
    shards->count = shards->opened.count;
    shards->are_all = shards->count >= count;
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_shards_init(sm_ch_shards *shards, sm_ch *ch, sm_error *error)
{
    bool relays;
    *shards = (sm_ch_shards){.at = ch, .count = 1, .are_all = true};
    SM_TRY(sm_ch_can_relay(ch, &relays, error));
    return ch->cluster.count && !relays ? open_each(shards, ch, error) : SM_OK;
}

void sm_ch_shards_fini(sm_ch_shards *shards)
{
    for (size_t i = 0; i < shards->opened.count; i++)
        sm_ch_fini(&shards->opened.at[i]);
    SM_VEC_FINI(&shards->opened);
}

void sm_ch_sql_alter(sm_ch *shard, sm_ch_table table)
{
    sm_ch_sql(shard, "ALTER TABLE ");
    sm_ch_sql_local_table(shard, table);
    sm_ch_sql_relay(shard, shard->cluster.count);
}

sm_status sm_ch_drop_partition(sm_ch *shard, sm_ch_table table, sm_slice service, uint32_t period,
                               sm_error *error)
{
    sm_ch_sql_alter(shard, table);
    sm_ch_sql(shard, " DROP PARTITION (");
    sm_ch_quote(&shard->sql, service);
    sm_ch_sql(shard, ", %" PRIu32 ")", period);
    return sm_ch_execute(shard, error);
}

static sm_status fail_to_mutate(const sm_ch *shard, sm_slice reason, sm_error *error)
{
    sm_buffer line = {0};
    sm_buffer_printable(&line, reason);
    sm_error_set(
        error,
        "%s: the server is still removing rows, and made no progress within STACKMILL_STORE_TIMEOUT%s%s",
        sm_ch_client_name(shard->client), reason.size ? ": " : "; see system.mutations",
        sm_buffer_string(&line));
    sm_buffer_fini(&line);
    return SM_ERR_IO;
}

/* `*left` is 0 when all is done, and otherwise changes with each part that is. `*reason` is for the last
 * failure, which may pass: the server tries again, and any DROP PARTITION interrupts it. */
static sm_status count_work(sm_ch *shard, uint64_t *left, sm_slice *reason, sm_error *error)
{
    sm_reply reply;
    bool has_reason = sm_ch_client_release(shard->client) >= FIRST_RELEASE_WITH_FAIL_REASON;
    sm_ch_sql(shard, "SELECT %s, toUInt64(count() + sum(parts_to_do)) FROM ",
              has_reason ? "max(latest_fail_reason)" : "''");
    if (shard->cluster.count) {
        sm_ch_sql(shard, "cluster(");
        sm_ch_quote(&shard->sql, sm_buffer_slice(&shard->cluster));
        sm_ch_sql(shard, ", 'system', 'mutations')");
    } else {
        sm_ch_sql(shard, "system.mutations");
    }
    sm_ch_sql(shard,
              " WHERE NOT is_done AND table IN ('profiles', 'extras', 'stacks', 'frames') AND database = ");
    sm_ch_quote(&shard->sql, sm_slice_of(sm_ch_client_database(shard->client)));
    SM_TRY(sm_ch_select(shard, &reply, error));
    *reason = sm_reply_text(&reply);
    *left = sm_reply_u64(&reply);
    return sm_ch_check(shard, &reply, error);
}

sm_status sm_ch_await_mutations(sm_ch *shard, sm_error *error)
{
    sm_ch_backoff backoff = {0};
    uint64_t left = 0;
    sm_slice reason;
    do {
        uint64_t before = left;
        SM_TRY(count_work(shard, &left, &reason, error));
        if (!left)
            return SM_OK;
        if (left != before)
            backoff = (sm_ch_backoff){.limit_s = sm_ch_client_timeout_s(shard->client)};
    } while (sm_ch_backoff_pause(&backoff));
    return fail_to_mutate(shard, reason, error);
}
