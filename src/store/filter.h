/* Which of a store's profiles a question is about. */
#ifndef SM_STORE_FILTER_H
#define SM_STORE_FILTER_H

#include "filter/pattern.h"

/* Every stored time is at least 0 and less than this, the start of the year 2100. */
#define SM_STORE_END_S INT64_C(4102444800)

/* A label's value is compared as sm_label_print() spells it. */
typedef struct sm_label_test {
    sm_slice key, value;
    bool is_negated;
    bool is_pattern; /* `value` is one, as in filter/pattern.h */
} sm_label_test;

/* A label set passes if it has none of the negated labels and, for each key of the others, one of them. A
 * profile passes if it began in the range and one of its label sets passes; only those sets' values count.
 * Texts are borrowed. */
typedef struct sm_store_filter {
    sm_slice service;
    int64_t since_s, until_s; /* since <= time < until, both from 0 to SM_STORE_END_S */
    SM_VEC(sm_label_test) tests;
} sm_store_filter;

#define SM_STORE_EVERYTHING ((sm_store_filter){.service = {"", 0}, .until_s = SM_STORE_END_S})

/* Fails for a pattern that sm_pattern_check() refuses. */
sm_status sm_store_filter_add(sm_store_filter *filter, sm_label_test test, sm_error *error);
/* Adds the test `KEY=VALUE`, `KEY!=VALUE`, `KEY~RE` or `KEY!~RE`. */
sm_status sm_store_filter_label(sm_store_filter *filter, sm_slice text, sm_error *error);

/* By label set of the profile: whether it passes. The caller frees `*passing`, which is NULL on failure. */
sm_status sm_store_filter_label_sets(const sm_store_filter *filter, const sm_profile *profile, bool **passing,
                                     sm_error *error);

/* The labels that the tests name, for a filter that is an annotation. */
sm_status sm_store_filter_as_labels(const sm_store_filter *filter, sm_profile *profile, sm_labels_id *set);

/* Tests of one key and sign are alternatives: a label meets them if it matches any. */
static inline bool sm_label_tests_are_alternatives(const sm_label_test *a, const sm_label_test *b)
{
    return a->is_negated == b->is_negated && sm_slice_equal(a->key, b->key);
}

/* Whether no earlier test is an alternative to this one. */
bool sm_store_filter_leads(const sm_store_filter *filter, size_t test);

/* A leading test with its alternatives, ready to try on values. One thread at a time may use it. */
typedef struct sm_value_matcher {
    sm_pool values;
    SM_VEC(sm_pattern *) patterns;
} sm_value_matcher;

/* Call sm_value_matcher_fini() whether or not this succeeds. */
sm_status sm_value_matcher_init(sm_value_matcher *matcher, const sm_store_filter *filter, size_t test);
sm_status sm_value_matcher_try(sm_value_matcher *matcher, sm_slice value, bool *matches, sm_error *error);
void sm_value_matcher_fini(sm_value_matcher *matcher);

static inline bool sm_store_filter_covers(const sm_store_filter *filter, int64_t time_s)
{
    return time_s >= filter->since_s && time_s < filter->until_s;
}

void sm_store_filter_fini(sm_store_filter *filter);

#endif
