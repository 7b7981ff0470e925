/* Trying patterns on a store's values, and the condition that a piece passes. */
#include "store/clickhouse/passing.h"

#define PASSING_TABLE "passing_values"

static bool has_pattern(const sm_store_filter *filter, size_t first)
{
    const sm_label_test *tests = filter->tests.at;
    for (size_t i = first; i < filter->tests.count; i++) {
        if (tests[i].is_pattern && sm_label_tests_are_alternatives(&tests[i], &tests[first]))
            return true;
    }
    return false;
}

/* A piece's values of the test's key: usually one, but a key may be missing, or repeat. */
static void sql_values(sm_ch *ch, const sm_store_filter *filter, size_t test)
{
    sm_ch_sql(ch, "arrayFilter((v, k) -> k = ");
    sm_ch_quote(&ch->sql, filter->tests.at[test].key);
    sm_ch_sql(ch, ", label_values, label_keys)");
}

/* It covers the test's number, so that all tests can share one table. */
static void sql_hash(sm_ch *ch, const sm_store_filter *filter, size_t test)
{
    sm_ch_sql(ch, "sipHash64(concat('%zu', toString(", test);
    sql_values(ch, filter, test);
    sm_ch_sql(ch, ")))");
}

static sm_status try_values(sm_ch *ch, const sm_ch_conditions *selection, size_t test,
                            sm_value_matcher *matcher, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT ");
    sql_hash(ch, selection->filter, test);
    sm_ch_sql(ch, " AS value_hash, any(");
    sql_values(ch, selection->filter, test);
    sm_ch_sql(ch, "), toUInt8(0) FROM "); /* no row may end with text */
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, selection);
    sm_ch_sql(ch, " GROUP BY value_hash");
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        uint64_t hash = sm_reply_u64(&reply);
        bool matches = false;
        for (size_t left = sm_reply_length(&reply, 1); left; left--) {
            sm_slice value = sm_reply_text(&reply);
            if (!matches)
                SM_TRY(sm_value_matcher_try(matcher, value, &matches, error));
        }
        sm_reply_u8(&reply);
        if (matches != selection->filter->tests.at[test].is_negated)
            sm_row_put_u64(&ch->passing_values, hash);
    }
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_prepare_tests(sm_ch *ch, const sm_ch_conditions *selection, sm_error *error)
{
    const sm_store_filter *filter = selection->filter;
    sm_status status = sm_ch_refresh(ch, error);
    ch->passing_values.count = 0;
    for (size_t test = 0; !status && test < filter->tests.count; test++) {
        if (!sm_store_filter_leads(filter, test) || !has_pattern(filter, test))
            continue;
        sm_value_matcher matcher;
        status = sm_value_matcher_init(&matcher, filter, test);
        status = status ? status : try_values(ch, selection, test, &matcher, error);
        sm_value_matcher_fini(&matcher);
    }
    return status;
}

static void sql_pattern_test(sm_ch *ch, const sm_store_filter *filter, size_t first)
{
    sql_hash(ch, filter, first);
    sm_ch_sql(ch, " GLOBAL IN " PASSING_TABLE);
    sm_ch_attach(ch, PASSING_TABLE, "value_hash UInt64", &ch->passing_values);
}

static void sql_plain_test(sm_ch *ch, const sm_store_filter *filter, size_t first)
{
    const sm_label_test *tests = filter->tests.at;
    sm_ch_sql(ch, "%sarrayExists((k, v) -> k = ", tests[first].is_negated ? "NOT " : "");
    sm_ch_quote(&ch->sql, tests[first].key);
    for (size_t i = first; i < filter->tests.count; i++) {
        if (sm_label_tests_are_alternatives(&tests[i], &tests[first])) {
            sm_ch_sql(ch, "%s", i == first ? " AND (v = " : " OR v = ");
            sm_ch_quote(&ch->sql, tests[i].value);
        }
    }
    sm_ch_sql(ch, "), label_keys, label_values)");
}

void sm_ch_sql_passes(sm_ch *ch, const sm_store_filter *filter)
{
    sm_ch_sql(ch, "(%s", filter->tests.count ? "" : "piece < pieces");
    for (size_t test = 0; test < filter->tests.count; test++) {
        if (!sm_store_filter_leads(filter, test))
            continue;
        sm_ch_sql(ch, "%s", test ? " AND " : "");
        (has_pattern(filter, test) ? sql_pattern_test : sql_plain_test)(ch, filter, test);
    }
    sm_ch_sql(ch, ")");
}

void sm_ch_sql_profiles(sm_ch *ch, const sm_ch_conditions *selection, const char *more)
{
    const char *id = selection->is_any_service ? "service, id_high, id_low" : "id_high, id_low";
    sm_ch_sql(ch, "(SELECT %s, upload, any(time) AS began, any(nanos) AS began_nanos, min(if(", id);
    sm_ch_sql_passes(ch, selection->filter);
    sm_ch_sql(ch, ", piece, pieces)) AS head%s FROM ", more);
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, selection);
    sm_ch_sql(ch, " GROUP BY %s, upload HAVING count() = any(pieces) AND head < any(pieces)", id);
    sm_ch_sql(ch, " ORDER BY upload LIMIT 1 BY %s)", id);
}
