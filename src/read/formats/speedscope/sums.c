/* Adding up speedscope's samples and events. */
#include "read/formats/speedscope/sums.h"

typedef sm_speedscope_amount amount;

enum { METRIC_COUNT = 3, MAX_CELLS = SM_CALL_CELLS + METRIC_COUNT, MILLION = 1000000 };

static bool is_time(const sm_speedscope_sums *sums)
{
    return sums->unit->dimension == SM_TIME;
}

void sm_speedscope_sums_next_profile(sm_speedscope_sums *sums)
{
    sums->unit = NULL;
    sums->labels.row = 0;
    sums->thread_index++;
    sums->has_begun = sums->has_table[SM_TABLE_SAMPLES] = sums->has_table[SM_TABLE_CALLS] = false;
    sums->now = 0;
}

sm_status sm_speedscope_sums_unit(sm_speedscope_sums *sums, sm_slice name)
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
            sums->sink, SM_ERR_FORMAT,
            "the unit '%.*s' is not one of none, bytes, nanoseconds, microseconds, milliseconds "
            "and seconds",
            SM_SLICE_ARGS(sm_slice_head(name, 40)));
    if (sums->unit && sums->unit != unit)
        return sm_sink_fail(sums->sink, SM_ERR_FORMAT, "a profile has two units");
    sums->unit = unit;
    for (sums->shift = 0; sm_power_of_ten((unsigned)sums->shift) < unit->size;)
        sums->shift++;
    return sm_sink_metric(sums->sink, sm_slice_of(metrics[unit->dimension].name),
                          sm_slice_of(metrics[unit->dimension].unit), metrics[unit->dimension].roles,
                          &sums->metric);
}

static sm_status parse(const sm_speedscope_sums *sums, sm_slice text, amount *value)
{
    sm_decimal number;
    unsigned places = is_time(sums) ? 0 : SM_MAX_PLACES;
    if (sm_parse_decimal(text, sums->shift, places, &number))
        return sm_sink_overflow(sums->sink);
    *value = (amount)number.digits * sm_power_of_ten(places - number.places);
    return SM_OK;
}

/* `*stored` is the value as the metric keeps it. */
static sm_status add(sm_speedscope_sums *sums, sm_stack_id stack, amount value, int64_t *stored)
{
    unsigned places = is_time(sums) ? 0 : SM_MAX_PLACES;
    if (places && value % MILLION == 0) {
        value /= MILLION;
        places = 0;
    }
    for (; places && value % 10 == 0; places--)
        value /= 10;
    if (value > INT64_MAX || value < -INT64_MAX)
        return sm_sink_overflow(sums->sink);
    const sm_metric *metric = &sums->sink->profile->metrics.at[sums->metric.row];
    uint32_t row;
    SM_TRY(sm_sink_row(sums->sink, SM_PART_SAMPLES, stack, sums->labels, &row));
    SM_TRY(sm_sink_add_decimal(sums->sink, SM_PART_SAMPLES, row, sums->metric,
                               (sm_decimal){(int64_t)value, places}));
    *stored = (int64_t)value * sm_power_of_ten(metric->places - places);
    return SM_OK;
}

static sm_status declare_table(sm_speedscope_sums *sums, sm_events_kind kind)
{
    sums->has_table[kind] = true;
    SM_TRY(sm_sink_table(sums->sink, kind, &sums->table[kind]));
    if (kind == SM_TABLE_SAMPLES || !is_time(sums))
        return sm_sink_metric_column(sums->sink, sums->table[kind], sums->metric, &sums->cell[kind]);
    sums->cell[kind] = SM_CALL_SELF;
    return sm_sink_rule(sums->sink, sums->table[kind],
                        (sm_event_rule){.metric = sums->metric, .column = SM_CALL_SELF});
}

/* A row for what lasted from `start` until now. */
static sm_status add_row(sm_speedscope_sums *sums, sm_events_kind kind, sm_stack_id stack, amount start,
                         int64_t value)
{
    if (!sums->has_table[kind])
        SM_TRY(declare_table(sums, kind));
    int64_t cells[MAX_CELLS];
    for (size_t i = 0; i < MAX_CELLS; i++)
        cells[i] = SM_NULL;
    cells[sums->cell[kind]] = value;
    if (kind == SM_TABLE_CALLS) {
        cells[SM_CALL_DEPTH] = (int64_t)sums->open.count;
        cells[SM_CALL_DURATION] = is_time(sums) ? (int64_t)(sums->now - start) : SM_NULL;
    }
    sm_event event = {
        is_time(sums) ? (int64_t)start : SM_NULL, SM_NULL, SM_NULL, stack, sums->labels, sums->thread_index};
    return sm_sink_event(sums->sink, sums->table[kind], &event, cells);
}

