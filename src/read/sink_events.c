/* Declaring event tables and adding their rows. */
#include "read/sink_events.h"

#include "events/rowset.h"
#include "filter/where.h"
#include "model/quantity.h"
#include "model/runs.h"

enum { BATCH_ROWS = 16 * 1024 };

sm_status sm_sink_table(sm_sink *sink, sm_events_kind kind, uint32_t *table)
{
    return sm_events_declare(sink->profile, kind, table);
}

sm_status sm_sink_other_table(sm_sink *sink, sm_slice name, uint32_t *table)
{
    return sm_events_declare_other(sink->profile, name, table);
}

static sm_status explain_limit(sm_sink *sink, sm_status status)
{
    return status == SM_ERR_LIMIT
               ? sm_sink_fail(sink, status, "an event table has more than %d columns", SM_MAX_COLUMNS)
               : status;
}

sm_status sm_sink_column(sm_sink *sink, uint32_t table, const sm_column_spec *spec, uint32_t *cell)
{
    return explain_limit(sink, sm_events_declare_column(sink->profile, table, spec, cell));
}

sm_status sm_sink_rule(sm_sink *sink, uint32_t table, sm_event_rule rule)
{
    return sm_events_add_rule(sink->profile, table, rule);
}

sm_status sm_sink_metric_column(sm_sink *sink, uint32_t table, sm_metric_id metric, uint32_t *cell)
{
    return explain_limit(sink, sm_events_add_metric(sink->profile, table, metric, cell));
}

static sm_status explain_overflow(sm_sink *sink, sm_status status)
{
    return status == SM_ERR_LIMIT ? sm_sink_overflow(sink) : status;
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
    if (sink->options->events < SM_EVENTS_FILTER) {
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
    bool is_batch =
        events->count == BATCH_ROWS && sink->rows_are_final && sink->options->events == SM_EVENTS_FILTER;
    return is_batch && sink->where
               ? explain_overflow(sink, sm_where_drain(sink->where, sink->profile, table, sink->error))
               : SM_OK;
}

sm_status sm_sink_shift_table(sm_sink *sink, uint32_t table, int64_t start_ns)
{
    sm_events *events = &sink->profile->tables.at[table];
    for (uint32_t row = 0; row < events->count; row++) {
        int64_t ts = sm_events_get(events, SM_EVENT_TS, row);
        if (ts != SM_NULL && __builtin_sub_overflow(ts, start_ns, &ts))
            ts = SM_NULL;
        SM_TRY(sm_events_set(events, SM_EVENT_TS, row, ts));
    }
    return SM_OK;
}

sm_status sm_sink_shift_times(sm_sink *sink, int64_t start_ns)
{
    for (uint32_t table = 0; table < sink->profile->tables.count; table++)
        SM_TRY(sm_sink_shift_table(sink, table, start_ns));
    return SM_OK;
}

static sm_status sort_table(const sm_sink *sink, sm_events *events)
{
    const sm_sort_key keys[] = {
        {.field.column = SM_EVENT_RUN},
        {.field.column = SM_EVENT_TS},
        {.field.column = sm_profile_find_column(sink->profile, events, SM_SLICE("depth"))}};
    size_t count = SM_COUNT(keys) - (sink->calls_in_order || keys[2].field.column == SM_NO_COLUMN);
    return sm_events_sort(sink->profile, events, keys, count, sink->options->threads);
}

sm_status sm_sink_finish_filter(sm_sink *sink)
{
    sm_profile *profile = sink->profile;
    if (sink->runs_are_settled)
        return SM_OK;
    sink->runs_are_settled = true;
    /* A .mill file states its runs, and has none if a filter left none. */
    if (!profile->run_count && profile->metrics.count && !profile->sources.at[0].is_stored)
        profile->run_count = 1;
    if (profile->sources.count == 1)
        sm_sink_source(sink)->runs = profile->run_count;
    for (size_t i = 0; i < profile->sources.count; i++) {
        profile->sources.at[i].has_events = profile->tables.count > 0;
        profile->sources.at[i].is_summed = !sink->options->labels || sink->options->events != SM_EVENTS_KEEP;
    }
    SM_TRY(sm_profile_find_quantities(profile));
    if (!sink->where)
        return SM_OK;
    SM_TRY(sm_profile_find_run_labels(profile));
    return explain_overflow(sink, sm_where_apply(sink->where, profile, sink->error));
}

sm_status sm_sink_finish_events(sm_sink *sink)
{
    sm_profile *profile = sink->profile;
    SM_TRY(sm_sink_finish_filter(sink));
    for (size_t i = 0; i < profile->tables.count; i++)
        SM_TRY(sort_table(sink, &profile->tables.at[i]));
    return SM_OK;
}
