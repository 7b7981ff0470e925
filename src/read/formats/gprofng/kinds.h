/* The kinds of event, each with its table, its metrics, and the rules that lead from one to the other. */
#ifndef SM_READ_FORMATS_GPROFNG_KINDS_H
#define SM_READ_FORMATS_GPROFNG_KINDS_H

#include "read/formats/gprofng/log.h"
#include "read/sink_events.h"

/* In the order in which they offer the default metric. */
typedef enum sm_er_kind {
    SM_ER_CLOCK,
    SM_ER_HEAP,
    SM_ER_SYNC,
    SM_ER_IO,
    SM_ER_OTHER,
    SM_ER_KINDS
} sm_er_kind;

enum { SM_ER_SAMPLE_TIME = SM_SAMPLE_CELLS };
/* Positions among the heap's rules. */
enum { SM_ER_ALLOC_BYTES, SM_ER_ALLOC_COUNT, SM_ER_LEAK_BYTES, SM_ER_LEAK_COUNT, SM_ER_HEAP_METRICS };
enum { SM_ER_MAX_RULES = 10 };

typedef struct sm_er_target {
    uint32_t table;                       /* only if the plan has events */
    sm_event_rule rules[SM_ER_MAX_RULES]; /* `column` is a position among the cells */
    size_t rule_count;
} sm_er_target;

sm_er_kind sm_er_kind_of(const sm_er_layout *layout);

/* Whether the layout has all that its kind needs. */
bool sm_er_is_complete(const sm_er_layout *layout);

/* Declares the metrics and the table of a layout, or finds them. */
sm_status sm_er_declare(sm_sink *sink, const sm_er_layout *layout, sm_er_target *target);

#endif
