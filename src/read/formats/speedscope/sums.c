/* Adding up speedscope's samples and events. */
#include "read/formats/speedscope/sums.h"

typedef sm_speedscope_amount amount;

enum { METRIC_COUNT = 3, MAX_CELLS = SM_CALL_CELLS + METRIC_COUNT, MILLION = 1000000 };

static bool is_time(const sm_speedscope_sums *t)
{
    return t->unit->dimension == SM_TIME;
}

void sm_speedscope_sums_next_profile(sm_speedscope_sums *t)
{
    t->unit = NULL;
    t->labels.row = 0;
    t->thread_index++;
    t->has_begun = t->has_table[SM_TABLE_SAMPLES] = t->has_table[SM_TABLE_CALLS] = false;
    t->now = 0;
}

sm_status sm_speedscope_sums_unit(sm_speedscope_sums *t, sm_slice name)
{
    static const struct {
        const char *name, *unit;
        unsigned roles;
    } metrics[METRIC_COUNT] = {[SM_NO_DIMENSION] = {"samples", "count", 0},
                               [SM_TIME] = {"wall", "ns", SM_ROLE_TIME},
                               [SM_SIZE] = {"bytes", "bytes", SM_ROLE_MEMORY}};
    const sm_unit *unit = sm_unit_find(name);
    bool is_known = unit->is_step && (unit->dimension == SM_TIME || unit->size == 1);
    if (!sm_slice_is(name, is_known ? unit->word : "none"))
        return sm_sink_fail(
            t->sink, SM_ERR_FORMAT,
            "the unit '%.*s' is not one of none, bytes, nanoseconds, microseconds, milliseconds "
            "and seconds",
            SM_SLICE_ARGS(sm_slice_head(name, 40)));
    if (t->unit && t->unit != unit)
        return sm_sink_fail(t->sink, SM_ERR_FORMAT, "a profile has two units");
    t->unit = unit;
    for (t->shift = 0; sm_power_of_ten((unsigned)t->shift) < unit->size;)
        t->shift++;
    return sm_sink_metric(t->sink, sm_slice_of(metrics[unit->dimension].name),
                          sm_slice_of(metrics[unit->dimension].unit), metrics[unit->dimension].roles,
                          &t->metric);
}

static sm_status parse(const sm_speedscope_sums *t, sm_slice text, amount *value)
{
    sm_decimal number;
    unsigned places = is_time(t) ? 0 : SM_MAX_PLACES;
    if (sm_parse_decimal(text, t->shift, places, &number))
        return sm_sink_overflow(t->sink);
    *value = (amount)number.digits * sm_power_of_ten(places - number.places);
    return SM_OK;
}

/* `*stored` is the value as the metric keeps it. */
static sm_status add(sm_speedscope_sums *t, sm_stack_id stack, amount value, int64_t *stored)
{
    unsigned places = is_time(t) ? 0 : SM_MAX_PLACES;
    if (places && value % MILLION == 0) {
        value /= MILLION;
        places = 0;
    }
    for (; places && value % 10 == 0; places--)
        value /= 10;
    if (value > INT64_MAX || value < -INT64_MAX)
        return sm_sink_overflow(t->sink);
    const sm_metric *metric = &t->sink->profile->metrics.at[t->metric.row];
    uint32_t row;
    SM_TRY(sm_sink_row(t->sink, SM_PART_SAMPLES, stack, t->labels, &row));
    SM_TRY(
        sm_sink_add_decimal(t->sink, SM_PART_SAMPLES, row, t->metric, (sm_decimal){(int64_t)value, places}));
    *stored = (int64_t)value * sm_power_of_ten(metric->places - places);
    return SM_OK;
}

static sm_status declare_table(sm_speedscope_sums *t, sm_events_kind kind)
{
    t->has_table[kind] = true;
    SM_TRY(sm_sink_table(t->sink, kind, &t->table[kind]));
    if (kind == SM_TABLE_SAMPLES || !is_time(t))
        return sm_sink_metric_column(t->sink, t->table[kind], t->metric, &t->cell[kind]);
    t->cell[kind] = SM_CALL_SELF;
    return sm_sink_rule(t->sink, t->table[kind],
                        (sm_event_rule){.metric = t->metric, .column = SM_CALL_SELF});
}

