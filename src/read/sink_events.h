/* Event tables while an input is read. Their rows are made by sink_samples.h and the trackers in common/,
 * with rules by which they add up to the same sums. */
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

/* Adds a row to the current run. `cells` has a value for each of the table's own columns. Rows may come in
 * any order; they are sorted by time at the end, and calls that start together by depth. */
sm_status sm_sink_event(sm_sink *sink, uint32_t table, const sm_event *event, const int64_t *cells);

/* Takes `start_ns` off the time of every row so far, for a reader that learns the start only at the end. */
sm_status sm_sink_shift_times(sm_sink *sink, int64_t start_ns);
/* The same for one table. */
sm_status sm_sink_shift_table(sm_sink *sink, uint32_t table, int64_t start_ns);

/* Counts the runs and applies the filter, unless that has been done. A reader that renames frames at its end
 * calls this first. */
sm_status sm_sink_finish_filter(sm_sink *sink);

/* For the driver: filters and sorts. */
sm_status sm_sink_finish_events(sm_sink *sink);

#endif
