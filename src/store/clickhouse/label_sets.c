/* Hashing label sets in SQL, and reading them back. */
#include "store/clickhouse/label_sets.h"

#include "base/number.h"
#include "store/clickhouse/conditions.h"

typedef SM_VEC(sm_label) label_list;

#define UNSEEN UINT32_MAX

/* An array of (key, value, unit, is_number). */
static void sql_labels(sm_ch *ch, const sm_summing *summing)
{
    if (summing->label_key.size) {
        sm_ch_sql(ch, "arrayFilter((l, k) -> k = ");
        sm_ch_quote(&ch->sql, summing->label_key);
        sm_ch_sql(ch, ", ");
    }
    sm_ch_sql(
        ch, "arrayMap((k, v, u, n) -> (k, v, u, n), label_keys, label_values, label_units, label_is_number)");
    if (summing->label_key.size)
        sm_ch_sql(ch, ", label_keys)");
}

void sm_ch_sql_label_set(sm_ch *ch, const sm_summing *summing)
{
    sm_ch_sql(ch, "sipHash64(toString(");
    sql_labels(ch, summing);
    sm_ch_sql(ch, "))");
}

/* Passes over it if `profile` is NULL. */
static sm_status read_label(sm_reply *reply, sm_profile *profile, label_list *labels)
{
    sm_slice key = sm_reply_text(reply), value = sm_reply_text(reply), unit = sm_reply_text(reply);
    bool is_number = sm_reply_u8(reply);
    if (!profile)
        return SM_OK;
    sm_label label = {0};
    SM_TRY(sm_profile_string(profile, key, &label.key));
    SM_TRY(sm_profile_string(profile, unit, &label.unit));
    if (is_number)
        reply->is_bad |= !sm_parse_i64(value, &label.number);
    else
        SM_TRY(sm_profile_string(profile, value, &label.text));
    return SM_VEC_PUSH(labels, label);
}

static sm_status read_sets(sm_reply *reply, sm_profile *profile, const sm_ch_id_set *hashes,
                           sm_labels_id *sets, label_list *labels)
{
    while (sm_reply_has_more(reply)) {
        uint64_t hash = sm_reply_u64(reply);
        uint32_t row = SM_DICT_FIND(hashes, &hash);
        labels->count = 0;
        for (size_t left = sm_reply_length(reply, 1); left; left--)
            SM_TRY(read_label(reply, row == SM_DICT_MISSING ? NULL : profile, labels));
        if (row == SM_DICT_MISSING)
            continue;
        sets[row] = SM_NO_LABELS;
        if (labels->count)
            SM_TRY(sm_profile_labels(profile, labels->at, labels->count, &sets[row]));
    }
    return SM_OK;
}

sm_status sm_ch_fetch_label_sets(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *hashes,
                                 sm_labels_id *sets, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT ");
    sm_ch_sql_label_set(ch, summing);
    sm_ch_sql(ch, " AS label_set, any(");
    sql_labels(ch, summing);
    sm_ch_sql(ch, ") FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = summing->filter, .kind = summing->kind});
    sm_ch_sql(ch, " AND ");
    sm_ch_sql_passes(ch, summing->filter);
    sm_ch_sql(ch, " GROUP BY label_set");
    SM_TRY(sm_ch_select(ch, &reply, error));

    for (uint32_t row = 0; row < hashes->count; row++)
        sets[row].row = UNSEEN;
    label_list labels = {0};
    sm_status status = read_sets(&reply, summing->profile, hashes, sets, &labels);
    SM_VEC_FINI(&labels);
    SM_TRY(status);
    SM_TRY(sm_ch_check(ch, &reply, error));
    for (uint32_t row = 0; row < hashes->count; row++)
        if (sets[row].row == UNSEEN)
            return sm_ch_lacks(ch, "label set", hashes->at[row], error);
    return SM_OK;
}
