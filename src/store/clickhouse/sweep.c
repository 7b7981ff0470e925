/* A spare week is the true one plus a random multiple of SM_CH_WEEKS, so that each sweep has its own. */
#include "store/clickhouse/sweep.h"

#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/schema.h"

/* Current releases begin to hold back a table's new mutations when 500 are unfinished. */
enum { MOST_PENDING_MUTATIONS = 400 };

/* One delete serves every service, so it names rows by a hash of service and id. */
#define ROW_KEY "bitXor(id, sipHash64(service))"

static const sm_ch_table SWEPT[] = {SM_CH_FRAMES, SM_CH_STACKS};

/* Those after `service` and `week`, in the table's order. */
static const char *columns_of(sm_ch_table table)
{
    return table == SM_CH_STACKS ? SM_CH_STACK_COLUMNS : SM_CH_FRAME_COLUMNS;
}

static sm_buffer *rows_of(sm_ch_swept *swept, sm_ch_table table)
{
    return table == SM_CH_STACKS ? &swept->stacks : &swept->frames;
}

static void sql_copy(sm_ch *ch, sm_ch_table table, uint32_t week)
{
    sm_ch_sql(ch, "SELECT service, toUInt32(%" PRIu32 ") AS new_week, %s FROM ", week, columns_of(table));
}

static void sql_put_back(sm_ch *ch, sm_ch_table table, uint32_t spare_week)
{
    sm_ch_sql(ch, "INSERT INTO ");
    sm_ch_sql_table(ch, table);
    sm_ch_sql(ch, " (service, week, %s) ", columns_of(table));
    sql_copy(ch, table, spare_week % SM_CH_WEEKS);
}

static sm_status put_back_all(sm_ch *shard, sm_ch_table table, sm_slice service, uint32_t spare_week,
                              sm_error *error)
{
    sql_put_back(shard, table, spare_week);
    sm_ch_sql_table(shard, table);
    sm_ch_sql(shard, " WHERE week = %" PRIu32 " AND service = ", spare_week);
    sm_ch_quote(&shard->sql, service);
    return sm_ch_execute(shard, error);
}

/* Drops this sweep's spare partitions, or else all others, whose rows it first puts back unless they have
 * expired. */
static sm_status clear_spares(sm_ch_sweep *sweep, sm_ch *shard, sm_ch_table table, bool are_own,
                              sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(shard, "SELECT DISTINCT service, week FROM ");
    sm_ch_sql_table(shard, table);
    sm_ch_sql(shard, " WHERE ");
    sm_ch_sql_cutoff_service(shard, sweep->cutoff);
    sm_ch_sql(shard, "week %s %" PRIu32, are_own ? "=" : ">=", are_own ? sweep->spare_week : SM_CH_WEEKS);
    SM_TRY(sm_ch_select(shard, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_slice service = sm_reply_text(&reply);
        uint32_t week = sm_reply_u32(&reply);
        SM_TRY(sm_ch_check(shard, &reply, error));
        if (!are_own && week % SM_CH_WEEKS >= sm_ch_cutoff_week(sweep->cutoff))
            SM_TRY(put_back_all(shard, table, service, week, error));
        SM_TRY(sm_ch_drop_partition(shard, table, service, week, error));
    }
    return SM_OK;
}

static sm_status clear_all_spares(sm_ch_sweep *sweep, bool are_own, sm_error *error)
{
    for (size_t i = 0; i < sweep->shards->count; i++)
        for (size_t t = 0; t < SM_COUNT(SWEPT); t++)
            SM_TRY(clear_spares(sweep, &sweep->shards->at[i], SWEPT[t], are_own, error));
    return SM_OK;
}

static sm_status find_services(sm_ch_sweep *sweep, sm_error *error)
{
    sm_ch *ch = sweep->ch;
    sm_reply reply;
    sm_ch_sql(ch, "SELECT DISTINCT service, week FROM (");
    for (size_t t = 0; t < SM_COUNT(SWEPT); t++) {
        sm_ch_sql(ch, "%sSELECT DISTINCT service, week FROM ", t ? " UNION ALL " : "");
        sm_ch_sql_table(ch, SWEPT[t]);
        sm_ch_sql(ch, " WHERE ");
        sm_ch_sql_cutoff_service(ch, sweep->cutoff);
        sm_ch_sql(ch, "week = %" PRIu32, sm_ch_cutoff_week(sweep->cutoff));
    }
    sm_ch_sql(ch, ")");
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        SM_TRY(SM_VEC_PUSH(&sweep->swept, (sm_ch_swept){0}));
        sm_buffer *service = &sweep->swept.at[sweep->swept.count - 1].service;
        sm_buffer_add(service, sm_reply_text(&reply));
        sm_reply_u32(&reply);
        SM_TRY(service->status);
    }
    return sm_ch_check(ch, &reply, error);
}

static sm_status find_usage(sm_ch_sweep *sweep, const sm_ch_swept *swept, sm_error *error)
{
    sm_ch_cutoff cutoff = *sweep->cutoff;
    cutoff.service = sm_buffer_slice(&swept->service);
    return sm_ch_usage_find(&sweep->usage, sweep->ch, &cutoff, sm_buffer_slice(&swept->stacks), error);
}

static void attach_used(sm_ch_sweep *sweep, sm_ch *ch, sm_ch_table table)
{
    sm_ch_attach(ch, "used", "used_id UInt64",
                 table == SM_CH_STACKS ? &sweep->usage.stacks : &sweep->usage.frames);
}

