/* From perf's events to metrics. Each event has a metric of its name, and `period` and `samples` count a
 * chosen one: the first, or the one that the options name. Samples must come in file order. */
#ifndef SM_READ_FORMATS_PERF_METRICS_H
#define SM_READ_FORMATS_PERF_METRICS_H

#include "read/common/id_map.h"
#include "read/sink_samples.h"

typedef struct sm_perf_event {
    sm_string_id name;
    sm_sample_type *type;
    sm_string_id all_cores; /* the name of its sum over all kinds of core, or none */
    bool is_chosen;
} sm_perf_event;

/* Zero it, and set the first two if they are known to be true. */
typedef struct sm_perf_metrics {
    bool has_periods;
    bool has_exact_name; /* an event has just the name that the options give, so no similar one is chosen */

    SM_VEC(sm_perf_event) events;
    sm_id_map by_name; /* a position in `events`, plus one */
    uint32_t chosen;   /* the same, or 0 */
    uint32_t distinct_count;
    bool has_start;
    int64_t start_ns;
} sm_perf_metrics;

/* Reports a sample of the event `name`. Its time is perf's own; that, `cpu` and `period` may be SM_NULL. */
sm_status sm_perf_metrics_sample(sm_perf_metrics *metrics, sm_sink *sink, sm_event event, sm_string_id name,
                                 int64_t cpu, int64_t period);
/* Fails if the options name an event that never came. */
sm_status sm_perf_metrics_finish(sm_perf_metrics *metrics, sm_sink *sink);
void sm_perf_metrics_fini(sm_perf_metrics *metrics);

#endif
