/* Clock snapshots and conversion. Times come from the input, so their arithmetic wraps. */
#include "read/formats/perfetto/clocks.h"

#include "read/sink_events.h"

enum { REALTIME = 1, BOOTTIME = 6, MAX_CLOCKS = 128 };
enum { SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY };
enum { CLOCK_ID = 1, CLOCK_TIMESTAMP, CLOCK_IS_INCREMENTAL, CLOCK_UNIT };

static sm_perfetto_clock_set *set_of(sm_perfetto_clocks *clocks, sm_perfetto_clock_set *own, uint64_t id)
{
    return sm_perfetto_clock_is_private(id) ? own : &clocks->shared;
}

static sm_perfetto_clock *find_clock(const sm_perfetto_clock_set *set, uint64_t id)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->at[i].id == id)
            return &set->at[i];
    }
    return NULL;
}

static uint64_t trace_clock(const sm_perfetto_clocks *clocks)
{
    return clocks->primary ? clocks->primary : BOOTTIME;
}

static int64_t convert(sm_perfetto_clocks *clocks, sm_perfetto_clock_set *own, sm_perfetto_time time)
{
    if (!time.clock || time.clock == trace_clock(clocks))
        return time.ns;
    const sm_perfetto_clock *clock = find_clock(set_of(clocks, own, time.clock), time.clock);
    if (!clock || !clock->readings.count)
        return SM_NULL;
    size_t low = 0, high = clock->readings.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(clock->readings.at[middle].own_ns <= time.ns ? &low : &high) = middle;
    }
    sm_perfetto_reading reading = clock->readings.at[low];
    return (int64_t)((uint64_t)time.ns - (uint64_t)reading.own_ns + (uint64_t)reading.trace_ns);
}

static uint64_t unit_of(const sm_perfetto_record *clock)
{
    return sm_perfetto_number(clock, CLOCK_UNIT) ? sm_perfetto_number(clock, CLOCK_UNIT) : 1;
}

static sm_perfetto_time time_of(const sm_perfetto_record *clock)
{
    return (sm_perfetto_time){sm_perfetto_number(clock, CLOCK_ID),
                              (int64_t)(sm_perfetto_number(clock, CLOCK_TIMESTAMP) * unit_of(clock))};
}

/* A snapshot without the trace's clock is placed by another of its clocks. */
static sm_status place_snapshot(sm_perfetto_context *context, sm_perfetto_clocks *clocks,
                                sm_perfetto_clock_set *own, sm_slice snapshot, int64_t *trace_ns)
{
    *trace_ns = SM_NULL;
    sm_proto message = sm_proto_of(snapshot);
    for (sm_slice bytes; sm_perfetto_next(&message, SNAPSHOT_CLOCKS, &bytes);) {
        sm_perfetto_record record;
        SM_TRY(sm_perfetto_parse(context, bytes, &record));
        sm_perfetto_time time = time_of(&record);
        bool is_shared = time.clock && !sm_perfetto_clock_is_private(time.clock);
        if (time.clock == trace_clock(clocks) || (*trace_ns == SM_NULL && is_shared))
            *trace_ns = convert(clocks, own, time);
    }
    return SM_OK;
}

static sm_status add_reading(sm_perfetto_clock_set *set, const sm_perfetto_record *record, int64_t trace_ns)
{
    sm_perfetto_time time = time_of(record);
    if (!find_clock(set, time.clock) && set->count < MAX_CLOCKS)
        SM_TRY(SM_VEC_PUSH(set, (sm_perfetto_clock){.id = time.clock}));
    sm_perfetto_clock *clock = find_clock(set, time.clock);
    if (!clock)
        return SM_OK;
    clock->unit_ns = unit_of(record);
    clock->is_incremental =
        sm_perfetto_clock_is_private(time.clock) && sm_perfetto_number(record, CLOCK_IS_INCREMENTAL);
    clock->last_ns = (uint64_t)time.ns;
    if (trace_ns == SM_NULL)
        return SM_OK;
    /* A clock that goes back was set, or belongs to a trace that was joined on. */
    while (clock->readings.count && clock->readings.at[clock->readings.count - 1].own_ns >= time.ns)
        clock->readings.count--;
    return SM_VEC_PUSH(&clock->readings, (sm_perfetto_reading){time.ns, trace_ns});
}

