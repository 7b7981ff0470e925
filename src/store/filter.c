/* Reading and applying a store's filter. */
#include "store/filter.h"

#include "model/labels.h"

sm_status sm_store_filter_add(sm_store_filter *filter, sm_label_test test, sm_error *error)
{
    if (test.is_pattern) {
        sm_pattern *pattern;
        SM_TRY(sm_pattern_new(test.value, &pattern));
        sm_status status = sm_pattern_check(pattern, error);
        sm_pattern_free(pattern);
        SM_TRY(status);
    }
    return SM_VEC_PUSH(&filter->tests, test);
}

sm_status sm_store_filter_label(sm_store_filter *filter, sm_slice text, sm_error *error)
{
    size_t sign = 0;
    while (sign < text.size && text.at[sign] != '=' && text.at[sign] != '~')
        sign++;
    sm_label_test test = {.key = sm_slice_head(text, sign)};
    test.is_negated = sm_slice_ends(test.key, "!");
    test.key.size -= test.is_negated;
    if (!test.key.size || sign + 1 >= text.size)
        return sm_fail(error, SM_ERR_ARGUMENT, "a label is written KEY=VALUE or KEY~RE, not '%.*s'",
                       SM_SLICE_ARGS(text));
    test.is_pattern = text.at[sign] == '~';
    test.value = sm_slice_from(text, sign + 1);
    return sm_store_filter_add(filter, test, error);
}

bool sm_store_filter_leads(const sm_store_filter *filter, size_t test)
{
    for (size_t i = 0; i < test; i++) {
        if (sm_label_tests_are_alternatives(&filter->tests.at[i], &filter->tests.at[test]))
            return false;
    }
    return true;
}

sm_status sm_value_matcher_init(sm_value_matcher *matcher, const sm_store_filter *filter, size_t test)
{
    *matcher = (sm_value_matcher){0};
    for (size_t i = test; i < filter->tests.count; i++) {
        const sm_label_test *other = &filter->tests.at[i];
        if (!sm_label_tests_are_alternatives(other, &filter->tests.at[test]))
            continue;
        if (other->is_pattern) {
            SM_TRY(SM_VEC_PUSH(&matcher->patterns, NULL));
            SM_TRY(sm_pattern_new(other->value, &matcher->patterns.at[matcher->patterns.count - 1]));
        } else {
            SM_TRY(sm_pool_intern(&matcher->values, other->value, &(uint32_t){0}));
        }
    }
    return SM_OK;
}

sm_status sm_value_matcher_try(sm_value_matcher *matcher, sm_slice value, bool *matches, sm_error *error)
{
    *matches = sm_pool_find(&matcher->values, value) != SM_POOL_MISSING;
    for (size_t i = 0; i < matcher->patterns.count && !*matches; i++)
        SM_TRY(sm_pattern_match(matcher->patterns.at[i], value, matches, error));
    return SM_OK;
}

void sm_value_matcher_fini(sm_value_matcher *matcher)
{
    sm_pool_fini(&matcher->values);
    for (size_t i = 0; i < matcher->patterns.count; i++)
        sm_pattern_free(matcher->patterns.at[i]);
    SM_VEC_FINI(&matcher->patterns);
}

/* By label set: whether it has a label with this key that matches. A set's `rest` has an earlier row. */
static sm_status find_matches(sm_value_matcher *matcher, sm_slice key, const sm_profile *profile,
                              bool *has_match, sm_error *error)
{
    uint32_t key_row = sm_pool_find(&profile->strings, key);
    sm_buffer value = {0};
    sm_status status = SM_OK;
    for (uint32_t row = 1; !status && row < profile->labels.count; row++) {
        const sm_label *label = &profile->labels.at[row];
        has_match[row] = has_match[label->rest.row];
        if (has_match[row] || label->key.row != key_row)
            continue;
        value.count = 0;
        sm_label_print(&value, profile, label);
        status = value.status
                     ? value.status
                     : sm_value_matcher_try(matcher, sm_buffer_slice(&value), &has_match[row], error);
    }
    sm_buffer_fini(&value);
    return status;
}

sm_status sm_store_filter_label_sets(const sm_store_filter *filter, const sm_profile *profile, bool **passing,
                                     sm_error *error)
{
    uint32_t count = profile->labels.count;
    bool *passes = SM_NEW_ARRAY(bool, count), *has_match = SM_NEW_ARRAY(bool, count);
    sm_status status = passes && has_match ? SM_OK : SM_ERR_MEMORY;
    if (!status)
        memset(passes, true, count);
    for (size_t i = 0; !status && i < filter->tests.count; i++) {
        if (!sm_store_filter_leads(filter, i))
            continue;
        sm_value_matcher matcher;
        status = sm_value_matcher_init(&matcher, filter, i);
        status = status ? status : find_matches(&matcher, filter->tests.at[i].key, profile, has_match, error);
        sm_value_matcher_fini(&matcher);
        for (uint32_t row = 0; row < count; row++)
            passes[row] &= has_match[row] != filter->tests.at[i].is_negated;
    }
    free(has_match);
    if (status)
        free(passes);
    *passing = status ? NULL : passes;
    return status;
}

sm_status sm_store_filter_as_labels(const sm_store_filter *filter, sm_profile *profile, sm_labels_id *set)
{
    sm_label *labels = SM_NEW_ARRAY(sm_label, filter->tests.count);
    sm_status status = labels ? SM_OK : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < filter->tests.count; i++)
        status = sm_label_set_text(&labels[i], profile, filter->tests.at[i].key, filter->tests.at[i].value);
    status = status ? status : sm_profile_labels(profile, labels, filter->tests.count, set);
    free(labels);
    return status;
}

void sm_store_filter_fini(sm_store_filter *filter)
{
    SM_VEC_FINI(&filter->tests);
}
