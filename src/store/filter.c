/* Reading and applying a store's filter. */
#include "store/filter.h"

#include "model/labels.h"

sm_status sm_store_filter_label(sm_store_filter *filter, sm_slice text, sm_error *error)
{
    sm_label_test test = {.value = text};
    sm_slice_next(&test.value, '=', &test.key);
    test.is_negated = sm_slice_ends(test.key, "!");
    test.key.size -= test.is_negated;
    if (!test.key.size || !test.value.at || !test.value.size)
        return sm_fail(error, SM_ERR_ARGUMENT, "a label is written KEY=VALUE, not '%.*s'",
                       SM_SLICE_ARGS(text));
    return SM_VEC_PUSH(&filter->tests, test);
}

static bool has_label(const sm_profile *profile, sm_labels_id set, const sm_label_test *test,
                      sm_buffer *scratch)
{
    for (; set.row; set = profile->labels.at[set.row].rest) {
        const sm_label *label = &profile->labels.at[set.row];
        if (!sm_slice_equal(sm_profile_text(profile, label->key), test->key))
            continue;
        scratch->count = 0;
        sm_label_print(scratch, profile, label);
        if (sm_slice_equal(sm_buffer_slice(scratch), test->value))
            return true;
    }
    return false;
}

static bool passes(const sm_store_filter *filter, const sm_profile *profile, sm_labels_id set,
                   sm_buffer *scratch)
{
    for (size_t i = 0; i < filter->tests.count; i++) {
        const sm_label_test *test = &filter->tests.at[i];
        bool is_met = has_label(profile, set, test, scratch) != test->is_negated;
        for (size_t k = 0; k < filter->tests.count && !is_met && !test->is_negated; k++) {
            const sm_label_test *other = &filter->tests.at[k];
            is_met = !other->is_negated && sm_slice_equal(other->key, test->key) &&
                     has_label(profile, set, other, scratch);
        }
        if (!is_met)
            return false;
    }
    return true;
}

bool *sm_store_filter_label_sets(const sm_store_filter *filter, const sm_profile *profile)
{
    bool *passing = SM_NEW_ARRAY(bool, profile->labels.count);
    sm_buffer scratch = {0};
    for (uint32_t row = 0; passing && row < profile->labels.count; row++)
        passing[row] = passes(filter, profile, (sm_labels_id){row}, &scratch);
    if (scratch.status) {
        free(passing);
        passing = NULL;
    }
    sm_buffer_fini(&scratch);
    return passing;
}

void sm_store_filter_fini(sm_store_filter *filter)
{
    SM_VEC_FINI(&filter->tests);
}
