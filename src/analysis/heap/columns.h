/* What a replay adds to a profile. It holds for the rows that the table has now, so it comes after any
 * filter. */
#ifndef SM_ANALYSIS_HEAP_COLUMNS_H
#define SM_ANALYSIS_HEAP_COLUMNS_H

#include "analysis/heap/replay.h"

#define SM_HEAP_TEMPORARY_METRIC "temporary_objects"

/* Which figures mean what they say, for every input. */
typedef struct sm_heap_knowledge {
    bool allocated, peak, leaked;
} sm_heap_knowledge;

sm_heap_knowledge sm_heap_known(const sm_profile *profile);

/* Adds the columns `live` and `at_peak` to the table `heap`, if there is one and it lacks them. */
sm_status sm_heap_add_live(sm_profile *profile);

/* Adds the metric of the bytes held at each run's peak. An input's own figures for it stand unless it has
 * rows. The flags say what the profile's sums keep apart. `highest` is the first of the highest peaks in the
 * rows, or zeroed. SM_ERR_NOT_FOUND if the peak is not known. */
sm_status sm_heap_add_peak(sm_profile *profile, bool keep_labels, bool keep_runs, sm_metric_id *metric,
                           sm_heap_peak *highest, sm_error *error);

/* Adds the metric of temporary allocations, for the inputs whose rows mark them. */
sm_status sm_heap_add_temporary(sm_profile *profile, bool keep_labels, bool keep_runs);

#endif
