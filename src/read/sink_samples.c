/* From a sample's values to sums and event rows. */
#include "read/sink_samples.h"

sm_status sm_sink_type_without_events(sm_sink *sink, sm_sample_type **type)
{
    if (!(*type = malloc(sizeof **type)))
        return SM_ERR_MEMORY;
    **type = (sm_sample_type){.table = SM_NO_TABLE, .next = sink->types};
    sink->types = *type;
    return SM_OK;
}

sm_status sm_sink_type(sm_sink *sink, sm_events_kind table, sm_sample_type **type)
{
    SM_TRY(sm_sink_type_without_events(sink, type));
    return sink->options->events ? sm_sink_table(sink, table, &(*type)->table) : SM_OK;
}

sm_status sm_sink_type_in_other_table(sm_sink *sink, sm_slice table, sm_sample_type **type)
{
    SM_TRY(sm_sink_type_without_events(sink, type));
    return sink->options->events ? sm_sink_other_table(sink, table, &(*type)->table) : SM_OK;
}

sm_status sm_sink_type_metric(sm_sink *sink, sm_sample_type *type, sm_slice name, sm_slice unit,
                              unsigned roles)
{
    sm_sample_value value = {0};
    SM_TRY(sm_sink_metric(sink, name, unit, roles, &value.metric));
    if (type->table != SM_NO_TABLE)
        SM_TRY(sm_sink_metric_column(sink, type->table, value.metric, &value.cell));
    SM_TRY(SM_VEC_PUSH(&type->rules, (sm_event_rule){value.metric, .column = (uint32_t)type->values.count}));
    return SM_VEC_PUSH(&type->values, value);
}

static sm_status find_cell(sm_sink *sink, uint32_t table, const sm_column_spec *spec, uint32_t *cell)
{
    if (spec->description)
        return sm_sink_column(sink, table, spec, cell);
    *cell = sm_profile_find_column(sink->profile, &sink->profile->tables.at[table], sm_slice_of(spec->name));
    if (*cell == SM_NO_COLUMN || *cell < SM_EVENT_COMMON)
        return sm_sink_column(sink, table, spec, cell);
    *cell -= SM_EVENT_COMMON;
    return SM_OK;
}

sm_status sm_sink_type_column(sm_sink *sink, sm_sample_type *type, const sm_column_spec *spec)
{
    sm_sample_value value = {SM_NO_METRIC, .is_string = spec->type == SM_TYPE_STRING};
    if (type->table != SM_NO_TABLE)
        SM_TRY(find_cell(sink, type->table, spec, &value.cell));
    if (strcmp(spec->name, "kind") == 0)
        type->kind = (uint32_t)type->values.count;
    return SM_VEC_PUSH(&type->values, value);
}

sm_status sm_sink_type_rule(sm_sink *sink, sm_sample_type *type, sm_slice name, sm_slice unit, unsigned roles,
                            sm_event_rule rule)
{
    SM_TRY(sm_sink_metric(sink, name, unit, roles, &rule.metric));
    SM_TRY(SM_VEC_PUSH(&type->rules, rule));
    if (rule.column != SM_NO_COLUMN)
        rule.column = type->values.at[rule.column].cell;
    return type->table != SM_NO_TABLE ? sm_sink_rule(sink, type->table, rule) : SM_OK;
}

static inline sm_status add_sums(sm_sink *sink, const sm_sample_type *type, sm_part part, sm_stack_id stack,
                                 sm_labels_id labels, const int64_t *values)
{
    uint32_t row;
    SM_TRY(sm_sink_row(sink, part, stack, labels, &row));
    for (size_t i = 0; i < type->rules.count; i++) {
        const sm_event_rule *rule = &type->rules.at[i];
        int64_t value = rule->column == SM_NO_COLUMN ? 1 : values[rule->column];
        if (value == SM_NULL || (rule->kinds && !(rule->kinds >> values[type->kind] & 1)))
            continue;
        value = rule->counts ? value > 0 : rule->divisor ? value / rule->divisor : value;
        if (rule->factor && __builtin_mul_overflow(value, rule->factor, &value))
            return sm_sink_overflow(sink);
        SM_TRY(sm_sink_add(sink, part, row, rule->metric, value));
    }
    return SM_OK;
}

