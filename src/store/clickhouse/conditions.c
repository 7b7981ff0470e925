/* No alias here or in the statements built on it has the name of a column, since it would hide the column. */
#include "store/clickhouse/conditions.h"

#include "store/clickhouse/schema.h"

/* A drop hides the profiles before its time whose push began before it. */
static void hide(sm_buffer *sql, sm_slice service, uint32_t before_s, uint32_t epoch)
{
    sm_buffer_printf(sql, " AND (time >= %" PRIu32 " OR epoch >= %" PRIu32, before_s, epoch);
    if (service.size) {
        sm_buffer_text(sql, " OR service != ");
        sm_ch_quote(sql, service);
    }
    sm_buffer_char(sql, ')');
}

static sm_status read_drops(sm_ch *ch, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT service, epoch, before_time FROM ");
    sm_ch_sql_table(ch, SM_CH_DROPS);
    sm_ch_sql(ch, " ORDER BY service, epoch DESC, before_time DESC");
    SM_TRY(sm_ch_select(ch, &reply, error));
    ch->undropped.count = ch->epoch = 0;
    sm_slice last_service = SM_SLICE("");
    uint32_t covered_s = 0;
    while (sm_reply_has_more(&reply)) {
        sm_slice service = sm_reply_text(&reply);
        uint32_t epoch = sm_reply_u32(&reply);
        uint32_t before_s = sm_reply_u32(&reply);
        if (!sm_slice_equal(service, last_service))
            covered_s = 0;
        last_service = service;
        /* A later drop usually covers all those before it, so the condition stays short. */
        if (before_s > covered_s) {
            hide(&ch->undropped, service, before_s, epoch);
            covered_s = before_s;
        }
        ch->epoch = epoch > ch->epoch ? epoch : ch->epoch;
    }
    SM_TRY(ch->undropped.status);
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_refresh(sm_ch *ch, sm_error *error)
{
    uint64_t instance = ch->instance;
    uint32_t epoch = ch->epoch;
    sm_status status = sm_ch_schema_check(ch, error);
    if (!status)
        status = read_drops(ch, error);
    if (status || instance != ch->instance || epoch != ch->epoch)
        SM_DICT_FINI(&ch->sent);
    return status;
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
    sm_buffer_add(&ch->sql, sm_buffer_slice(&ch->undropped));
}
