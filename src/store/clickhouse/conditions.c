/* No alias here or in the statements built on it has the name of a column, since it would hide the column. */
#include "store/clickhouse/conditions.h"

#include "store/clickhouse/schema.h"

/* A row of `drops`. It hides the profiles before its time whose push began before it. */
typedef struct drop {
    sm_slice service; /* empty for all */
    uint32_t epoch, before_s;
} drop;

static bool next_drop(sm_reply *rows, drop *row)
{
    if (!sm_reply_has_more(rows))
        return false;
    row->service = sm_reply_text(rows);
    row->epoch = sm_reply_u32(rows);
    row->before_s = sm_reply_u32(rows);
    return !rows->is_bad;
}

static bool bears_on(drop row, sm_slice service)
{
    return !row.service.size || sm_slice_equal(row.service, service);
}

/* A service's last drop usually covers all those before it, which are then left out. */
static sm_status read_drops(sm_ch *ch, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch,
              "SELECT service, max(each_epoch), each_time FROM (SELECT service, groupArray(epoch) AS epochs, "
              "groupArray(before_time) AS times, argMax(before_time, epoch) AS last_time FROM ");
    sm_ch_sql_table(ch, SM_CH_DROPS);
    sm_ch_sql(ch, " GROUP BY service) ARRAY JOIN epochs AS each_epoch, times AS each_time "
                  "WHERE each_time >= last_time GROUP BY service, each_time");
    SM_TRY(sm_ch_select(ch, &reply, error));
    ch->drops.count = ch->epoch = 0;
    sm_buffer_add(&ch->drops, reply.rest);
    SM_TRY(ch->drops.status);
    for (drop row; next_drop(&reply, &row);)
        ch->epoch = row.epoch > ch->epoch ? row.epoch : ch->epoch;
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_refresh(sm_ch *ch, sm_error *error)
{
    uint64_t instance = ch->instance;
    uint32_t epoch = ch->epoch;
    sm_status status = sm_ch_schema_check(ch, error);
    if (!status)
        status = read_drops(ch, error);
    ch->is_durable &= instance == ch->instance;
    ch->has_extras &= instance == ch->instance;
    if (status || instance != ch->instance || epoch != ch->epoch)
        SM_DICT_FINI(&ch->sent);
    return status;
}

bool sm_ch_was_swept(const sm_ch *ch, sm_slice service, int64_t time_s, uint32_t epoch)
{
    sm_reply rows = {.rest = sm_buffer_slice(&ch->drops)};
    for (drop row; next_drop(&rows, &row);)
        if (bears_on(row, service) && row.epoch > epoch && time_s >= row.before_s &&
            time_s / SM_CH_WEEK_S == row.before_s / SM_CH_WEEK_S)
            return true;
    return false;
}

/* Thousands of services may each have a drop, which is too much for the text of a statement. The set is
 * small, since hidden rows are soon removed. */
static void sql_undropped_in_any_service(sm_ch *ch, uint32_t latest_s)
{
    sm_ch_sql(ch, " AND (service, id_low, upload) GLOBAL NOT IN (SELECT service, id_low, upload FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch,
              " GLOBAL ALL INNER JOIN hiding USING (service) "
              "WHERE time < %" PRIu32 " AND time < drop_time AND epoch < drop_epoch)",
              latest_s);
    sm_ch_attach(ch, "hiding", "service String, drop_epoch UInt32, drop_time UInt32", &ch->drops);
}

static void sql_undropped(sm_ch *ch, const sm_ch_conditions *selection)
{
    sm_slice service = selection->is_any_service ? SM_SLICE("") : selection->filter->service;
    sm_reply rows = {.rest = sm_buffer_slice(&ch->drops)};
    uint32_t latest_s = 0;
    for (drop row; next_drop(&rows, &row);) {
        if (bears_on(row, service))
            sm_ch_sql(ch, " AND (time >= %" PRIu32 " OR epoch >= %" PRIu32 ")", row.before_s, row.epoch);
        else if (row.before_s > latest_s)
            latest_s = row.before_s;
    }
    if (selection->is_any_service && latest_s)
        sql_undropped_in_any_service(ch, latest_s);
}

void sm_ch_sql_scope(sm_ch *ch, const sm_ch_conditions *selection)
{
    const sm_store_filter *filter = selection->filter;
    sm_ch_sql(ch, "time >= %" PRId64 " AND time < %" PRId64, filter->since_s, filter->until_s);
    if (!selection->is_any_service) {
        sm_ch_sql(ch, " AND service = ");
        sm_ch_quote(&ch->sql, filter->service);
    }
    if (selection->kind)
        sm_ch_sql(ch, " AND kind = %" PRIu64, selection->kind->id);
    sql_undropped(ch, selection);
}