static sm_status add_row(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                         const int64_t *values)
{
    size_t count = sink->profile->tables.at[type->table].columns.count - SM_EVENT_COMMON;
    SM_TRY(SM_VEC_RESERVE(&sink->cells, count));
    for (size_t i = 0; i < count; i++)
        sink->cells.at[i] = SM_NULL;
    for (size_t i = 0; i < type->values.count; i++)
        sink->cells.at[type->values.at[i].cell] = values[i];
    return sm_sink_event(sink, type->table, event, sink->cells.at);
}

static sm_status log_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event)
{
    return SM_VEC_PUSH(&sink->log->entries, (sm_sink_entry){sink->place, type, .event = *event});
}

sm_status sm_sink_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                         const int64_t *values)
{
    if (sink->log) {
        for (size_t i = 0; i < type->values.count; i++)
            SM_TRY(SM_VEC_PUSH(&sink->log->values, (sm_decimal){values[i], 0}));
        return log_sample(sink, type, event);
    }
    sink->has_samples = true;
    SM_TRY(add_sums(sink, type, SM_PART_SAMPLES, event->stack, event->labels, values));
    return type->table != SM_NO_TABLE ? add_row(sink, type, event, values) : SM_OK;
}

sm_status sm_sink_decimal_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                                 const sm_decimal *values)
{
    if (sink->log) {
        for (size_t i = 0; i < type->values.count; i++)
            SM_TRY(SM_VEC_PUSH(&sink->log->values, values[i]));
        return log_sample(sink, type, event);
    }
    SM_TRY(SM_VEC_RESERVE(&sink->stored, type->values.count));
    for (size_t i = 0; i < type->values.count; i++) {
        sm_metric_id metric = type->values.at[i].metric;
        sink->stored.at[i] = values[i].digits;
        if (metric.row != SM_NO_METRIC.row && values[i].digits != SM_NULL &&
            SM_UNLIKELY(values[i].places != sink->profile->metrics.at[metric.row].places))
            SM_TRY(sm_sink_store_decimal(sink, metric, values[i], &sink->stored.at[i]));
    }
    return sm_sink_sample(sink, type, event, sink->stored.at);
}

sm_status sm_sink_begin_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                               const int64_t *values, uint32_t *row)
{
    *row = sink->profile->tables.at[type->table].count;
    return add_row(sink, type, event, values);
}

sm_status sm_sink_end_sample(sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                             const int64_t *values, size_t late_count, uint32_t row)
{
    sm_events *table = &sink->profile->tables.at[type->table];
    for (size_t i = 0; i < late_count; i++)
        SM_TRY(sm_events_set(table, SM_EVENT_COMMON + type->values.at[i].cell, row, values[i]));
    sink->has_samples = true;
    return add_sums(sink, type, SM_PART_SAMPLES, event->stack, event->labels, values);
}

sm_status sm_sink_self_cost(sm_sink *sink, const sm_sample_type *type, sm_frame_id frame, sm_labels_id labels,
                            const int64_t *values)
{
    sm_stack_id stack;
    SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, frame, &stack));
    return add_sums(sink, type, SM_PART_COSTS, stack, labels, values);
}

sm_status sm_sink_edge(sm_sink *sink, const sm_sample_type *type, sm_frame_id caller, sm_frame_id callee,
                       sm_labels_id labels, const int64_t *values)
{
    sm_stack_id stack;
    SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, caller, &stack));
    SM_TRY(sm_profile_stack(sink->profile, stack, callee, &stack));
    return add_sums(sink, type, SM_PART_EDGES, stack, labels, values);
}
