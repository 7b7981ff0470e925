/* A metric's cost over time, in a store. */
#ifndef SM_STORE_HISTORY_H
#define SM_STORE_HISTORY_H

#include "model/metric.h"
#include "store/store.h"

typedef struct sm_history {
    sm_profile *description; /* has the metrics, and no values; NULL if no profile passes */
    sm_metric_id metric;
    int64_t start_s, step_s;     /* step i begins at start_s + i * step_s */
    sm_i64_vec totals, profiles; /* by step, from the first profile's to the last one's */
} sm_history;

/* Takes the shortest round step that gives at most `most_steps`, which is 2 or more. `metric` is as for
 * sm_metric_choose(), and means what it does for the `chosen` profiles, which are shown beside the history.
 * Call sm_history_fini() whether or not this succeeds. */
sm_status sm_history_load(sm_history *history, sm_store *store, const sm_store_filter *filter,
                          const sm_store_filter *chosen, const char *metric, uint32_t most_steps,
                          sm_error *error);
void sm_history_fini(sm_history *history);

#endif
