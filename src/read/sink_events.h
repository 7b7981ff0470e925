/* How a reader reports events. It always adds its sums; if `sink->options->events` is set it also gives a row
 * for each event, with rules by which those rows add up to the same sums. */
#ifndef SM_READ_SINK_EVENTS_H
#define SM_READ_SINK_EVENTS_H

#include "model/event_tables.h"
#include "read/sink.h"

/* These declare tables, columns and rules, as model/event_tables.h describes. A column can come after rows,
 * which then have SM_NULL in it. */
sm_status sm_sink_table(sm_sink *sink, sm_events_kind kind, uint32_t *table);
sm_status sm_sink_other_table(sm_sink *sink, sm_slice name, uint32_t *table);
sm_status sm_sink_column(sm_sink *sink, uint32_t table, const sm_column_spec *spec, uint32_t *cell);
sm_status sm_sink_rule(sm_sink *sink, uint32_t table, sm_event_rule rule);
sm_status sm_sink_metric_column(sm_sink *sink, uint32_t table, sm_metric_id metric, uint32_t *cell);

typedef struct sm_event {
    int64_t ts, pid, tid; /* each may be SM_NULL */
    sm_stack_id stack;
    sm_labels_id labels;
    uint32_t thread_index; /* 0: number the threads in order of arrival */
} sm_event;

/* Adds a row to the current run. `cells` has a value for each of the table's own columns. Rows may come in
 * any order; they are sorted by time at the end, and calls that start together by depth. */
sm_status sm_sink_event(sm_sink *sink, uint32_t table, const sm_event *event, const int64_t *cells);

/* Takes `start_ns` off the time of every row so far, for a reader that learns the start only at the end. */
sm_status sm_sink_shift_times(sm_sink *sink, int64_t start_ns);

/* Counts the runs and applies the filter, unless that has been done. A reader that renames frames at its end
 * calls this first. */
sm_status sm_sink_finish_filter(sm_sink *sink);

/* For the driver: filters and sorts. */
sm_status sm_sink_finish_events(sm_sink *sink);

#endif
