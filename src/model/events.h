/* Event tables: a row for each sample, call or allocation, in typed columns. Once a profile is built they
 * never change; events/ has rowsets over them. Rows are in order of their sources, and then of time. */
#ifndef SM_MODEL_EVENTS_H
#define SM_MODEL_EVENTS_H

#include "model/cells.h"
#include "model/ids.h"

/* What a cell's 64 bits mean. SM_NULL is unknown in every type. */
typedef enum sm_type {
    SM_TYPE_INTEGER, /* 10^places times the real value */
    SM_TYPE_ADDRESS, /* unsigned, and shown in hexadecimal */
    SM_TYPE_DOUBLE,  /* its bits; zero is always positive */
    SM_TYPE_STRING,  /* a row of the profile's strings */
    SM_TYPE_ENUM,    /* a position in the column's `states` */
    SM_TYPE_STACK,   /* a row of the profile's stacks */
    SM_TYPE_LABELS,  /* a row of the profile's labels */
    SM_TYPE_SOURCE   /* a row of the profile's sources, shown as its path */
} sm_type;

typedef struct sm_event_column {
    sm_string_id name, description, unit;
    sm_string_id states; /* of an enum, with commas between */
    sm_type type;
    unsigned places;
    bool is_hidden; /* not shown unless it is asked for */
    sm_cells cells;
} sm_event_column;

/* The columns that every table starts with. */
enum {
    SM_EVENT_TS, /* ns from the start of its source */
    SM_EVENT_PID,
    SM_EVENT_TID,
    SM_EVENT_THREAD_INDEX, /* from 1 within its source */
    SM_EVENT_SOURCE,
    SM_EVENT_STACK,  /* never SM_NULL */
    SM_EVENT_LABELS, /* never SM_NULL */
    SM_EVENT_RUN,    /* from 1 */
    SM_EVENT_COMMON
};

#define SM_NO_COLUMN UINT32_MAX

/* How rows add to a metric's self cost at their stack. */
typedef struct sm_event_rule {
    sm_metric_id metric;
    uint32_t column;         /* SM_NO_COLUMN: each row counts 1 */
    bool counts;             /* a value above 0 counts 1, and any other 0 */
    uint32_t kinds;          /* a bit for each state of the column "kind" that takes part; 0 is all rows */
    int64_t divisor, factor; /* the metric's stored value is value / divisor * factor, rounded towards 0 */
    uint32_t first_source, last_source;
} sm_event_rule;

typedef struct sm_events {
    sm_string_id name;
    uint32_t count;
    uint64_t dropped; /* rows that were only counted */
    SM_VEC(sm_event_column) columns;
    SM_VEC(sm_event_rule) rules;
} sm_events;

/* Adds a column, whose cells are ignored. Rows that are there already get SM_NULL. */
sm_status sm_events_add_column(sm_events *table, sm_event_column column);

/* `cells` has a value for each column. SM_ERR_LIMIT, without a message, past 2^32 - 2 rows. */
sm_status sm_events_append(sm_events *table, const int64_t *cells);

static inline int64_t sm_events_get(const sm_events *table, uint32_t column, uint32_t row)
{
    return sm_cells_get(&table->columns.at[column].cells, row);
}

static inline sm_status sm_events_set(sm_events *table, uint32_t column, uint32_t row, int64_t value)
{
    return sm_cells_set(&table->columns.at[column].cells, table->count, row, value);
}

static inline sm_stack_id sm_events_stack(const sm_events *table, uint32_t row)
{
    return (sm_stack_id){(uint32_t)sm_events_get(table, SM_EVENT_STACK, row)};
}

/* Keeps these rows, in this order. */
sm_status sm_events_gather(sm_events *table, const uint32_t *rows, uint32_t count);

void sm_events_fini(sm_events *table);

#endif
