/* The sums that a scope selects, as a profile that shares the dictionaries of the loaded one.
 *
 * Nothing is interned, which keeps a change of scope within the viewer benchmark's limit. The price is that
 * hiding frames can leave equal stacks in several rows. Graphs and copies do not mind; sm_tree does. */
#ifndef SM_VIEWER_SELECTION_H
#define SM_VIEWER_SELECTION_H

#include "viewer/scope.h"

typedef enum sm_selection_need {
    SM_NEED_STACKS = 1,     /* a call graph is unfolded, as it is anyway for `focus` and `hide` */
    SM_NEED_ALL_METRICS = 2 /* otherwise only the scope's and the calls can be relied on */
} sm_selection_need;

typedef struct sm_selection {
    sm_profile profile;
    const sm_profile *whole; /* what it was selected from */
    bool owns_keys, owns_stacks, owns_columns[SM_PART_COUNT];
} sm_selection;

/* From the cache. `needs` is a set of sm_selection_need. */
sm_status sm_selection_get(sm_request *request, unsigned needs, const sm_selection **selection);

/* For changing a selection that is not in the cache. It starts as all of `whole`. */
void sm_selection_init(sm_selection *selection, const sm_profile *whole);
void sm_selection_fini(sm_selection *selection);

/* Sets the rows of a part to 0, but for those that are marked. */
sm_status sm_selection_keep(sm_selection *selection, sm_part part, const bool *rows);

/* These apply `where` and the range to a new selection: by summing events, or by testing its sums. */
sm_status sm_selection_sum_events(sm_selection *selection, sm_request *request, bool all_metrics);
sm_status sm_selection_filter_sums(sm_selection *selection, sm_request *request);

#endif
