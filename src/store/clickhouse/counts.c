/* The questions that need no stacks: which services, labels and kinds there are, and cost over time. */
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"

static sm_status read_counts(sm_ch *ch, sm_profile_counts *counts, sm_error *error)
{
    sm_reply reply;
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_profile_count count;
        count.key = sm_reply_text(&reply);
        count.value = sm_reply_text(&reply);
        count.profiles = sm_reply_u64(&reply);
        count.first_s = sm_reply_u32(&reply);
        count.last_s = sm_reply_u32(&reply);
        SM_TRY(sm_profile_counts_add(counts, count));
    }
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                         sm_error *error)
{
    sm_ch *ch = store->state;
    sm_ch_conditions selection = {.filter = filter, .is_any_service = true};
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sm_ch_sql(ch, "SELECT service, '', count(), min(began), max(began) FROM ");
    sm_ch_sql_profiles(ch, &selection, "");
    sm_ch_sql(ch, " GROUP BY service");
    return read_counts(ch, services, error);
}

/* Follows FROM and any ARRAY JOIN, and leaves the pieces that count. */
static void sql_where_counted(sm_ch *ch, const sm_ch_conditions *selection)
{
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, selection);
    sm_ch_sql(ch, " AND ");
    sm_ch_sql_passes(ch, selection->filter);
    sm_ch_sql(ch, " AND (id_low, upload) GLOBAL IN (SELECT id_low, upload FROM ");
    sm_ch_sql_profiles(ch, selection, "");
    sm_ch_sql(ch, ")");
}

sm_status sm_ch_labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                       sm_error *error)
{
    sm_ch *ch = store->state;
    sm_ch_conditions selection = {.filter = filter};
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sm_ch_sql(ch, "SELECT label_key, label_value, uniqExact(id_low), min(time), max(time) FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " ARRAY JOIN label_keys AS label_key, label_values AS label_value");
    sql_where_counted(ch, &selection);
    sm_ch_sql(ch, " GROUP BY label_key, label_value");
    return read_counts(ch, labels, error);
}

static sm_status read_kind(sm_reply *reply, sm_kind *kind)
{
    kind->id = sm_reply_u64(reply);
    kind->profiles = sm_reply_u64(reply);
    kind->first_s = sm_reply_u32(reply);
    kind->last_s = sm_reply_u32(reply);
    reply->is_bad |= !kind->profiles;
    for (size_t left = sm_reply_length(reply, sizeof(uint64_t)); left; left--)
        SM_TRY(SM_VEC_PUSH(&kind->namesakes, sm_reply_u64(reply)));
    return SM_OK;
}

sm_status sm_ch_kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error)
{
    sm_ch *ch = store->state;
    sm_reply reply;
    sm_ch_conditions selection = {.filter = filter};
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sm_ch_sql(ch, "SELECT its_kind, count(), min(began), max(began), groupUniqArrayArray(shared) FROM ");
    sm_ch_sql_profiles(ch, &selection, ", any(kind) AS its_kind, groupArrayArray(namesakes) AS shared");
    sm_ch_sql(ch, " GROUP BY its_kind");
    SM_TRY(sm_ch_select(ch, &reply, error));
    size_t first = kinds->count;
    while (sm_reply_has_more(&reply)) {
        SM_TRY(SM_VEC_PUSH(kinds, (sm_kind){0}));
        SM_TRY(read_kind(&reply, &kinds->at[kinds->count - 1]));
    }
    SM_TRY(sm_ch_check(ch, &reply, error));
    for (size_t i = first; i < kinds->count; i++)
        SM_TRY(sm_ch_describe_kind(ch, &kinds->at[i], error));
    return SM_OK;
}

sm_status sm_ch_points(sm_store *store, const sm_store_filter *filter, const sm_kind *kind,
                       sm_metric_id metric, int64_t step_s, sm_points *points, sm_error *error)
{
    sm_ch *ch = store->state;
    sm_reply reply;
    sm_ch_conditions selection = {.filter = filter, .kind = kind};
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sm_ch_sql(ch,
              "SELECT toUInt32(intDiv(time, %" PRId64 ")) AS slot, uniqExact(id_low), "
              "sum(toDecimal128(totals[%" PRIu32 "], 0)) FROM ",
              step_s, metric.row + 1);
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sql_where_counted(ch, &selection);
    sm_ch_sql(ch, " GROUP BY slot");
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_point point;
        uint32_t slot = sm_reply_u32(&reply);
        point.profiles = sm_reply_u64(&reply);
        point.total = sm_reply_i128(&reply);
        reply.is_bad |= slot < filter->since_s / step_s || slot > filter->until_s / step_s;
        point.start_s = reply.is_bad ? 0 : slot * step_s;
        SM_TRY(SM_VEC_PUSH(points, point));
    }
    return sm_ch_check(ch, &reply, error);
}
