/* Retention. A row in `drops` hides the profiles at once, on every shard and to the second. The partitions
 * that hold nothing else go next, which needs no room, and then the rows of the last day and week. A closing
 * row hides whatever old profile was pushed meanwhile, since its stacks may have gone. */
#include "store/clickhouse/backoff.h"
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/durability.h"
#include "store/clickhouse/error.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"
#include "store/clickhouse/sweep.h"

/* A dropped partition leaves the disk in the background, within about a second. */
enum { FREEING_S = 3 };

typedef struct dropping {
    sm_ch *ch;
    sm_ch_shards shards;
    sm_ch_cutoff cutoff;
    sm_error latest; /* what each step writes to */

    /* The steps go on after one has failed, and the first failure is the drop's. */
    sm_status status;
    sm_error *error;
    size_t refused; /* partitions */
} dropping;

/* Profiles go first, so that none outlasts its extras or its stacks. */
static const sm_ch_table PARTITIONED[] = {SM_CH_PROFILES, SM_CH_EXTRAS, SM_CH_STACKS, SM_CH_FRAMES};
static const sm_ch_table BY_DAY[] = {SM_CH_PROFILES, SM_CH_EXTRAS};

static bool succeeds(dropping *drop, sm_status status)
{
    sm_error_keep_first(&drop->status, drop->error, status, &drop->latest);
    sm_error_blank(&drop->latest);
    return !status;
}

static sm_status record(dropping *drop, uint32_t *epoch, sm_error *error)
{
    SM_TRY(sm_ch_refresh(drop->ch, error));
    *epoch = drop->ch->epoch + 1;
    sm_buffer row = {0};
    sm_row_put_u32(&row, *epoch);
    sm_row_put_text(&row, drop->cutoff.service);
    sm_row_put_u32(&row, (uint32_t)drop->cutoff.before_s);
    sm_status status = sm_ch_insert(drop->ch, SM_CH_DROPS, "epoch, service, before_time", &row, error);
    sm_buffer_fini(&row);
    return status;
}

static int64_t start_of_last_day(const dropping *drop)
{
    return drop->cutoff.before_s - drop->cutoff.before_s % SM_DAY_S;
}

static sm_status find_table(sm_ch *ch, sm_ch_table table, bool *exists, sm_error *error)
{
    *exists = true;
    return table == SM_CH_EXTRAS ? sm_ch_has_table(ch, table, exists, error) : SM_OK;
}

/* Gives the service and the day or week of each partition that is wholly too old. */
static sm_status find_expired(const dropping *drop, sm_ch *ch, sm_ch_table table, sm_reply *reply,
                              sm_error *error)
{
    bool by_day = table == SM_CH_PROFILES || table == SM_CH_EXTRAS, exists;
    *reply = (sm_reply){.rest = SM_SLICE("")};
    SM_TRY(find_table(ch, table, &exists, error));
    if (!exists)
        return SM_OK;
    sm_ch_sql(ch, "SELECT DISTINCT service, toUInt32(%s) FROM ", by_day ? "intDiv(time, 86400)" : "week");
    sm_ch_sql_table(ch, table);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_cutoff_service(ch, &drop->cutoff);
    if (by_day)
        sm_ch_sql(ch, "time < %" PRId64, start_of_last_day(drop));
    else
        sm_ch_sql(ch, "week < %" PRIu32, sm_ch_cutoff_week(&drop->cutoff));
    return sm_ch_select(ch, reply, error);
}

/* A server that refuses one partition, as too large for instance, is asked for the others. One that does not
 * answer is not. */
