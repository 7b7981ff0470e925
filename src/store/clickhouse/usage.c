/* Follows profiles to their stacks, stacks to their parents, and all those to their frames. */
#include "store/clickhouse/usage.h"

typedef struct marking {
    sm_ch_id_set stacks, frames;
} marking;

void sm_ch_sql_cutoff_service(sm_ch *ch, const sm_ch_cutoff *cutoff)
{
    if (cutoff->service.size) {
        sm_ch_sql(ch, "service = ");
        sm_ch_quote(&ch->sql, cutoff->service);
        sm_ch_sql(ch, " AND ");
    }
}

static sm_status add_ids(sm_ch_id_set *set, sm_reply *ids)
{
    while (sm_reply_has_more(ids)) {
        uint64_t id = sm_reply_u64(ids);
        uint32_t row;
        SM_TRY(SM_DICT_INTERN(set, &id, &row));
    }
    return SM_OK;
}

static sm_status mark_profiles(marking *mark, sm_ch *ch, const sm_ch_cutoff *cutoff, sm_error *error)
{
    sm_reply reply;
    int64_t start_s = (int64_t)sm_ch_cutoff_week(cutoff) * SM_CH_WEEK_S;
    sm_ch_sql(ch, "SELECT arrayJoin(stacks) AS stack FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_cutoff_service(ch, cutoff);
    sm_ch_sql(ch, "time >= %" PRId64 " AND time < %" PRId64, start_s, start_s + SM_CH_WEEK_S);
    sm_ch_sql(ch, " AND (time >= %" PRId64 " OR epoch > %" PRIu32 ") GROUP BY stack", cutoff->before_s,
              cutoff->epoch);
    SM_TRY(sm_ch_select(ch, &reply, error));
    SM_TRY(add_ids(&mark->stacks, &reply));
    return sm_ch_check(ch, &reply, error);
}

/* Of each row that is marked, marks the parent, or else the frames. */
static sm_status mark_rows(marking *mark, sm_ch *ch, sm_slice rows, bool wants_frames, sm_error *error)
{
    sm_reply reply = {.rest = rows};
    while (sm_reply_has_more(&reply)) {
        sm_reply_text(&reply);
        sm_reply_u32(&reply);
        sm_reply_u8(&reply);
        uint64_t id = sm_reply_u64(&reply);
        sm_reply parent = {.rest = sm_reply_bytes(&reply, sizeof id)};
        sm_reply frames = {.rest = sm_reply_bytes(&reply, sm_reply_length(&reply, sizeof id) * sizeof id)};
        if (SM_DICT_FIND(&mark->stacks, &id) != SM_DICT_MISSING)
            SM_TRY(wants_frames ? add_ids(&mark->frames, &frames) : add_ids(&mark->stacks, &parent));
    }
    return sm_ch_check(ch, &reply, error);
}

static sm_status mark_all(marking *mark, sm_ch *ch, const sm_ch_cutoff *cutoff, sm_slice removed,
                          sm_error *error)
{
    sm_reply stored;
    SM_TRY(mark_profiles(mark, ch, cutoff, error));
    sm_ch_sql(ch, "SELECT service, week, " SM_CH_STACK_COLUMNS " FROM ");
    sm_ch_sql_table(ch, SM_CH_STACKS);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_cutoff_service(ch, cutoff);
    sm_ch_sql(ch, "week = %" PRIu32, sm_ch_cutoff_week(cutoff));
    SM_TRY(sm_ch_select(ch, &stored, error));
    /* Each pass climbs a level at least. */
    for (uint32_t known = 0; known < mark->stacks.count;) {
        known = mark->stacks.count;
        SM_TRY(mark_rows(mark, ch, stored.rest, false, error));
        SM_TRY(mark_rows(mark, ch, removed, false, error));
    }
    SM_TRY(mark_rows(mark, ch, stored.rest, true, error));
    return mark_rows(mark, ch, removed, true, error);
}

static void write_ids(sm_buffer *rows, const sm_ch_id_set *set)
{
    rows->count = 0;
    for (uint32_t row = 0; row < set->count; row++)
        sm_row_put_u64(rows, set->at[row]);
}

sm_status sm_ch_usage_find(sm_ch_usage *usage, sm_ch *ch, const sm_ch_cutoff *cutoff, sm_slice removed,
                           sm_error *error)
{
    marking mark = {0};
    sm_status status = mark_all(&mark, ch, cutoff, removed, error);
    write_ids(&usage->stacks, &mark.stacks);
    write_ids(&usage->frames, &mark.frames);
    SM_DICT_FINI(&mark.stacks);
    SM_DICT_FINI(&mark.frames);
    return status;
}

void sm_ch_usage_fini(sm_ch_usage *usage)
{
    sm_buffer_fini(&usage->stacks);
    sm_buffer_fini(&usage->frames);
}
