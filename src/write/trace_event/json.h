/* The text of a Chrome trace-event file, whatever its slices are made from. */
#ifndef SM_WRITE_TRACE_EVENT_JSON_H
#define SM_WRITE_TRACE_EVENT_JSON_H

#include "io/output.h"

/* Set `output` and `error`, and zero the rest. */
typedef struct sm_trace_json {
    sm_output *output;
    sm_error *error;
    bool has_event;
    int64_t pid, tid;
} sm_trace_json;

void sm_trace_json_begin(sm_trace_json *json);
/* Names the thread of the slices that follow. */
void sm_trace_json_thread(sm_trace_json *json, int64_t pid, int64_t tid, sm_slice name);
/* A caller must precede a callee that is just as long. */
sm_status sm_trace_json_slice(sm_trace_json *json, sm_slice name, int64_t start_ns, int64_t duration_ns);
sm_status sm_trace_json_end(sm_trace_json *json);

#endif
