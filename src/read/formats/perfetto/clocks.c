/* Times on the trace's clock. Snapshots read several clocks at one moment; a time is converted by the last
 * snapshot before it. Times come from the input, so their arithmetic wraps. */
#include "read/formats/perfetto/reader.h"

enum { REALTIME = 1, BOOTTIME = 6, MAX_CLOCKS = 128, SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY };
enum { CLOCK_ID = 1, CLOCK_TIMESTAMP, CLOCK_IS_INCREMENTAL, CLOCK_UNIT };

typedef struct reading {
    int64_t own_ns, trace_ns;
} reading;

typedef struct sm_perfetto_clock {
    uint64_t id, unit_ns;
    bool is_incremental; /* each timestamp is the time since the one before */
    uint64_t last_ns;
    SM_VEC(reading) readings; /* ascending */
} sm_perfetto_clock;

static sm_perfetto_clock *find_clock(const sm_perfetto *r, uint64_t id)
{
    const sm_perfetto_clocks *set = sm_perfetto_clock_is_private(id) ? &r->sequence->clocks : &r->clocks;
    for (size_t i = 0; id && i < set->count; i++) {
        if (set->at[i].id == id)
            return &set->at[i];
    }
    return NULL;
}

static uint64_t trace_clock(const sm_perfetto *r)
{
    return r->primary_clock ? r->primary_clock : BOOTTIME;
}

/* NULL if nothing relates the clock to the trace's. */
static const reading *find_reading(const sm_perfetto *r, uint64_t id, int64_t ns)
{
    static const reading same = {0, 0};
    if (!id || id == trace_clock(r))
        return &same;
    const sm_perfetto_clock *clock = find_clock(r, id);
    if (!clock || !clock->readings.count)
        return NULL;
    size_t low = 0, high = clock->readings.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(clock->readings.at[middle].own_ns <= ns ? &low : &high) = middle;
    }
    return &clock->readings.at[low];
}

static int64_t convert(const reading *by, int64_t ns)
{
    return by ? (int64_t)((uint64_t)ns - (uint64_t)by->own_ns + (uint64_t)by->trace_ns) : SM_NULL;
}

static sm_status parse_clock(sm_perfetto *r, sm_slice bytes, sm_perfetto_clock *clock)
{
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    uint64_t id = sm_proto_get(&record, CLOCK_ID), unit_ns = sm_proto_get(&record, CLOCK_UNIT);
    *clock = (sm_perfetto_clock){id, .unit_ns = unit_ns ? unit_ns : 1};
    clock->is_incremental = sm_perfetto_clock_is_private(id) && sm_proto_get(&record, CLOCK_IS_INCREMENTAL);
    clock->last_ns = sm_proto_get(&record, CLOCK_TIMESTAMP) * clock->unit_ns;
    return SM_OK;
}

static sm_status add_reading(sm_perfetto *r, sm_perfetto_clock now, int64_t trace_ns)
{
    sm_perfetto_clocks *set = sm_perfetto_clock_is_private(now.id) ? &r->sequence->clocks : &r->clocks;
    if (now.id && !find_clock(r, now.id) && set->count < MAX_CLOCKS)
        SM_TRY(SM_VEC_PUSH(set, now));
    sm_perfetto_clock *clock = find_clock(r, now.id);
    if (!clock)
        return SM_OK;
    now.readings = clock->readings;
    *clock = now;
    if (trace_ns == SM_NULL)
        return SM_OK;
    /* A clock that goes back was set, or belongs to a trace that was joined on. */
    reading next = {(int64_t)now.last_ns, trace_ns};
    while (clock->readings.count && clock->readings.at[clock->readings.count - 1].own_ns >= next.own_ns)
        clock->readings.count--;
    return SM_VEC_PUSH(&clock->readings, next);
}

