/* Which of a store's profiles a question is about. */
#ifndef SM_STORE_FILTER_H
#define SM_STORE_FILTER_H

#include "model/profile.h"

/* Every stored time is at least 0 and less than this, the start of the year 2100. */
#define SM_STORE_END_S INT64_C(4102444800)

/* A label's value is compared as sm_label_print() spells it. */
typedef struct sm_label_test {
    sm_slice key, value;
    bool is_negated;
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

/* Adds the test `KEY=VALUE` or `KEY!=VALUE`. */
sm_status sm_store_filter_label(sm_store_filter *filter, sm_slice text, sm_error *error);

/* By label set of the profile: whether it passes. The caller frees it; NULL when memory is out. */
bool *sm_store_filter_label_sets(const sm_store_filter *filter, const sm_profile *profile);

static inline bool sm_store_filter_covers(const sm_store_filter *filter, int64_t time_s)
{
    return time_s >= filter->since_s && time_s < filter->until_s;
}

void sm_store_filter_fini(sm_store_filter *filter);

#endif
