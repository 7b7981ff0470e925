/* The known tables, and declaring others. */
#include "model/event_tables.h"

#define SPECS(...) ((const sm_column_spec[]){__VA_ARGS__, {0}})
#define NUMBER(name, unit_, text)                    \
    {                                                \
        name, SM_TYPE_INTEGER, text, .unit = (unit_) \
    }
#define OF_TYPE(name, type, text)      \
    {                                  \
        name, type, text, .unit = NULL \
    }

static const sm_column_spec *const common_columns =
    SPECS(NUMBER("ts", "ns", "Time from the start"), NUMBER("pid", NULL, "Process id"),
          NUMBER("tid", NULL, "Thread id"), NUMBER("thread_index", NULL, "The thread's number, from 1"),
          OF_TYPE("source", SM_TYPE_SOURCE, "The input"),
          OF_TYPE("stack", SM_TYPE_STACK, "The call stack, outermost first"),
          {"labels", SM_TYPE_LABELS, "All labels", .is_hidden = true},
          {"run", SM_TYPE_INTEGER, "The run's number, from 1", .is_hidden = true});

static const struct {
    const char *name;
    const sm_column_spec *columns;
} known_tables[] = {
    [SM_TABLE_SAMPLES] = {"samples", SPECS(NUMBER("cpu_id", NULL, "The processor that it ran on"))},
    [SM_TABLE_CALLS] = {"calls", SPECS(NUMBER("duration", "ns", "Time from entry to return"),
                                       NUMBER("self", "ns", "Time in the function's own code"),
                                       NUMBER("depth", NULL, "How many calls lie above it"),
                                       NUMBER("memory", "bytes", "Change in memory use from entry to return"),
                                       OF_TYPE("file", SM_TYPE_STRING, "The file of the call site"),
                                       NUMBER("line", NULL, "The line of the call site"))},
    [SM_TABLE_HEAP] = {"heap", SPECS({"kind", SM_TYPE_ENUM, "What was done",
                                      .states = "malloc,free,realloc,mmap,munmap"},
                                     OF_TYPE("address", SM_TYPE_ADDRESS, "The block's address"),
                                     NUMBER("size", "bytes", "Memory allocated"),
                                     NUMBER("leaked", "bytes", "How much of it was never freed"),
                                     NUMBER("freed", "bytes", "Memory given back"),
                                     {"freed_ts", SM_TYPE_INTEGER, "When this allocation was given back",
                                      "ns", .is_hidden = true})},
    [SM_TABLE_IO] =
        {"io",
         SPECS({"kind", SM_TYPE_ENUM, "What was done",
                .states =
                    "read,write,open,close,other,read_error,write_error,open_error,close_error,other_error"},
               NUMBER("duration", "ns", "How long it took"), NUMBER("fd", NULL, "File descriptor"),
               NUMBER("bytes", "bytes", "Data read or written"),
               OF_TYPE("path", SM_TYPE_STRING, "The file"))},
    [SM_TABLE_SYNC] = {"sync", SPECS(NUMBER("duration", "ns", "How long it waited"),
                                     OF_TYPE("lock", SM_TYPE_ADDRESS, "The lock's address"))},
};

const sm_column_spec sm_heap_at_peak = {
    "at_peak", SM_TYPE_INTEGER, "How much of it was held at its run's peak", "bytes", .is_hidden = true};

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text ? text : ""), id);
}

static sm_status column_of(sm_profile *profile, const sm_column_spec *spec, sm_event_column *column)
{
    *column = (sm_event_column){.type = spec->type, .places = spec->places, .is_hidden = spec->is_hidden};
    SM_TRY(intern(profile, spec->name, &column->name));
    SM_TRY(intern(profile, spec->description, &column->description));
    SM_TRY(intern(profile, spec->unit, &column->unit));
    return intern(profile, spec->states, &column->states);
}

/* Looks among the columns from `first` on. */
static sm_status find_or_add(sm_events *events, sm_event_column column, uint32_t first, uint32_t *position)
{
    for (*position = first; *position < events->columns.count; ++*position) {
        const sm_event_column *known = &events->columns.at[*position];
        if (known->name.row == column.name.row && known->type == column.type &&
            known->unit.row == column.unit.row)
            return SM_OK;
    }
    if (*position == SM_MAX_COLUMNS)
        return SM_ERR_LIMIT;
    return sm_events_add_column(events, column);
}

static sm_status add_columns(sm_profile *profile, uint32_t table, const sm_column_spec *specs)
{
    for (; specs->name; specs++) {
        sm_event_column column;
        SM_TRY(column_of(profile, specs, &column));
        SM_TRY(find_or_add(&profile->tables.at[table], column, 0, &(uint32_t){0}));
    }
    return SM_OK;
}

