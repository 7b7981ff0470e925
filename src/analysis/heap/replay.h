/* Memory over time: replaying a view of the table `heap`.
 *
 * Each process has a running total of its own. An allocation in the view brings its own free with it, whether
 * or not that is in the view, and frees of other allocations change nothing. Where frees are known only by
 * stack, as in heapprofd's dumps, rows count as they stand and those of one dump take effect together. */
#ifndef SM_ANALYSIS_HEAP_REPLAY_H
#define SM_ANALYSIS_HEAP_REPLAY_H

#include "events/rowset.h"

/* The first moment at which a process had the highest total of its run. */
typedef struct sm_heap_peak {
    int64_t bytes;
    int64_t ts, pid; /* each may be SM_NULL */
    uint32_t run;
    uint32_t begin, end; /* the positions from the start of the run up to and with the peak */
} sm_heap_peak;

/* One for each run in which anything was held. */
typedef SM_VEC(sm_heap_peak) sm_heap_peaks;

/* The table `heap`, or NULL. */
const sm_events *sm_heap_table(const sm_profile *profile);

/* The view must be in the table's order. `live`, unless NULL, gets for each position the bytes that its
 * process holds after that event. SM_ERR_LIMIT, without a message, on an overflow. */
sm_status sm_heap_replay(const sm_rowset *view, int64_t *live, sm_heap_peaks *peaks);

/* What the row at a position, from the peak's `begin` to its `end`, adds to the peak. */
int64_t sm_heap_held(const sm_rowset *view, const sm_heap_peak *peak, uint32_t position);

#endif
