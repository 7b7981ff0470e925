/* Groups of stored profiles, each of which a store adds up as one run. */
#ifndef SM_STORE_GROUPS_H
#define SM_STORE_GROUPS_H

#include "store/store.h"

/* The runs of a catalogue that came through one filter and are in a group. */
typedef struct sm_grouping {
    const sm_profile *catalogue;
    const uint32_t *group_of_run;
    sm_run_ids ids;
    sm_u32_vec runs;        /* like `ids`: the catalogue's run */
    sm_store_filter filter; /* narrowed to their times; it borrows the tests */
} sm_grouping;

/* Call sm_grouping_fini() whether or not this succeeds. */
sm_status sm_grouping_init(sm_grouping *grouping, const sm_profile *catalogue, const uint32_t *group_of_run,
                           const sm_store_filter *filter, uint32_t input);
void sm_grouping_fini(sm_grouping *grouping);

/* Puts the kinds of a listing of the ids in the catalogue's order, on which the default metric depends. */
void sm_grouping_order_kinds(const sm_grouping *grouping, sm_catalogue *listed);

/* Gives the kind's description a run for each group that its entries are in, in order of the groups' numbers,
 * and fills the empty `members`. All the entries must be of the grouping's ids. */
sm_status sm_grouping_make_runs(const sm_grouping *grouping, sm_kind_entries *kind, sm_members *members);

#endif
