/* Questions to a store, whose answers are ordinary profiles. */
#ifndef SM_STORE_LOAD_H
#define SM_STORE_LOAD_H

#include "read/options.h"
#include "store/store.h"

typedef struct sm_store_query {
    const sm_store_filter *filters; /* the profiles of each add up, as if they were inputs in this order */
    size_t filter_count;
    const sm_read_options *options;
    sm_slice label_key; /* if not empty, the sums need no other label */
    /* Then the kinds that lack `metric` are left out, unless all of a filter's do. NULL is the default, which
     * metric_choice.h describes. Groups are not affected. */
    bool is_for_one_metric;
    const char *metric;
    sm_label_keys catalogue_keys; /* the labels that a catalogue needs; fewer are faster */
    sm_extras_index *extras;      /* if not NULL, a catalogue adds those of its runs */
} sm_store_query;

/* In all three answers there is a source for each filter and kind, whose `input` is the number of its filter.
 * On failure `*profile` is NULL. */

/* The sums, for options that keep no runs. Each source has one run, whose size is its number of profiles.
 * SM_ERR_NOT_FOUND says what the store has, if a filter finds nothing. */
sm_status sm_store_load(sm_store *store, const sm_store_query *query, sm_profile **profile, sm_error *error);

/* A catalogue, for which no stack is read: a run for each stored profile, in order of time within its source,
 * with its start, id and labels; those of a second filter are on the later side. The only sums are the
 * totals, in a row of SM_PART_SAMPLES with the empty stack for each run and label set that passes. Of the
 * options only `threads` counts, so `where` does not apply. Fails like sm_store_load(). */
sm_status sm_store_load_runs(sm_store *store, const sm_store_query *query, sm_profile **profile,
                             sm_error *error);

/* The sums of some of a catalogue's runs. A `where` cannot tell which of a group's profiles it rejects, so
 * choose those in the catalogue. It must come from the same filters, and may have lost runs since.
 * `group_of_run` is by run, from 1: 0 leaves it out, and those with any other equal number are added up. The
 * answer has a run for each group within each source, in order of their numbers. Its size says how many went
 * in; it has the labels that those share in the catalogue, the start and side of the earliest, and the id of
 * a single one. SM_ERR_IO if one has been dropped meanwhile, and SM_ERR_NOT_FOUND if no run is in a group. */
sm_status sm_store_load_groups(sm_store *store, const sm_store_query *query, const sm_profile *catalogue,
                               const uint32_t *group_of_run, sm_profile **profile, sm_error *error);

#endif