sm_status sm_speedscope_sums_sample(sm_speedscope_sums *sums, sm_stack_id stack, sm_slice weight)
{
    amount value = 0, start = sums->now;
    int64_t stored = 0;
    SM_TRY(parse(sums, weight, &value));
    SM_TRY(add(sums, stack, value, &stored));
    sums->now += value;
    return sums->sink->options->events ? add_row(sums, SM_TABLE_SAMPLES, stack, start, stored) : SM_OK;
}

static sm_status advance(sm_speedscope_sums *sums, sm_slice text)
{
    amount at = 0;
    SM_TRY(parse(sums, text, &at));
    if (sums->has_begun && at < sums->now)
        return sm_sink_fail(sums->sink, SM_ERR_FORMAT, "the event at %.*s is earlier than the one before it",
                            SM_SLICE_ARGS(sm_slice_head(text, 40)));
    if (is_time(sums) && (!sums->has_calls || at < sums->earliest_ns)) {
        sums->has_calls = true;
        sums->earliest_ns = (int64_t)at;
    }
    if (sums->open.count)
        sums->open.at[sums->open.count - 1].self += at - sums->now;
    sums->has_begun = true;
    sums->now = at;
    return SM_OK;
}

sm_status sm_speedscope_sums_open(sm_speedscope_sums *sums, sm_slice at, uint32_t index, sm_frame_id frame)
{
    SM_TRY(advance(sums, at));
    sm_stack_id stack = sums->open.count ? sums->open.at[sums->open.count - 1].stack : SM_STACK_ROOT;
    SM_TRY(sm_profile_stack(sums->sink->profile, stack, frame, &stack));
    return SM_VEC_PUSH(&sums->open, (sm_speedscope_call){sums->now, 0, stack, index});
}

static sm_status close_innermost(sm_speedscope_sums *sums)
{
    sm_speedscope_call call = sums->open.at[--sums->open.count];
    int64_t stored = 0;
    SM_TRY(add(sums, call.stack, call.self, &stored));
    return sums->sink->options->events ? add_row(sums, SM_TABLE_CALLS, call.stack, call.start, stored)
                                       : SM_OK;
}

sm_status sm_speedscope_sums_close(sm_speedscope_sums *sums, sm_slice at, uint32_t index)
{
    SM_TRY(advance(sums, at));
    if (!sums->open.count)
        return sm_sink_fail(sums->sink, SM_ERR_FORMAT, "an event closes frame %u, but none is open", index);
    uint32_t innermost = sums->open.at[sums->open.count - 1].index;
    if (innermost != index)
        return sm_sink_fail(sums->sink, SM_ERR_FORMAT, "an event closes frame %u, but the innermost is %u",
                            index, innermost);
    return close_innermost(sums);
}

sm_status sm_speedscope_sums_close_all(sm_speedscope_sums *sums)
{
    while (sums->open.count)
        SM_TRY(close_innermost(sums));
    return SM_OK;
}

/* Samples count from 0 already, so sm_sink_shift_times() would move too much. */
sm_status sm_speedscope_sums_finish(sm_speedscope_sums *sums)
{
    if (!sums->has_calls || !sums->sink->options->events)
        return SM_OK;
    uint32_t table;
    SM_TRY(sm_sink_table(sums->sink, SM_TABLE_CALLS, &table));
    sm_events *calls = &sums->sink->profile->tables.at[table];
    for (uint32_t row = 0; row < calls->count; row++) {
        int64_t ts = sm_events_get(calls, SM_EVENT_TS, row);
        if (ts != SM_NULL && __builtin_sub_overflow(ts, sums->earliest_ns, &ts))
            return sm_sink_overflow(sums->sink);
        SM_TRY(sm_events_set(calls, SM_EVENT_TS, row, ts));
    }
    return SM_OK;
}

void sm_speedscope_sums_fini(sm_speedscope_sums *sums)
{
    SM_VEC_FINI(&sums->open);
}
