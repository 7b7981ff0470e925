/* The kinds of event, each with its table, its metrics, and the rules that lead from one to the other. */
#ifndef SM_READ_FORMATS_GPROFNG_KINDS_H
#define SM_READ_FORMATS_GPROFNG_KINDS_H

#include "read/formats/gprofng/log.h"
#include "read/sink_events.h"

/* In the order in which they offer the default metric. */
typedef enum sm_gprofng_kind {
    SM_GPROFNG_CLOCK,
    SM_GPROFNG_HEAP,
    SM_GPROFNG_SYNC,
    SM_GPROFNG_IO,
    SM_GPROFNG_OTHER,
    SM_GPROFNG_KINDS
} sm_gprofng_kind;

enum { SM_GPROFNG_SAMPLE_TIME = SM_SAMPLE_CELLS };
/* Positions among the heap's rules. */
enum {
    SM_GPROFNG_ALLOC_BYTES,
    SM_GPROFNG_ALLOC_COUNT,
    SM_GPROFNG_LEAK_BYTES,
    SM_GPROFNG_LEAK_COUNT,
    SM_GPROFNG_HEAP_METRICS
};
enum { SM_GPROFNG_MAX_RULES = 10 };

typedef struct sm_gprofng_target {
    uint32_t table;                            /* only if the options ask for events */
    sm_event_rule rules[SM_GPROFNG_MAX_RULES]; /* `column` is a position among the cells */
    size_t rule_count;
} sm_gprofng_target;

sm_gprofng_kind sm_gprofng_kind_of(const sm_gprofng_layout *layout);

/* Whether the layout has all that its kind needs. */
bool sm_gprofng_is_complete(const sm_gprofng_layout *layout);

/* Declares the metrics and the table of a layout, or finds them. */
sm_status sm_gprofng_declare(sm_sink *sink, const sm_gprofng_layout *layout, sm_gprofng_target *target);

#endif
