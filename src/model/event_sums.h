/* From events to the values of metrics, by their table's rules. */
#ifndef SM_MODEL_EVENT_SUMS_H
#define SM_MODEL_EVENT_SUMS_H

#include "model/metric.h"

bool sm_events_adds_to(const sm_events *table, sm_metric_id metric);

/* The first table whose rows add to the metric, or NULL. */
const sm_events *sm_metric_table(const sm_profile *profile, sm_metric_id metric);

/* What each of `count` rows adds to the metric, as it is stored. `rows` of NULL means those from `first` on.
 * SM_ERR_LIMIT, without a message, on an overflow. */
sm_status sm_events_values(const sm_profile *profile, const sm_events *table, sm_metric_id metric,
                           const uint32_t *rows, size_t first, size_t count, int64_t *values);

/* Adds the rows to the profile's samples, for every metric. Fails like sm_profile_add(). */
sm_status sm_events_add_to_sums(sm_profile *profile, const sm_events *table, const uint32_t *rows,
                                size_t count, bool keep_labels, bool keep_runs);

#endif
