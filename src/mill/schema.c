/* The fields of version 1. */
#include "mill/schema.h"

#define FIELD(type, member, kind)              \
    {                                          \
        offsetof(type, member), SM_MILL_##kind \
    }
#define LIST(name, type, ...)                                                                         \
    {                                                                                                 \
        name, sizeof(type), SM_COUNT(((const sm_mill_field[]){__VA_ARGS__})), (const sm_mill_field[]) \
        {                                                                                             \
            __VA_ARGS__                                                                               \
        }                                                                                             \
    }

_Static_assert(sizeof(sm_type) == sizeof(uint32_t) && sizeof(unsigned) == sizeof(uint32_t),
               "these are stored as U32");

const sm_mill_list sm_mill_dictionaries[SM_MILL_DICTIONARY_COUNT] = {
    [SM_MILL_MAPPING] =
        LIST("mappings", sm_mapping, FIELD(sm_mapping, path, STRING), FIELD(sm_mapping, build_id, STRING),
             FIELD(sm_mapping, start, I64), FIELD(sm_mapping, end, I64), FIELD(sm_mapping, file_offset, I64),
             FIELD(sm_mapping, load_bias, I64)),
    [SM_MILL_FUNCTION] =
        LIST("functions", sm_function, FIELD(sm_function, name, STRING), FIELD(sm_function, file, STRING),
             FIELD(sm_function, module, STRING), FIELD(sm_function, link_name, STRING),
             FIELD(sm_function, line, U32), FIELD(sm_function, column, U32)),
    [SM_MILL_FRAME] =
        LIST("frames", sm_frame, FIELD(sm_frame, function, FUNCTION), FIELD(sm_frame, mapping, MAPPING),
             FIELD(sm_frame, file, STRING), FIELD(sm_frame, level, STRING), FIELD(sm_frame, line, U32),
             FIELD(sm_frame, column, U32), FIELD(sm_frame, inlined, U32), FIELD(sm_frame, folded, U32),
             FIELD(sm_frame, address, I64)),
    [SM_MILL_STACK] =
        LIST("stacks", sm_stack, FIELD(sm_stack, parent, PARENT), FIELD(sm_stack, frame, FRAME)),
    [SM_MILL_LABELS] =
        LIST("labels", sm_label, FIELD(sm_label, rest, PARENT), FIELD(sm_label, key, STRING),
             FIELD(sm_label, text, STRING), FIELD(sm_label, unit, STRING), FIELD(sm_label, number, I64))};

const sm_mill_list sm_mill_metrics =
    LIST("metrics", sm_metric, FIELD(sm_metric, name, STRING), FIELD(sm_metric, unit, STRING),
         FIELD(sm_metric, roles, U32), FIELD(sm_metric, places, U32), FIELD(sm_metric, estimated, BOOL));

const sm_mill_list sm_mill_sources =
    LIST("sources", sm_source, FIELD(sm_source, path, STRING), FIELD(sm_source, format, STRING),
         FIELD(sm_source, producer, STRING), FIELD(sm_source, hint, STRING),
         FIELD(sm_source, period_name, STRING), FIELD(sm_source, period_unit, STRING),
         FIELD(sm_source, period, I64), FIELD(sm_source, start_ns, I64), FIELD(sm_source, duration_ns, I64),
         FIELD(sm_source, runs, U32), FIELD(sm_source, detail, U32), FIELD(sm_source, marks_recursion, BOOL));

const sm_mill_list sm_mill_offers =
    LIST("offers", sm_offer, FIELD(sm_offer, source, U32), FIELD(sm_offer, metric, U32));

const sm_mill_list sm_mill_properties =
    LIST("properties", sm_property, FIELD(sm_property, source, U32), FIELD(sm_property, key, STRING),
         FIELD(sm_property, text, STRING));

const sm_mill_list sm_mill_damage =
    LIST("damage", sm_damage, FIELD(sm_damage, kind, STRING), FIELD(sm_damage, text, STRING),
         FIELD(sm_damage, place, STRING), FIELD(sm_damage, is_note, BOOL),
         FIELD(sm_damage, is_itemised, BOOL), FIELD(sm_damage, count, I64));

const sm_mill_list sm_mill_keys = LIST("keys", sm_sum_key, FIELD(sm_sum_key, run, U32),
                                       FIELD(sm_sum_key, labels, LABELS), FIELD(sm_sum_key, stack, STACK));

const sm_mill_list sm_mill_runs =
    LIST("runs", sm_run, FIELD(sm_run, start_ns, I64), FIELD(sm_run, has_file_time, BOOL),
         FIELD(sm_run, labels, LABELS), FIELD(sm_run, id.high, I64), FIELD(sm_run, id.low, I64));

const sm_mill_list sm_mill_columns =
    LIST("columns", sm_event_column, FIELD(sm_event_column, name, STRING),
         FIELD(sm_event_column, description, STRING), FIELD(sm_event_column, unit, STRING),
         FIELD(sm_event_column, states, STRING), FIELD(sm_event_column, type, U32),
         FIELD(sm_event_column, places, U32), FIELD(sm_event_column, is_hidden, BOOL));

const sm_mill_list sm_mill_rules =
    LIST("rules", sm_event_rule, FIELD(sm_event_rule, metric, U32), FIELD(sm_event_rule, column, U32),
         FIELD(sm_event_rule, counts, BOOL), FIELD(sm_event_rule, kinds, U32),
         FIELD(sm_event_rule, divisor, I64), FIELD(sm_event_rule, factor, I64),
         FIELD(sm_event_rule, first_source, U32), FIELD(sm_event_rule, last_source, U32));

int64_t sm_mill_field_get(const sm_mill_field *field, const void *row)
{
    const void *at = (const char *)row + field->offset;
    if (field->kind == SM_MILL_I64)
        return *(const int64_t *)at;
    return field->kind == SM_MILL_BOOL ? *(const bool *)at : *(const uint32_t *)at;
}

bool sm_mill_field_set(const sm_mill_field *field, void *row, int64_t value)
{
    void *at = (char *)row + field->offset;
    if (field->kind == SM_MILL_I64)
        *(int64_t *)at = value;
    else if (field->kind == SM_MILL_BOOL)
        *(bool *)at = value;
    else
        *(uint32_t *)at = (uint32_t)value;
    return sm_mill_field_get(field, row) == value;
}
