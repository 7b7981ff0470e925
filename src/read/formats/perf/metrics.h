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

/* Zero it, and set those of the first four that are known to be true. */
typedef struct sm_perf_metrics {
    bool has_periods;
    bool has_exact_name; /* an event has just the name that the options give, so no similar one is chosen */
    bool has_wall;       /* the time off the CPU is known */
    bool needs_cpu; /* with that: time on the CPU gets a metric of its own, as if no event were a clock */

    SM_VEC(sm_perf_event) events;
    sm_id_map by_name; /* a position in `events`, plus one */
    uint32_t chosen;   /* the same, or 0 */
    uint32_t distinct_count;
    bool has_start;
    int64_t start_ns;
    sm_sample_type *stretch; /* for sm_perf_metrics_stretch() */
} sm_perf_metrics;

/* Reports a sample of the event `name`. Its time is perf's own; that, `cpu` and `period` may be SM_NULL.
 * `running_ns` is the time on the CPU that it stands for, in a profile with wall time. */
sm_status sm_perf_metrics_sample(sm_perf_metrics *metrics, sm_sink *sink, sm_event event, sm_string_id name,
                                 int64_t cpu, int64_t period, int64_t running_ns);

typedef enum sm_perf_state {
    SM_PERF_ON_CPU,
    SM_PERF_BLOCKED,  /* waiting for a lock, a device or a timer */
    SM_PERF_PREEMPTED /* waiting only for a CPU */
} sm_perf_state;

/* Reports wall time for which there is no sample: a wait, or time on the CPU that no event sampled. */
sm_status sm_perf_metrics_stretch(sm_perf_metrics *metrics, sm_sink *sink, sm_event event,
                                  sm_perf_state state, int64_t duration_ns);
/* Makes an event the first, whether or not its samples come first. */
sm_status sm_perf_metrics_begin_with(sm_perf_metrics *metrics, sm_sink *sink, sm_string_id name);
/* Fails if the options name an event that never came. */
sm_status sm_perf_metrics_finish(sm_perf_metrics *metrics, sm_sink *sink);

/* Times count from the first that is given here or reported. */
static inline void sm_perf_metrics_start(sm_perf_metrics *metrics, int64_t ns)
{
    metrics->start_ns = metrics->has_start ? metrics->start_ns : ns;
    metrics->has_start = true;
}

void sm_perf_metrics_fini(sm_perf_metrics *metrics);

#endif
