/* Reading from a store. A question that depends on which runs there are first gets their catalogue, in which
 * the runs are chosen as those of files are, and then the sums of those that are left. One that can use
 * events gets the event files of the runs that have them. */
#ifndef SM_LOAD_STORED_H
#define SM_LOAD_STORED_H

#include "load/options.h"
#include "store/load.h"

/* Set the first three fields, and zero the rest. It must not move. */
typedef struct sm_stored_input {
    const sm_load_options *options;
    sm_extras_index *extras; /* gets those of the runs, if the question needs them */
    sm_warnings *warnings;

    sm_store *store;
    sm_store_filter filters[SM_SIDES];
    sm_store_query query;
    sm_read_options read; /* its `where` is NULL once the catalogue has done all that it asks */
    bool is_catalogue;    /* what was read last */
    bool has_events;      /* that has event files in it, and so keeps all its runs apart as files would */
} sm_stored_input;

/* Gives the sums, the events, or a catalogue less the runs that `where` and the options' ids reject. The
 * caller frees
 * `*profile` even on failure. Each source's `input` is its side. */
sm_status sm_stored_input_read(sm_stored_input *input, sm_read_options read, sm_profile **profile,
                               sm_error *error);

/* Replaces the catalogue with the sums of its runs. They are kept apart if `each_run`. Otherwise they are
 * added up: for a comparison into a few cells for each side, page and value of the options' label. */
sm_status sm_stored_input_sum(sm_stored_input *input, bool each_run, sm_profile **profile, sm_error *error);

void sm_stored_input_fini(sm_stored_input *input);

/* How many of a catalogue's runs with the metric have each value of a label. */
sm_status sm_catalogue_count_values(const sm_profile *catalogue, sm_metric_id metric, sm_slice key,
                                    sm_profile_counts *counts);

#endif
