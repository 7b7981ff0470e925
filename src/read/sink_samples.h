/* Reporting samples and edges. A reader declares which values its samples have, and then makes one call for
 * each. The sink adds the sums, and keeps an event row if the question needs one.
 *
 *     SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &r->type));
 *     SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("cpu"), SM_SLICE("ns"), SM_ROLE_CPU));
 *     SM_TRY(sm_sink_type_column(sink, r->type, &(sm_column_spec){.name = "cpu_id"}));
 *     ...
 *     SM_TRY(sm_sink_sample(sink, r->type, &event, (int64_t[]){cpu_ns, core})); */
#ifndef SM_READ_SINK_SAMPLES_H
#define SM_READ_SINK_SAMPLES_H

#include "read/sink_events.h"

/* Each begins a type without values. Types can share a table; a row has SM_NULL in the others' columns. */
sm_status sm_sink_type(sm_sink *sink, sm_events_kind table, sm_sample_type **type);
sm_status sm_sink_type_in_other_table(sm_sink *sink, sm_slice table, sm_sample_type **type);
sm_status sm_sink_type_without_events(sm_sink *sink, sm_sample_type **type);

/* The next value adds to a metric, and has a column of its name. */
sm_status sm_sink_type_metric(sm_sink *sink, sm_sample_type *type, sm_slice name, sm_slice unit,
                              unsigned roles);
/* The next value only goes into a column. Of one that the table came with, give just the name and type. */
sm_status sm_sink_type_column(sm_sink *sink, sm_sample_type *type, const sm_column_spec *spec);
/* A metric that is made from an earlier value, whose position is `rule.column`; see sm_event_rule. The rule
 * holds for all rows of the table, whatever their type. */
sm_status sm_sink_type_rule(sm_sink *sink, sm_sample_type *type, sm_slice name, sm_slice unit, unsigned roles,
                            sm_event_rule rule);

/* For a sample of which only the stack is known. */
static inline sm_event sm_event_of(sm_stack_id stack)
{
    return (sm_event){SM_NULL, SM_NULL, SM_NULL, stack, .thread_index = 1};
}

/* Hot. A value is SM_NULL if the sample lacks it, and a text is a row of the profile's strings. */
sm_status sm_sink_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                         const int64_t *values);
/* The same, where values of sm_sink_type_metric() can have fractions. All of such a metric's values must come
 * this way. */
sm_status sm_sink_decimal_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                                 const sm_decimal *values);

/* A sample in two steps, for a call whose row must take its place when it begins. The first adds the row, and
 * the second gives it the first `late_count` values anew and adds the sums. The sink must keep its events. */
sm_status sm_sink_begin_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                               const int64_t *values, uint32_t *row);
sm_status sm_sink_end_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                             const int64_t *values, size_t late_count, uint32_t row);

/* For a call graph, as sm_part describes it: a function's own cost, and the total of its calls from `caller`,
 * which is none for a root. A shard cannot take these. */
sm_status sm_sink_self_cost(sm_sink *sink, const sm_sample_type *type, sm_frame_id frame, sm_labels_id labels,
                            const int64_t *values);
sm_status sm_sink_edge(sm_sink *sink, const sm_sample_type *type, sm_frame_id caller, sm_frame_id callee,
                       sm_labels_id labels, const int64_t *values);

/* Takes a shard's sample in file order and with the sink's ids, and reports what it stands for. */
typedef sm_status sm_route_sample(void *context, sm_sink *sink, const sm_sample_type *type,
                                  const sm_event *event, const sm_decimal *values);

#endif
