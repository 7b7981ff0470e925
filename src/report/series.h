/* A metric's cost, or the heap, over time. */
#ifndef SM_REPORT_SERIES_H
#define SM_REPORT_SERIES_H

#include "report/query.h"

/* Bucket i has the times from start + i * step up to the next, so its edges are whole and can be selected. */
typedef struct sm_series {
    int64_t start_ns, end_ns, step_ns;
    size_t count;
    int64_t *values; /* the caller frees these, whatever the status */
    int64_t total;
    int64_t peak, peak_ts, pid; /* of the heap; each may be SM_NULL */
} sm_series;

/* Both need a query with its events, and make at most `buckets`.
 *
 * Cost is over the whole time. An event counts wholly at its start, as it does for a range, so the buckets
 * that are selected add up to exactly the total that the other reports then give. */
sm_status sm_report_cost_series(sm_series *series, sm_query *query, int64_t buckets);
/* The most that the process with the highest peak held in each bucket. A range only chooses what is shown:
 * what was allocated before it is still held within it. Samples that carry the memory in use are
 * preferred to a table of allocations. */
sm_status sm_report_heap_series(sm_series *series, sm_query *query, int64_t buckets);
bool sm_report_has_heap_series(const sm_profile *profile);

#endif