/* A row for what lasted from `start` until now. */
static sm_status add_row(sm_speedscope_sums *t, sm_events_kind kind, sm_stack_id stack, amount start,
                         int64_t value)
{
    if (!t->has_table[kind])
        SM_TRY(declare_table(t, kind));
    int64_t cells[MAX_CELLS];
    for (size_t i = 0; i < MAX_CELLS; i++)
        cells[i] = SM_NULL;
    cells[t->cell[kind]] = value;
    if (kind == SM_TABLE_CALLS) {
        cells[SM_CALL_DEPTH] = (int64_t)t->open.count;
        cells[SM_CALL_DURATION] = is_time(t) ? (int64_t)(t->now - start) : SM_NULL;
    }
    sm_event event = {
        is_time(t) ? (int64_t)start : SM_NULL, SM_NULL, SM_NULL, stack, t->labels, t->thread_index};
    return sm_sink_event(t->sink, t->table[kind], &event, cells);
}

sm_status sm_speedscope_sums_sample(sm_speedscope_sums *t, sm_stack_id stack, sm_slice weight)
{
    amount value = 0, start = t->now;
    int64_t stored = 0;
    SM_TRY(parse(t, weight, &value));
    SM_TRY(add(t, stack, value, &stored));
    t->now += value;
    return t->sink->options->events ? add_row(t, SM_TABLE_SAMPLES, stack, start, stored) : SM_OK;
}

static sm_status advance(sm_speedscope_sums *t, sm_slice text)
{
    amount at = 0;
    SM_TRY(parse(t, text, &at));
    if (t->has_begun && at < t->now)
        return sm_sink_fail(t->sink, SM_ERR_FORMAT, "the event at %.*s is earlier than the one before it",
                            SM_SLICE_ARGS(sm_slice_head(text, 40)));
    if (is_time(t) && (!t->has_calls || at < t->earliest_ns)) {
        t->has_calls = true;
        t->earliest_ns = (int64_t)at;
    }
    if (t->open.count)
        t->open.at[t->open.count - 1].self += at - t->now;
    t->has_begun = true;
    t->now = at;
    return SM_OK;
}

sm_status sm_speedscope_sums_open(sm_speedscope_sums *t, sm_slice at, uint32_t index, sm_frame_id frame)
{
    SM_TRY(advance(t, at));
    sm_stack_id stack = t->open.count ? t->open.at[t->open.count - 1].stack : SM_STACK_ROOT;
    SM_TRY(sm_profile_stack(t->sink->profile, stack, frame, &stack));
    return SM_VEC_PUSH(&t->open, (sm_speedscope_call){t->now, 0, stack, index});
}

static sm_status close_innermost(sm_speedscope_sums *t)
{
    sm_speedscope_call call = t->open.at[--t->open.count];
    int64_t stored = 0;
    SM_TRY(add(t, call.stack, call.self, &stored));
    return t->sink->options->events ? add_row(t, SM_TABLE_CALLS, call.stack, call.start, stored) : SM_OK;
}

sm_status sm_speedscope_sums_close(sm_speedscope_sums *t, sm_slice at, uint32_t index)
{
    SM_TRY(advance(t, at));
    if (!t->open.count)
        return sm_sink_fail(t->sink, SM_ERR_FORMAT, "an event closes frame %u, but none is open", index);
    uint32_t innermost = t->open.at[t->open.count - 1].index;
    if (innermost != index)
        return sm_sink_fail(t->sink, SM_ERR_FORMAT, "an event closes frame %u, but the innermost is %u",
                            index, innermost);
    return close_innermost(t);
}

sm_status sm_speedscope_sums_close_all(sm_speedscope_sums *t)
{
    while (t->open.count)
        SM_TRY(close_innermost(t));
    return SM_OK;
}

/* Samples count from 0 already, so sm_sink_shift_times() would move too much. */
sm_status sm_speedscope_sums_finish(sm_speedscope_sums *t)
{
    if (!t->has_calls || !t->sink->options->events)
        return SM_OK;
    uint32_t table;
    SM_TRY(sm_sink_table(t->sink, SM_TABLE_CALLS, &table));
    sm_events *calls = &t->sink->profile->tables.at[table];
    for (uint32_t row = 0; row < calls->count; row++) {
        int64_t ts = sm_events_get(calls, SM_EVENT_TS, row);
        if (ts != SM_NULL && __builtin_sub_overflow(ts, t->earliest_ns, &ts))
            return sm_sink_overflow(t->sink);
        SM_TRY(sm_events_set(calls, SM_EVENT_TS, row, ts));
    }
    return SM_OK;
}

void sm_speedscope_sums_fini(sm_speedscope_sums *t)
{
    SM_VEC_FINI(&t->open);
}
