/* Declaring event tables and their columns. */
#ifndef SM_MODEL_EVENT_TABLES_H
#define SM_MODEL_EVENT_TABLES_H

#include "model/metric.h"

/* The tables of the command-line contract, which come with their own columns. */
typedef enum sm_events_kind {
    SM_TABLE_SAMPLES,
    SM_TABLE_CALLS,
    SM_TABLE_HEAP,
    SM_TABLE_IO,
    SM_TABLE_SYNC
} sm_events_kind;

/* Positions among a table's own columns, which follow the common ones. Columns that a reader adds follow
 * them. Times are in ns. */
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

/* A further column of the table `heap`, and the metric that it adds up to. */
extern const sm_column_spec sm_heap_at_peak;
#define SM_HEAP_PEAK_METRIC "peak_space"

/* The PHP sampler's. */
#define SM_TABLE_NAME_SPANS "spans"
#define SM_TABLE_NAME_PEAKS "peaks"
#define SM_METRIC_PEAK_MEMORY "peak_memory"
#define SM_COLUMN_MEMORY_USAGE "memory_usage"

/* Each declares a table, or finds it. `*table` is a position in the profile's tables. */
sm_status sm_events_declare(sm_profile *profile, sm_events_kind kind, uint32_t *table);
sm_status sm_events_declare_other(sm_profile *profile, sm_slice name, uint32_t *table);

/* Adds a column, or finds it among the table's own. SM_ERR_LIMIT, without a message, past SM_MAX_COLUMNS. */
enum { SM_MAX_COLUMNS = 4096 };
sm_status sm_events_declare_column(sm_profile *profile, uint32_t table, const sm_column_spec *spec,
                                   uint32_t *cell);

/* In `rule`, `column` is a position among the table's own, and a divisor or a factor of 0 is 1. */
sm_status sm_events_add_rule(sm_profile *profile, uint32_t table, sm_event_rule rule);

/* Adds a column that is named after a metric and holds its stored values, with its rule. */
sm_status sm_events_add_metric(sm_profile *profile, uint32_t table, sm_metric_id metric, uint32_t *cell);

/* Whether a table starts with the columns that one of its name must have. */
bool sm_events_has_its_columns(const sm_profile *profile, const sm_events *table);

/* Whether cells are ids that stand for text. */
static inline bool sm_type_is_text(sm_type type)
{
    return type >= SM_TYPE_STRING;
}

/* The name of an enum's state. False if it has none at this position. */
bool sm_column_state(const sm_profile *profile, const sm_event_column *column, int64_t position,
                     sm_slice *name);
/* How many ids a column of text can hold. */
size_t sm_column_id_count(const sm_profile *profile, const sm_event_column *column);

#endif
