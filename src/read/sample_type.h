/* Which values a kind of sample has, and where they go. sink_samples.h declares and uses these. */
#ifndef SM_READ_SAMPLE_TYPE_H
#define SM_READ_SAMPLE_TYPE_H

#include "model/events.h"

typedef struct sm_sample_value {
    sm_metric_id metric; /* whose own column it is, or SM_NO_METRIC */
    uint32_t cell;       /* in the table, if there is one */
    bool is_string;
} sm_sample_value;

#define SM_NO_TABLE UINT32_MAX

/* The sink owns it. More values can be added after samples, but not while shards use it. */
typedef struct sm_sample_type {
    uint32_t table; /* SM_NO_TABLE if no rows are wanted */
    SM_VEC(sm_sample_value) values;
    SM_VEC(sm_event_rule) rules; /* their `column` is a position among the values */
    uint32_t kind;               /* the position of the value "kind" */
    struct sm_sample_type *next;
} sm_sample_type;

#endif
