/* Adding many values of one metric at once. */
#ifndef SM_MODEL_BULK_H
#define SM_MODEL_BULK_H

#include "model/metric.h"

/* Adds values[i] * factor to rows[i], for a factor of 0 or more. Fails like sm_profile_add(), and then adds
 * nothing. Checking once for all makes it several times as fast in the XHProf merge benchmark. */
sm_status sm_profile_add_all(sm_profile *profile, sm_part part, sm_metric_id metric, const uint32_t *rows,
                             const int64_t *values, size_t count, int64_t factor);

/* Its two steps, for a caller that knows a bound on the sum of the values' magnitudes. */
sm_status sm_metric_grow(sm_metric *metric, uint64_t magnitude, int64_t factor);
sm_status sm_sums_add_all(sm_sums *sums, sm_metric_id metric, const uint32_t *rows, const int64_t *values,
                          size_t count, int64_t factor);

#endif