static sm_status free_partitions(dropping *drop, sm_ch *shard, sm_ch_table table, sm_error *error)
{
    sm_reply reply;
    SM_TRY(find_expired(drop, shard, table, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_slice service = sm_reply_text(&reply);
        uint32_t period = sm_reply_u32(&reply);
        SM_TRY(sm_ch_check(shard, &reply, error));
        sm_status status = sm_ch_drop_partition(shard, table, service, period, &drop->latest);
        if (status && (!shard->server_code || shard->server_code == SM_CH_TIMEOUT_EXCEEDED))
            return status;
        drop->refused += !succeeds(drop, status);
    }
    return SM_OK;
}

static void free_table(dropping *drop, sm_ch_table table)
{
    for (size_t i = 0; i < drop->shards.count; i++)
        succeeds(drop, free_partitions(drop, &drop->shards.at[i], table, &drop->latest));
}

/* A full disk has no room even for the row. Days of profiles can go without it; stacks cannot. */
static sm_status hide(dropping *drop, sm_error *error)
{
    sm_status status = record(drop, &drop->cutoff.epoch, error);
    if (!status || !drop->ch->server_code)
        return status;
    for (size_t i = 0; i < SM_COUNT(BY_DAY); i++)
        free_table(drop, BY_DAY[i]);
    drop->status = SM_OK;
    drop->refused = 0;
    sm_ch_backoff backoff = {.limit_s = FREEING_S};
    do
        status = record(drop, &drop->cutoff.epoch, error);
    while (status && drop->ch->server_code && sm_ch_backoff_pause(&backoff));
    return status;
}

static void sql_last_day(const dropping *drop, sm_ch *ch, uint32_t epoch)
{
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_cutoff_service(ch, &drop->cutoff);
    sm_ch_sql(ch, "time >= %" PRId64 " AND time < %" PRId64 " AND epoch < %" PRIu32, start_of_last_day(drop),
              drop->cutoff.before_s, epoch);
}

static sm_status count_last_day(const dropping *drop, sm_ch *ch, sm_ch_table table, uint32_t epoch,
                                uint64_t *rows, sm_error *error)
{
    bool exists;
    *rows = 0;
    SM_TRY(find_table(ch, table, &exists, error));
    if (!exists)
        return SM_OK;
    sm_ch_sql(ch, "SELECT count() FROM ");
    sm_ch_sql_table(ch, table);
    sql_last_day(drop, ch, epoch);
    return sm_ch_select_number(ch, rows, error);
}

/* Deletes what the row with this epoch hides. */
static sm_status delete_last_day(const dropping *drop, sm_ch *shard, uint32_t epoch, sm_error *error)
{
    for (size_t i = 0; i < SM_COUNT(BY_DAY); i++) {
        uint64_t rows;
        SM_TRY(count_last_day(drop, shard, BY_DAY[i], epoch, &rows, error));
        if (!rows)
            continue;
        sm_ch_sql_alter(shard, BY_DAY[i]);
        sm_ch_sql(shard, " DELETE");
        sql_last_day(drop, shard, epoch);
        SM_TRY(sm_ch_execute(shard, error));
    }
    return SM_OK;
}

/* For shards that were out of reach. */
static sm_status check_rest(const dropping *drop, bool is_left, sm_error *error)
{
    for (size_t i = 0; i < SM_COUNT(BY_DAY); i++) {
        uint64_t rows;
        SM_TRY(count_last_day(drop, drop->ch, BY_DAY[i], drop->cutoff.epoch, &rows, error));
        is_left |= rows > 0;
    }
    for (size_t i = 0; i < SM_COUNT(PARTITIONED); i++) {
        sm_reply reply;
        SM_TRY(find_expired(drop, drop->ch, PARTITIONED[i], &reply, error));
        is_left |= reply.rest.size > 0;
    }
    if (!is_left)
        return SM_OK;
    return sm_fail(error, SM_ERR_IO, "%s: run the same command with the URL of each other shard",
                   sm_ch_client_name(drop->ch->client));
}

/* Adds the closing row on its way. */
static void remove_rows(dropping *drop)
{
    sm_error *error = &drop->latest;
    sm_ch_sweep sweep = {.ch = drop->ch, .shards = &drop->shards, .cutoff = &drop->cutoff};
    uint32_t epoch = drop->cutoff.epoch;
    bool is_swept = succeeds(drop, sm_ch_make_durable(drop->ch, error)) &&
                    succeeds(drop, sm_ch_sweep_begin(&sweep, error));
    bool is_closed = succeeds(drop, record(drop, &epoch, error));
    if (succeeds(drop, sm_ch_sweep_restore(&sweep, error)) && is_swept && is_closed)
        succeeds(drop, sm_ch_sweep_finish(&sweep, error));

    for (size_t i = 0; i < drop->shards.count; i++)
        succeeds(drop,
                 delete_last_day(drop, &drop->shards.at[i], is_closed ? epoch : drop->cutoff.epoch, error));
    for (size_t i = 0; i < drop->shards.count; i++)
        succeeds(drop, sm_ch_await_mutations(&drop->shards.at[i], error));
    if (!drop->shards.are_all)
        succeeds(drop, check_rest(drop, sweep.is_partial, error));
    sm_ch_sweep_fini(&sweep);
}

static sm_status report(const dropping *drop)
{
    if (!drop->status)
        return SM_OK;
    sm_error cause = *drop->error;
    sm_error_set(drop->error, "the profiles are dropped, but not all their data is removed");
    if (drop->refused)
        sm_error_append(drop->error, " (%zu partition%s refused)", drop->refused,
                        drop->refused == 1 ? " was" : "s were");
    sm_error_append(drop->error, ": %s", cause.message);
    return drop->status;
}

static sm_status drop_all(dropping *drop, uint64_t *dropped, sm_error *error)
{
    sm_ch *ch = drop->ch;
    sm_store_filter filter = {.service = drop->cutoff.service, .until_s = drop->cutoff.before_s};
    SM_TRY(sm_ch_refresh(ch, error));
    sm_ch_sql(ch, "SELECT count() FROM ");
    sm_ch_sql_profiles(ch, &(sm_ch_conditions){.filter = &filter, .is_any_service = !filter.service.size},
                       "");
    SM_TRY(sm_ch_select_number(ch, dropped, error));
    SM_TRY(sm_ch_set_quorum(ch, error));
    bool can_mutate;
    SM_TRY(sm_ch_can_mutate(ch, &can_mutate, error));
    SM_TRY(sm_ch_shards_init(&drop->shards, ch, error));
    SM_TRY(hide(drop, error));
    for (size_t i = 0; i < SM_COUNT(PARTITIONED); i++)
        free_table(drop, PARTITIONED[i]);
    if (can_mutate)
        remove_rows(drop);
    else
        succeeds(drop, record(drop, &drop->cutoff.epoch, &drop->latest));
    return report(drop);
}

sm_status sm_ch_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped, sm_error *error)
{
    dropping drop = {.ch = store->state, .cutoff = {service, before_s, 0}, .error = error};
    sm_status status = drop_all(&drop, dropped, error);
    sm_ch_shards_fini(&drop.shards);
    return status;
}
