/* Questions to a store, whose answers are ordinary profiles. */
#ifndef SM_STORE_LOAD_H
#define SM_STORE_LOAD_H

#include "read/options.h"
#include "store/store.h"

typedef struct sm_store_query {
    const sm_store_filter *filters; /* the profiles of each add up, as if they were inputs in this order */
    size_t filter_count;
    const sm_read_options *options;
    sm_slice label_key; /* if not empty, no other label is needed */
    bool is_for_mean;
} sm_store_query;

/* Each source's `input` is the number of its filter. If the options keep runs, a run is one profile or,
 * where those are many, the sum of several in a row; its size says how many.
 * SM_ERR_NOT_FOUND says what the store has, if a filter finds nothing. On failure `*profile` is NULL. */
sm_status sm_store_load(sm_store *store, const sm_store_query *query, sm_profile **profile, sm_error *error);

#endif
