/* What a trace's events add up to: named threads with their slices, and CPU profiles. */
#ifndef SM_READ_FORMATS_TRACE_EVENT_TRACE_H
#define SM_READ_FORMATS_TRACE_EVENT_TRACE_H

#include "read/formats/trace_event/chunks.h"
#include "read/formats/trace_event/slices.h"

/* A pid, a tid or a profile's id. It is a dictionary key, so it has no padding. */
typedef struct sm_trace_id {
    int64_t number; /* SM_NULL if it is text, or absent */
    uint64_t text;  /* a row of the profile's strings */
} sm_trace_id;

#define SM_TRACE_NO_ID ((sm_trace_id){SM_NULL, 0})

/* A thread or a profile, within its process. */
typedef struct sm_trace_key {
    sm_trace_id pid, id;
} sm_trace_key;

/* One event. Times that it lacks are SM_NULL. */
typedef struct sm_trace_event {
    char phase;
    sm_slice name, argument; /* the second is `args.name` */
    sm_trace_id pid, tid, id;
    int64_t ts_ns, duration_ns, profile_start_ns, profile_end_ns;
    const sm_v8_profile *chunk;
} sm_trace_event;

typedef struct sm_trace_thread {
    sm_trace_slices slices;
    sm_string_id name;
    uint32_t index; /* from 1 among those that have slices or samples */
} sm_trace_thread;

/* Zeroed, it is empty. */
typedef struct sm_trace {
    SM_DICT(sm_trace_key) thread_keys;
    SM_VEC(sm_trace_thread) threads;
    SM_DICT(sm_trace_id) pids;
    SM_VEC(sm_string_id) process_names;
    SM_DICT(sm_trace_key) profile_keys;
    SM_VEC(sm_trace_profile) profiles;
    uint32_t indexed_threads;
    bool has_slices, has_times;
    int64_t first_ns, last_ns;
} sm_trace;

void sm_trace_fini(sm_trace *trace);
sm_status sm_trace_add(sm_trace *trace, sm_sink *sink, const sm_trace_event *event);
sm_status sm_trace_report(sm_trace *trace, sm_sink *sink);

#endif
