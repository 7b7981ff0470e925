/* The sums of a `perf script` file by event. Which event `period` and `samples` count may be settled only at
 * the end of the file. */
#ifndef SM_READ_FORMATS_PERF_TOTALS_H
#define SM_READ_FORMATS_PERF_TOTALS_H

#include "read/formats/perf/syntax.h"
#include "read/sink.h"

typedef struct sm_perf_key {
    sm_stack_id stack;
    sm_labels_id labels;
    uint32_t event;
} sm_perf_key;

typedef struct sm_perf_sums {
    int64_t period, samples;
} sm_perf_sums;

/* The metrics to which an event adds its period; SM_NO_METRIC for one that it lacks. */
typedef struct sm_perf_metrics {
    sm_metric_id own;
    sm_metric_id all_cores; /* shared with the same event on other kinds of core */
    bool is_chosen;         /* `period` and `samples` count it too */
} sm_perf_metrics;

/* Zeroed, it is empty. */
typedef struct sm_perf_totals {
    SM_DICT(sm_string_id) events;
    SM_DICT(sm_perf_key) keys;
    SM_VEC(sm_perf_sums) sums; /* by key */
    SM_VEC(bool) has_period;   /* by event: whether its first sample has one */
    uint64_t sample_count;

    /* Set by sm_perf_totals_declare(). */
    uint32_t chosen, distinct_events;
    sm_metric_id period, samples;
    SM_VEC(sm_perf_metrics) metrics; /* by event */
} sm_perf_totals;

void sm_perf_totals_fini(sm_perf_totals *totals);
sm_status sm_perf_totals_row(sm_perf_totals *totals, sm_sink *sink, sm_stack_id stack, sm_string_id comm,
                             sm_string_id event, const sm_perf_fields *fields, uint32_t *row);
/* Counts one sample. The period may be SM_PERF_ABSENT. */
sm_status sm_perf_totals_add(sm_perf_totals *totals, sm_sink *sink, uint32_t row, int64_t period);
/* Whether no later sample can change which event is chosen. */
bool sm_perf_totals_is_settled(const sm_perf_totals *totals, const sm_sink *sink);
/* Declares the metrics of the events so far, once the choice is settled or the file has ended. */
sm_status sm_perf_totals_declare(sm_perf_totals *totals, sm_sink *sink);
sm_status sm_perf_totals_emit(sm_perf_totals *totals, sm_sink *sink);

#endif