sm_status sm_perfetto_read_snapshot(sm_perfetto_context *context, sm_perfetto_clocks *clocks,
                                    sm_perfetto_clock_set *own, sm_slice snapshot)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, snapshot, &record));
    uint64_t primary = sm_perfetto_number(&record, SNAPSHOT_PRIMARY);
    if (primary && !clocks->primary) {
        if (primary != BOOTTIME)
            sm_perfetto_clock_set_fini(&clocks->shared);
        clocks->primary = primary;
    }
    int64_t trace_ns;
    SM_TRY(place_snapshot(context, clocks, own, snapshot, &trace_ns));
    sm_proto message = sm_proto_of(snapshot);
    for (sm_slice bytes; sm_perfetto_next(&message, SNAPSHOT_CLOCKS, &bytes);) {
        SM_TRY(sm_perfetto_parse(context, bytes, &record));
        SM_TRY(add_reading(set_of(clocks, own, sm_perfetto_number(&record, CLOCK_ID)), &record, trace_ns));
    }
    return SM_OK;
}

sm_perfetto_time sm_perfetto_packet_time(sm_perfetto_clocks *clocks, sm_perfetto_clock_set *own, uint64_t id,
                                         uint64_t timestamp)
{
    sm_perfetto_clock *clock = id ? find_clock(set_of(clocks, own, id), id) : NULL;
    if (clock)
        timestamp = clock->last_ns =
            timestamp * clock->unit_ns + (clock->is_incremental ? clock->last_ns : 0);
    return (sm_perfetto_time){id, (int64_t)timestamp};
}

sm_status sm_perfetto_event_time(sm_perfetto_context *context, sm_perfetto_clocks *clocks,
                                 sm_perfetto_clock_set *own, sm_perfetto_time time, int64_t *trace_ns)
{
    *trace_ns = SM_NULL;
    if (time.ns == SM_NULL)
        return SM_OK;
    int64_t ns = *trace_ns = convert(clocks, own, time);
    /* Sums need no time, so they lose nothing. */
    if (ns == SM_NULL)
        return context->sink->options->events ? sm_perfetto_count(context, SM_PERFETTO_UNKNOWN_CLOCK) : SM_OK;
    if (!clocks->has_span || ns < clocks->first_ns)
        clocks->first_ns = ns;
    if (!clocks->has_span || ns > clocks->last_ns)
        clocks->last_ns = ns;
    clocks->has_span = true;
    clocks->primary = trace_clock(clocks);
    return SM_OK;
}

sm_status sm_perfetto_set_span(sm_sink *sink, sm_perfetto_clocks *clocks)
{
    if (!clocks->has_span)
        return SM_OK;
    sm_source *source = sm_sink_source(sink);
    if (__builtin_sub_overflow(clocks->last_ns, clocks->first_ns, &source->duration_ns))
        source->duration_ns = 0;
    const sm_perfetto_clock *wall = find_clock(&clocks->shared, REALTIME);
    if (wall && wall->readings.count) {
        sm_perfetto_reading reading = wall->readings.at[0];
        source->start_ns =
            (int64_t)((uint64_t)clocks->first_ns - (uint64_t)reading.trace_ns + (uint64_t)reading.own_ns);
    }
    return sm_sink_shift_times(sink, clocks->first_ns);
}

void sm_perfetto_clock_set_fini(sm_perfetto_clock_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        SM_VEC_FINI(&set->at[i].readings);
    SM_VEC_FINI(set);
}
