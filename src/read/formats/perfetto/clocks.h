/* Times on the trace's clock. Snapshots read several clocks at one moment; a time is converted by the last
 * snapshot before it. */
#ifndef SM_READ_FORMATS_PERFETTO_CLOCKS_H
#define SM_READ_FORMATS_PERFETTO_CLOCKS_H

#include "read/formats/perfetto/fields.h"

enum { SM_PERFETTO_MONOTONIC = 3, SM_PERFETTO_MONOTONIC_COARSE = 4 };

typedef struct sm_perfetto_reading {
    int64_t own_ns, trace_ns;
} sm_perfetto_reading;

typedef struct sm_perfetto_clock {
    uint64_t id, unit_ns;
    bool is_incremental; /* each timestamp is the time since the one before */
    uint64_t last_ns;
    SM_VEC(sm_perfetto_reading) readings; /* ascending */
} sm_perfetto_clock;

typedef SM_VEC(sm_perfetto_clock) sm_perfetto_clock_set;

/* Zeroed, it is ready. */
typedef struct sm_perfetto_clocks {
    sm_perfetto_clock_set shared;
    uint64_t primary; /* 0 until it is named or used */
    bool has_span;
    int64_t first_ns, last_ns; /* of all samples and dumps */
} sm_perfetto_clocks;

/* Clock 0 is the trace's. */
typedef struct sm_perfetto_time {
    uint64_t clock;
    int64_t ns; /* or SM_NULL */
} sm_perfetto_time;

static inline bool sm_perfetto_clock_is_private(uint64_t id)
{
    return id >= 64 && id < 128;
}

/* In all of these, `own` holds the clocks that are private to the packet's sequence. */
sm_status sm_perfetto_read_snapshot(sm_perfetto_context *context, sm_perfetto_clocks *clocks,
                                    sm_perfetto_clock_set *own, sm_slice snapshot);

/* Applies the clock's unit and its deltas. Every packet on a private clock must come here, once. */
sm_perfetto_time sm_perfetto_packet_time(sm_perfetto_clocks *clocks, sm_perfetto_clock_set *own, uint64_t id,
                                         uint64_t timestamp);

/* For the time of a sample or a dump. `*trace_ns` is SM_NULL if it cannot be known. */
sm_status sm_perfetto_event_time(sm_perfetto_context *context, sm_perfetto_clocks *clocks,
                                 sm_perfetto_clock_set *own, sm_perfetto_time time, int64_t *trace_ns);

/* Gives the source its time range, and makes the times of events count from its start. */
sm_status sm_perfetto_set_span(sm_sink *sink, sm_perfetto_clocks *clocks);

void sm_perfetto_clock_set_fini(sm_perfetto_clock_set *set);

#endif
