/* What all parts of the Perfetto reader share: the sink, the packet in hand, and the kinds of loss. */
#ifndef SM_READ_FORMATS_PERFETTO_CONTEXT_H
#define SM_READ_FORMATS_PERFETTO_CONTEXT_H

#include <stdint.h>

#include "codec/proto/reader.h"
#include "read/sink.h"

typedef struct sm_perfetto_context {
    sm_sink *sink;   /* its place is the start of the packet, or of the compressed packet that holds it */
    sm_slice packet; /* the bytes at that place */
    sm_proto broken; /* the message that made a function fail, if its `fault` is set */
} sm_perfetto_context;

typedef enum sm_perfetto_loss {
    SM_PERFETTO_LOST_PACKETS,
    SM_PERFETTO_INVALID_STATE,
    SM_PERFETTO_BAD_COMPRESSION,
    SM_PERFETTO_UNKNOWN_STRING,
    SM_PERFETTO_UNKNOWN_MAPPING,
    SM_PERFETTO_UNKNOWN_FRAME,
    SM_PERFETTO_UNKNOWN_CALLSTACK,
    SM_PERFETTO_EMPTY_CALLSTACK,
    SM_PERFETTO_UNKNOWN_CONTEXT,
    SM_PERFETTO_UNKNOWN_CLOCK,
    SM_PERFETTO_KERNEL_RECORDS_LOST,
    SM_PERFETTO_SAMPLE_SKIPPED,
    SM_PERFETTO_UNWIND_ERROR,
    SM_PERFETTO_UNPAIRED_SAMPLES,
    SM_PERFETTO_MIXED_WEIGHTS,
    SM_PERFETTO_DUMP_GAP,
    SM_PERFETTO_DUMP_UNFINISHED,
    SM_PERFETTO_COUNTER_WENT_DOWN,
    SM_PERFETTO_REJECTED_CONCURRENT,
    SM_PERFETTO_DISCONNECTED,
    SM_PERFETTO_BUFFER_OVERRAN,
    SM_PERFETTO_BUFFER_CORRUPTED,
    SM_PERFETTO_HIT_GUARDRAIL,
    SM_PERFETTO_CLIENT_ERROR
} sm_perfetto_loss;

sm_status sm_perfetto_count(sm_perfetto_context *context, sm_perfetto_loss loss);

/* Call after the last field of a message. A broken one fails, up to sm_perfetto_recover(). */
static inline sm_status sm_perfetto_check(sm_perfetto_context *context, const sm_proto *message)
{
    if (!SM_UNLIKELY(message->fault))
        return SM_OK;
    context->broken = *message;
    return SM_ERR_FORMAT;
}

/* Turns a failure that came from a broken message into counted damage, and passes any other status on. */
sm_status sm_perfetto_recover(sm_perfetto_context *context, sm_status status);

#endif
