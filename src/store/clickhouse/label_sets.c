/* Hashing label sets in SQL, and reading them back. */
#include "store/clickhouse/label_sets.h"

#include "base/number.h"
#include "store/clickhouse/passing.h"

#define UNSEEN UINT32_MAX

/* An array of (key, value, unit, is_number). */
void sm_ch_sql_labels(sm_ch *ch, sm_label_keys keys)
{
    for (size_t i = 0; i < keys.count; i++) {
        sm_ch_sql(ch, "%sk = ", i ? " OR " : "arrayFilter((l, k) -> ");
        sm_ch_quote(&ch->sql, keys.at[i]);
    }
    sm_ch_sql(
        ch,
        "%sarrayMap((k, v, u, n) -> (k, v, u, n), label_keys, label_values, label_units, label_is_number)%s",
        keys.count ? ", " : "", keys.count ? ", label_keys)" : "");
}

void sm_ch_sql_label_set(sm_ch *ch, sm_label_keys keys)
{
    sm_ch_sql(ch, "sipHash64(toString(");
    sm_ch_sql_labels(ch, keys);
    sm_ch_sql(ch, "))");
}

typedef struct spelled_label {
    sm_slice key, value, unit;
    bool is_number;
} spelled_label;

static spelled_label read_label(sm_reply *reply)
{
    spelled_label read = {.key = sm_reply_text(reply)};
    read.value = sm_reply_text(reply);
    read.unit = sm_reply_text(reply);
    read.is_number = sm_reply_u8(reply);
    return read;
}

sm_slice sm_ch_take_labels(sm_reply *reply)
{
    const char *start = reply->rest.at;
    for (size_t left = sm_reply_length(reply, 1); left; left--)
        read_label(reply);
    return sm_slice_between(start, reply->rest.at);
}

sm_status sm_ch_label_reader_intern(sm_ch_label_reader *reader, sm_slice bytes, sm_reply *reply,
                                    sm_labels_id *set)
{
    sm_profile *profile = reader->profile;
    sm_reply own = {.rest = bytes};
    reader->labels.count = 0;
    for (size_t left = sm_reply_length(&own, 1); left; left--) {
        spelled_label read = read_label(&own);
        sm_label label = {0};
        SM_TRY(sm_profile_string(profile, read.key, &label.key));
        SM_TRY(sm_profile_string(profile, read.unit, &label.unit));
        if (read.is_number)
            reply->is_bad |= !sm_parse_i64(read.value, &label.number);
        else
            SM_TRY(sm_profile_string(profile, read.value, &label.text));
        SM_TRY(SM_VEC_PUSH(&reader->labels, label));
    }
    return sm_profile_labels(profile, reader->labels.at, reader->labels.count, set);
}

void sm_ch_label_reader_fini(sm_ch_label_reader *reader)
{
    SM_VEC_FINI(&reader->labels);
}

static sm_status read_sets(sm_reply *reply, sm_ch_label_reader *reader, const sm_ch_id_set *hashes,
                           sm_labels_id *sets)
{
    while (sm_reply_has_more(reply)) {
        uint64_t hash = sm_reply_u64(reply);
        uint32_t row = SM_DICT_FIND(hashes, &hash);
        sm_slice labels = sm_ch_take_labels(reply);
        if (row != SM_DICT_MISSING)
            SM_TRY(sm_ch_label_reader_intern(reader, labels, reply, &sets[row]));
    }
    return SM_OK;
}

sm_status sm_ch_fetch_label_sets(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *hashes,
                                 sm_labels_id *sets, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT ");
    sm_ch_sql_label_set(ch, summing->keys);
    sm_ch_sql(ch, " AS label_set, any(");
    sm_ch_sql_labels(ch, summing->keys);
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
    sm_ch_label_reader reader = {.profile = summing->profile};
    sm_status status = read_sets(&reply, &reader, hashes, sets);
    sm_ch_label_reader_fini(&reader);
    SM_TRY(status);
    SM_TRY(sm_ch_check(ch, &reply, error));
    for (uint32_t row = 0; row < hashes->count; row++)
        if (sets[row].row == UNSEEN)
            return sm_ch_lacks(ch, "label set", hashes->at[row], error);
    return SM_OK;
}
