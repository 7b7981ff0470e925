/* How a reader reports events. It always adds its sums; if `sink->plan->events` is set it also gives a row
 * for each event, with rules by which those rows add up to the same sums. */
#ifndef SM_READ_SINK_EVENTS_H
#define SM_READ_SINK_EVENTS_H

#include "read/sink.h"

/* The tables of the command-line contract, which come with their own columns. */
typedef enum sm_table_kind {
    SM_TABLE_SAMPLES,
    SM_TABLE_CALLS,
    SM_TABLE_HEAP,
    SM_TABLE_IO,
    SM_TABLE_SYNC
} sm_table_kind;

/* Positions among an event's `cells`. Columns that a reader adds follow them. Times are in ns. */
enum { SM_SAMPLE_CPU_ID, SM_SAMPLE_CELLS };
enum {
    SM_CALL_DURATION,
    SM_CALL_SELF,
    SM_CALL_DEPTH,
    SM_CALL_MEMORY,
    SM_CALL_FILE,
    SM_CALL_LINE,
    SM_CALL_CELLS
};
enum {
    SM_HEAP_KIND,
    SM_HEAP_ADDRESS,
    SM_HEAP_SIZE,     /* bytes allocated; 0 for a free */
    SM_HEAP_LEAKED,   /* of those, never freed; SM_NULL where frees are known only by stack */
    SM_HEAP_FREED,    /* bytes that this event gives back */
    SM_HEAP_FREED_TS, /* when this allocation was given back; SM_NULL if never, or if that is not known */
    SM_HEAP_CELLS
};
enum { SM_HEAP_MALLOC, SM_HEAP_FREE, SM_HEAP_REALLOC, SM_HEAP_MMAP, SM_HEAP_MUNMAP };
enum { SM_IO_KIND, SM_IO_DURATION, SM_IO_FD, SM_IO_BYTES, SM_IO_PATH, SM_IO_CELLS }; /* kinds as in gprofng */
enum { SM_SYNC_DURATION, SM_SYNC_LOCK, SM_SYNC_CELLS };

typedef struct sm_column_spec {
    const char *name;
    sm_type type;
    const char *description, *unit, *states; /* each may be NULL */
    unsigned places;
    bool is_hidden;
} sm_column_spec;

/* Each declares a table, or finds it. `*table` is a position in the profile's tables. */
sm_status sm_sink_table(sm_sink *sink, sm_table_kind kind, uint32_t *table);
sm_status sm_sink_other_table(sm_sink *sink, sm_slice name, uint32_t *table);

/* Adds a column, or finds it. It can come after rows, which then have SM_NULL in it. */
sm_status sm_sink_column(sm_sink *sink, uint32_t table, const sm_column_spec *spec, uint32_t *cell);

/* In `rule`, `column` is a position among the cells, and a divisor or a factor of 0 is 1. */
sm_status sm_sink_rule(sm_sink *sink, uint32_t table, sm_event_rule rule);

/* Adds a column that is named after a metric and holds its stored values, with its rule. A metric with
 * fractions must have all its places by now. */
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

/* For the driver: filters and sorts. */
sm_status sm_sink_finish_events(sm_sink *sink);

#endif
