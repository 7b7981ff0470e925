/* Declaring event tables and adding their rows. */
#include "read/sink_events.h"

#include "query/view.h"
#include "read/where.h"

#define SPECS(...) ((const sm_column_spec[]){__VA_ARGS__, {0}})
#define NUMBER(name, unit_, text)                    \
    {                                                \
        name, SM_TYPE_INTEGER, text, .unit = (unit_) \
    }
#define OF_TYPE(name, type, text)      \
    {                                  \
        name, type, text, .unit = NULL \
    }

enum { MAX_COLUMNS = 4096, BATCH_ROWS = 16 * 1024 };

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

static sm_status intern(sm_sink *sink, const char *text, sm_string_id *id)
{
    return sm_profile_string(sink->profile, sm_slice_of(text ? text : ""), id);
}

/* Looks among the columns from `first` on. */
static sm_status find_or_add(sm_sink *sink, sm_events *events, const sm_column_spec *spec, uint32_t first,
                             uint32_t *position)
{
    sm_event_column column = {.type = spec->type, .places = spec->places, .is_hidden = spec->is_hidden};
    SM_TRY(intern(sink, spec->name, &column.name));
    SM_TRY(intern(sink, spec->description, &column.description));
    SM_TRY(intern(sink, spec->unit, &column.unit));
    SM_TRY(intern(sink, spec->states, &column.states));
    for (*position = first; *position < events->columns.count; ++*position) {
        const sm_event_column *known = &events->columns.at[*position];
        if (known->name.row == column.name.row && known->type == column.type &&
            known->unit.row == column.unit.row)
            return SM_OK;
    }
    if (*position == MAX_COLUMNS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "an event table has more than %d columns", MAX_COLUMNS);
    return sm_events_add_column(events, column);
}

static sm_status add_columns(sm_sink *sink, uint32_t table, const sm_column_spec *specs)
{
    uint32_t position;
    for (; specs->name; specs++)
        SM_TRY(find_or_add(sink, &sink->profile->tables.at[table], specs, 0, &position));
    return SM_OK;
}

sm_status sm_sink_other_table(sm_sink *sink, sm_slice name, uint32_t *table)
{
    sm_profile *profile = sink->profile;
    const sm_events *known = sm_profile_find_table(profile, name);
    *table = (uint32_t)(known ? (size_t)(known - profile->tables.at) : profile->tables.count);
    if (known)
        return SM_OK;
    sm_events events = {0};
    SM_TRY(sm_profile_string(profile, name, &events.name));
    SM_TRY(SM_VEC_PUSH(&profile->tables, events));
    return add_columns(sink, *table, common_columns);
}

sm_status sm_sink_table(sm_sink *sink, sm_table_kind kind, uint32_t *table)
{
    SM_TRY(sm_sink_other_table(sink, sm_slice_of(known_tables[kind].name), table));
    return add_columns(sink, *table, known_tables[kind].columns);
}

sm_status sm_sink_column(sm_sink *sink, uint32_t table, const sm_column_spec *spec, uint32_t *cell)
{
    SM_TRY(find_or_add(sink, &sink->profile->tables.at[table], spec, SM_EVENT_COMMON, cell));
    *cell -= SM_EVENT_COMMON;
    return SM_OK;
}

sm_status sm_sink_rule(sm_sink *sink, uint32_t table, sm_event_rule rule)
{
    sm_events *events = &sink->profile->tables.at[table];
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

sm_status sm_sink_metric_column(sm_sink *sink, uint32_t table, sm_metric_id metric, uint32_t *cell)
{
    sm_measure measure = sm_metric_measure(sink->profile, metric);
    sm_column_spec spec = {measure.name.at, SM_TYPE_INTEGER, "The metric of this name", measure.unit.at,
                           .places = sink->profile->metrics.at[metric.row].places};
    SM_TRY(sm_sink_column(sink, table, &spec, cell));
    return sm_sink_rule(sink, table, (sm_event_rule){.metric = metric, .column = *cell});
}

static sm_status number_thread(sm_sink *sink, const sm_event *event, uint32_t *index)
{
    sm_thread_key key = {event->pid, event->tid};
    *index = sink->last_thread;
    if (!sink->threads.count || memcmp(&sink->threads.at[*index], &key, sizeof key) != 0)
        SM_TRY(SM_DICT_INTERN(&sink->threads, &key, index));
    sink->last_thread = (*index)++;
    return SM_OK;
}

sm_status sm_sink_event(sm_sink *sink, uint32_t table, const sm_event *event, const int64_t *cells)
{
    sm_events *events = &sink->profile->tables.at[table];
    if (sink->plan->events < SM_EVENTS_FILTER) {
        events->dropped++;
        return SM_OK;
    }
    uint32_t thread = event->thread_index, run = sink->profile->run_count, row = events->count;
    if (!thread)
        SM_TRY(number_thread(sink, event, &thread));
    if (SM_UNLIKELY(row == UINT32_MAX - 1))
        return sm_sink_fail(sink, SM_ERR_LIMIT, "an event table cannot have more than %u rows", row);
    const int64_t common[SM_EVENT_COMMON] = {event->ts, event->pid,       event->tid,        thread,
                                             0,         event->stack.row, event->labels.row, run ? run : 1};
    for (size_t i = 0; i < SM_EVENT_COMMON; i++)
        SM_TRY(sm_cells_set(&events->columns.at[i].cells, row, row, common[i]));
    for (size_t i = SM_EVENT_COMMON; i < events->columns.count; i++)
        SM_TRY(sm_cells_set(&events->columns.at[i].cells, row, row, cells[i - SM_EVENT_COMMON]));
    events->count++;
    bool is_batch = events->count == BATCH_ROWS && sink->rows_are_final && sink->plan->events == SM_EVENTS_FILTER;
    return is_batch && sink->where ? sm_where_drain(sink, table) : SM_OK;
}

sm_status sm_sink_shift_times(sm_sink *sink, int64_t start_ns)
{
    for (size_t i = 0; i < sink->profile->tables.count; i++) {
        sm_events *events = &sink->profile->tables.at[i];
        for (uint32_t row = 0; row < events->count; row++) {
            int64_t ts = sm_events_get(events, SM_EVENT_TS, row);
            if (ts != SM_NULL && __builtin_sub_overflow(ts, start_ns, &ts))
                ts = SM_NULL;
            SM_TRY(sm_events_set(events, SM_EVENT_TS, row, ts));
        }
    }
    return SM_OK;
}

static sm_status sort_table(const sm_sink *sink, sm_events *events)
{
    const sm_view_key keys[] = {{.field.column = SM_EVENT_RUN}, {.field.column = SM_EVENT_TS},
                                {.field.column = sm_profile_find_column(sink->profile, events, SM_SLICE("depth"))}};
    sm_view view = sm_view_of(sink->profile, events, sink->plan->threads);
    sm_status status = sm_view_sort(&view, keys, SM_COUNT(keys) - (keys[2].field.column == SM_NO_COLUMN));
    if (!status && view.rows)
        status = sm_events_gather(events, view.rows, view.count);
    sm_view_fini(&view);
    return status;
}

sm_status sm_sink_finish_events(sm_sink *sink)
{
    sm_profile *profile = sink->profile;
    sm_sink_source(sink)->has_events = profile->tables.count > 0;
    if (sink->where)
        SM_TRY(sm_where_finish(sink));
    for (size_t i = 0; i < profile->tables.count; i++)
        SM_TRY(sort_table(sink, &profile->tables.at[i]));
    return SM_OK;
}
