/* A CPU profile that is spread over ProfileChunk events. */
#ifndef SM_READ_FORMATS_TRACE_EVENT_CHUNKS_H
#define SM_READ_FORMATS_TRACE_EVENT_CHUNKS_H

#include "read/formats/v8/samples.h"

typedef struct sm_trace_chunk {
    int64_t ts_ns;
    size_t first, count; /* samples */
} sm_trace_chunk;

/* Zeroed, it is empty. */
typedef struct sm_trace_profile {
    sm_v8_profile v8;
    SM_VEC(sm_trace_chunk) chunks;
    uint32_t thread;
} sm_trace_profile;

void sm_trace_profile_fini(sm_trace_profile *profile);

/* Adds what one event held. That is read as a profile of its own first, because the keys that say where it
 * belongs can come last. */
sm_status sm_trace_profile_add(sm_trace_profile *profile, sm_sink *sink, const sm_v8_profile *chunk,
                               int64_t ts_ns);

/* Each time counts from the one before, so the chunks must be put in the order in which they were written. */
sm_status sm_trace_profile_order(sm_trace_profile *profile);

#endif