sm_status sm_perfetto_read_snapshot(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record snapshot;
    sm_perfetto_clock clock;
    SM_TRY(sm_perfetto_parse(r, bytes, &snapshot));
    uint64_t primary = sm_proto_get(&snapshot, SNAPSHOT_PRIMARY);
    if (primary && !r->primary_clock) {
        if (primary != BOOTTIME)
            sm_perfetto_clocks_fini(&r->clocks);
        r->primary_clock = primary;
    }
    /* A snapshot without the trace's clock is placed by another of its clocks. */
    int64_t trace_ns = SM_NULL;
    for (sm_proto clocks = snapshot.all; sm_proto_next_bytes(&clocks, SNAPSHOT_CLOCKS, &bytes);) {
        SM_TRY(parse_clock(r, bytes, &clock));
        bool is_shared = clock.id && !sm_perfetto_clock_is_private(clock.id);
        if (clock.id == trace_clock(r) || (trace_ns == SM_NULL && is_shared))
            trace_ns = convert(find_reading(r, clock.id, (int64_t)clock.last_ns), (int64_t)clock.last_ns);
    }
    while (sm_proto_next_bytes(&snapshot.all, SNAPSHOT_CLOCKS, &bytes)) {
        SM_TRY(parse_clock(r, bytes, &clock));
        SM_TRY(add_reading(r, clock, trace_ns));
    }
    return SM_OK;
}

void sm_perfetto_set_time(sm_perfetto *r, uint64_t timestamp)
{
    sm_perfetto_clock *clock = find_clock(r, r->clock);
    if (clock)
        clock->last_ns = timestamp * clock->unit_ns + (clock->is_incremental ? clock->last_ns : 0);
    r->time_ns = (int64_t)(clock ? clock->last_ns : timestamp);
}

static void widen_span(sm_perfetto *r, int64_t first_ns, int64_t last_ns)
{
    r->first_ns = r->has_span && r->first_ns < first_ns ? r->first_ns : first_ns;
    r->last_ns = r->has_span && r->last_ns > last_ns ? r->last_ns : last_ns;
    r->has_span = true;
    r->primary_clock = trace_clock(r);
}

sm_status sm_perfetto_event_time(sm_perfetto *r, int64_t *trace_ns)
{
    int64_t ns = r->time_ns;
    *trace_ns = ns == SM_NULL ? SM_NULL : convert(find_reading(r, r->clock, ns), ns);
    if (*trace_ns != SM_NULL)
        widen_span(r, *trace_ns, *trace_ns);
    else if (ns != SM_NULL && r->sink->options->events) /* sums need no time, so they lose nothing */
        return sm_perfetto_damage(r, "unknown_clock",
                                  "no snapshot relates this clock to the trace's; the events have no time");
    return SM_OK;
}

bool sm_perfetto_cover_times(sm_perfetto *r, int64_t least, int64_t greatest)
{
    const sm_perfetto_clock *clock = find_clock(r, r->clock);
    const reading *by = find_reading(r, r->clock, least);
    int64_t first_ns = convert(by, least), last_ns = convert(by, greatest);
    if ((clock && clock->unit_ns != 1) || first_ns == SM_NULL || first_ns > last_ns ||
        by != find_reading(r, r->clock, greatest))
        return !by;
    widen_span(r, first_ns, last_ns);
    return true;
}

sm_status sm_perfetto_set_span(sm_perfetto *r)
{
    if (!r->has_span)
        return SM_OK;
    sm_source *source = sm_sink_source(r->sink);
    if (__builtin_sub_overflow(r->last_ns, r->first_ns, &source->duration_ns))
        source->duration_ns = 0;
    const sm_perfetto_clock *wall = find_clock(r, REALTIME);
    if (wall && wall->readings.count)
        source->start_ns =
            convert(&(reading){wall->readings.at[0].trace_ns, wall->readings.at[0].own_ns}, r->first_ns);
    return sm_sink_shift_times(r->sink, r->first_ns);
}

void sm_perfetto_clocks_fini(sm_perfetto_clocks *clocks)
{
    for (size_t i = 0; i < clocks->count; i++)
        SM_VEC_FINI(&clocks->at[i].readings);
    SM_VEC_FINI(clocks);
}