sm_status sm_events_declare_other(sm_profile *profile, sm_slice name, uint32_t *table)
{
    const sm_events *known = sm_profile_find_table(profile, name);
    *table = (uint32_t)(known ? (size_t)(known - profile->tables.at) : profile->tables.count);
    if (known)
        return SM_OK;
    sm_events events = {0};
    SM_TRY(sm_profile_string(profile, name, &events.name));
    SM_TRY(SM_VEC_PUSH(&profile->tables, events));
    return add_columns(profile, *table, common_columns);
}

sm_status sm_events_declare(sm_profile *profile, sm_events_kind kind, uint32_t *table)
{
    SM_TRY(sm_events_declare_other(profile, sm_slice_of(known_tables[kind].name), table));
    return add_columns(profile, *table, known_tables[kind].columns);
}

static sm_status find_or_add_own(sm_events *events, sm_event_column column, uint32_t *cell)
{
    SM_TRY(find_or_add(events, column, SM_EVENT_COMMON, cell));
    *cell -= SM_EVENT_COMMON;
    return SM_OK;
}

sm_status sm_events_declare_column(sm_profile *profile, uint32_t table, const sm_column_spec *spec,
                                   uint32_t *cell)
{
    sm_event_column column;
    SM_TRY(column_of(profile, spec, &column));
    return find_or_add_own(&profile->tables.at[table], column, cell);
}

sm_status sm_events_add_rule(sm_profile *profile, uint32_t table, sm_event_rule rule)
{
    sm_events *events = &profile->tables.at[table];
    rule.column += rule.column == SM_NO_COLUMN ? 0 : SM_EVENT_COMMON;
    rule.divisor += !rule.divisor;
    rule.factor += !rule.factor;
    for (size_t i = 0; i < events->rules.count; i++) {
        const sm_event_rule *known = &events->rules.at[i];
        if (known->metric.row == rule.metric.row && known->column == rule.column &&
            known->kinds == rule.kinds)
            return SM_OK;
    }
    return SM_VEC_PUSH(&events->rules, rule);
}

sm_status sm_events_add_metric(sm_profile *profile, uint32_t table, sm_metric_id metric, uint32_t *cell)
{
    /* Not by way of a spec: a name from a file can hold a NUL. */
    const sm_metric *own = &profile->metrics.at[metric.row];
    sm_event_column column = {
        .name = own->name, .type = SM_TYPE_INTEGER, .unit = own->unit, .places = own->places};
    SM_TRY(intern(profile, "The metric of this name", &column.description));
    SM_TRY(find_or_add_own(&profile->tables.at[table], column, cell));
    return sm_events_add_rule(profile, table, (sm_event_rule){.metric = metric, .column = *cell});
}

static bool has_columns(const sm_profile *profile, const sm_events *table, size_t at,
                        const sm_column_spec *specs)
{
    for (; specs->name; specs++, at++) {
        if (at >= table->columns.count || table->columns.at[at].type != specs->type ||
            !sm_slice_is(sm_profile_text(profile, table->columns.at[at].name), specs->name))
            return false;
    }
    return true;
}

bool sm_events_has_its_columns(const sm_profile *profile, const sm_events *table)
{
    for (size_t i = 0; i < SM_COUNT(known_tables); i++) {
        if (sm_slice_is(sm_profile_text(profile, table->name), known_tables[i].name) &&
            !has_columns(profile, table, SM_EVENT_COMMON, known_tables[i].columns))
            return false;
    }
    return has_columns(profile, table, 0, common_columns);
}

bool sm_column_state(const sm_profile *profile, const sm_event_column *column, int64_t position,
                     sm_slice *name)
{
    for (sm_slice states = sm_profile_text(profile, column->states); sm_slice_next(&states, ',', name);) {
        if (position-- == 0)
            return true;
    }
    return false;
}

size_t sm_column_id_count(const sm_profile *profile, const sm_event_column *column)
{
    size_t count = 0;
    switch (column->type) {
    case SM_TYPE_STRING:
        return profile->strings.count;
    case SM_TYPE_STACK:
        return profile->stacks.count;
    case SM_TYPE_LABELS:
        return profile->labels.count;
    case SM_TYPE_SOURCE:
        return profile->sources.count;
    default:
        for (sm_slice states = sm_profile_text(profile, column->states), state;
             sm_slice_next(&states, ',', &state);)
            count++;
        return count;
    }
}
