/* What a trace's events add up to: named threads with their slices and samples, asynchronous operations, and
 * CPU profiles. */
#ifndef SM_READ_FORMATS_TRACE_EVENT_TRACE_H
#define SM_READ_FORMATS_TRACE_EVENT_TRACE_H

#include "read/formats/trace_event/slices.h"
#include "read/formats/v8/profile.h"

/* An id is a number. One that is text is SM_NULL plus a row of the profile's strings, so none is SM_NULL. */
static inline bool sm_trace_id_is_text(int64_t id)
{
    return id <= SM_NULL + UINT32_MAX;
}

/* Kinds of track. Each asynchronous operation has a further number. */
enum {
    SM_TRACE_THREAD,
    SM_TRACE_PROCESS,      /* has only a name */
    SM_TRACE_THREAD_ASYNC, /* slices that are paired on their own, and then join their thread's */
    SM_TRACE_OPERATIONS
};

typedef struct sm_trace_key {
    int64_t pid, tid, kind;
} sm_trace_key;

typedef struct sm_trace_track {
    sm_trace_slices slices;
    sm_trace_slices samples; /* with a weight for an end, and a node of `frames` for a frame */
    int64_t last_ns;
    bool has_pairs;
    sm_string_id name;
} sm_trace_track;

/* A whole CPU profile, or what one event held of it. */
typedef struct sm_trace_part {
    sm_v8_profile v8;
    int64_t pid, id, ts_ns;
    uint64_t place;
    uint32_t thread;
    uint8_t rank;                       /* the lowest is the best of a thread's profiles */
    bool is_whole, is_start, has_start; /* the last: it says when the profile starts */
} sm_trace_part;

typedef struct sm_trace {
    SM_DICT(sm_trace_key) keys;
    SM_VEC(sm_trace_track) tracks;
    SM_VEC(sm_trace_part) parts;
    sm_v8_profile frames;                         /* `stackFrames` */
    bool has_slices, has_samples, has_operations; /* slices count only if they can take time */
    int64_t first_ns, last_ns;                    /* start them at INT64_MAX and INT64_MIN */

    /* While it is reported. */
    SM_VEC(sm_event) threads; /* by track */
    sm_call_tracker calls;
    uint32_t thread_count;
} sm_trace;

void sm_trace_fini(sm_trace *trace);

/* Hot. Adds the track if it is new. */
static inline sm_status sm_trace_find(sm_trace *trace, sm_trace_key key, uint32_t *track)
{
    SM_TRY(SM_DICT_INTERN(&trace->keys, &key, track));
    return *track == trace->tracks.count ? SM_VEC_PUSH(&trace->tracks, (sm_trace_track){.last_ns = INT64_MIN})
                                         : SM_OK;
}

static inline void sm_trace_cover(sm_trace *trace, int64_t start_ns, int64_t end_ns)
{
    trace->first_ns = start_ns < trace->first_ns ? start_ns : trace->first_ns;
    trace->last_ns = end_ns > trace->last_ns ? end_ns : trace->last_ns;
}

sm_status sm_trace_report(sm_trace *trace, sm_sink *sink);

#endif