static sm_status select_unused(sm_ch_sweep *sweep, sm_ch *ch, const sm_ch_swept *swept, sm_ch_table table,
                               sm_reply *reply, sm_error *error)
{
    sql_copy(ch, table, sweep->spare_week);
    sm_ch_sql_table(ch, table);
    sm_ch_sql(ch, " WHERE week = %" PRIu32 " AND id GLOBAL NOT IN used AND service = ",
              sm_ch_cutoff_week(sweep->cutoff));
    sm_ch_quote(&ch->sql, sm_buffer_slice(&swept->service));
    attach_used(sweep, ch, table);
    return sm_ch_select(ch, reply, error);
}

static sm_status set_aside(sm_ch_sweep *sweep, sm_ch_swept *swept, sm_ch_table table, sm_error *error)
{
    sm_buffer *rows = rows_of(swept, table);
    sm_reply reply;
    for (size_t i = 0; i < sweep->shards->count; i++) {
        sm_ch *shard = &sweep->shards->at[i];
        SM_TRY(select_unused(sweep, shard, swept, table, &reply, error));
        sm_buffer_add(rows, reply.rest);
        SM_TRY(rows->status);
        SM_TRY(sm_ch_insert(shard, table, NULL, &shard->reply, error));
    }
    if (!sweep->shards->are_all) {
        SM_TRY(select_unused(sweep, sweep->ch, swept, table, &reply, error));
        sweep->is_partial |= reply.rest.size > rows->count;
    }
    return SM_OK;
}

/* Only rows that have a copy are named. */
static sm_status delete_copied(sm_ch_sweep *sweep, sm_ch *shard, sm_ch_table table, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(shard, "SELECT DISTINCT " ROW_KEY " FROM ");
    sm_ch_sql_table(shard, table);
    sm_ch_sql(shard, " WHERE week = %" PRIu32, sweep->spare_week);
    SM_TRY(sm_ch_select(shard, &reply, error));
    sm_buffer keys = shard->reply;
    shard->reply = (sm_buffer){0};
    sm_status status = SM_OK;
    for (size_t given = 1; !status && sm_reply_has_more(&reply); given++) {
        sm_ch_sql_alter(shard, table);
        sm_ch_sql(shard, " DELETE WHERE week = %" PRIu32 " AND " ROW_KEY " IN ",
                  sm_ch_cutoff_week(sweep->cutoff));
        for (size_t i = 0; i < SM_CH_MOST_IDS && sm_reply_has_more(&reply); i++)
            sm_ch_sql(shard, "%c%" PRIu64, i ? ',' : '(', sm_reply_u64(&reply));
        sm_ch_sql(shard, ")");
        status = sm_ch_execute(shard, error);
        if (!status && given % MOST_PENDING_MUTATIONS == 0)
            status = sm_ch_await_mutations(shard, error);
    }
    sm_buffer_fini(&keys);
    return status ? status : sm_ch_check(shard, &reply, error);
}

sm_status sm_ch_sweep_begin(sm_ch_sweep *sweep, sm_error *error)
{
    uint32_t chance;
    SM_TRY(sm_ch_random(&chance, error));
    sweep->spare_week =
        sm_ch_cutoff_week(sweep->cutoff) + SM_CH_WEEKS * (1 + chance % (UINT32_MAX / SM_CH_WEEKS));
    SM_TRY(clear_all_spares(sweep, false, error));
    SM_TRY(find_services(sweep, error));
    for (size_t i = 0; i < sweep->swept.count; i++) {
        SM_TRY(find_usage(sweep, &sweep->swept.at[i], error));
        for (size_t t = 0; t < SM_COUNT(SWEPT); t++)
            SM_TRY(set_aside(sweep, &sweep->swept.at[i], SWEPT[t], error));
    }
    for (size_t i = 0; i < sweep->shards->count; i++)
        for (size_t t = 0; t < SM_COUNT(SWEPT); t++)
            SM_TRY(delete_copied(sweep, &sweep->shards->at[i], SWEPT[t], error));
    return SM_OK;
}

static sm_status put_back_used(sm_ch_sweep *sweep, sm_ch_table table, const sm_buffer *rows, sm_error *error)
{
    sm_ch *ch = sweep->ch;
    if (!rows->count)
        return SM_OK;
    sql_put_back(ch, table, sweep->spare_week);
    sm_ch_sql(ch, "removed WHERE id IN used");
    sm_ch_attach(ch, "removed", sm_ch_schema_columns(table), rows);
    attach_used(sweep, ch, table);
    return sm_ch_execute(ch, error);
}

sm_status sm_ch_sweep_restore(sm_ch_sweep *sweep, sm_error *error)
{
    for (size_t i = 0; i < sweep->swept.count; i++) {
        sm_ch_swept *swept = &sweep->swept.at[i];
        if (swept->stacks.count || swept->frames.count)
            SM_TRY(find_usage(sweep, swept, error));
        for (size_t t = 0; t < SM_COUNT(SWEPT); t++)
            SM_TRY(put_back_used(sweep, SWEPT[t], rows_of(swept, SWEPT[t]), error));
    }
    return SM_OK;
}

sm_status sm_ch_sweep_finish(sm_ch_sweep *sweep, sm_error *error)
{
    return clear_all_spares(sweep, true, error);
}

void sm_ch_sweep_fini(sm_ch_sweep *sweep)
{
    for (size_t i = 0; i < sweep->swept.count; i++) {
        sm_buffer_fini(&sweep->swept.at[i].service);
        sm_buffer_fini(&sweep->swept.at[i].stacks);
        sm_buffer_fini(&sweep->swept.at[i].frames);
    }
    SM_VEC_FINI(&sweep->swept);
    sm_ch_usage_fini(&sweep->usage);
}
