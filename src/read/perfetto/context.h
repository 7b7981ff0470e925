/* What all parts of the Perfetto reader share: the sink, the packet in hand, and the kinds of loss. */
#ifndef SM_READ_PERFETTO_CONTEXT_H
#define SM_READ_PERFETTO_CONTEXT_H

#include <stdint.h>

#include "io/proto.h"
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

/* The fields of a small message, by number. Those that are absent are 0 or empty; of a repeated one the last
 * is kept. */
enum { SM_PERFETTO_RECORD_FIELDS = 20 };
typedef struct sm_perfetto_record {
    uint32_t numbers, texts; /* a bit for each field that came as a varint, or with a length */
    uint64_t values[SM_PERFETTO_RECORD_FIELDS];
    const char *starts[SM_PERFETTO_RECORD_FIELDS];
} sm_perfetto_record;

sm_status sm_perfetto_parse(sm_perfetto_context *context, sm_slice bytes, sm_perfetto_record *record);

static inline bool sm_perfetto_has(const sm_perfetto_record *record, unsigned field)
{
    return (record->numbers | record->texts) >> field & 1;
}

static inline uint64_t sm_perfetto_number_or(const sm_perfetto_record *record, unsigned field,
                                             uint64_t absent)
{
    return record->numbers >> field & 1 ? record->values[field] : absent;
}

static inline uint64_t sm_perfetto_number(const sm_perfetto_record *record, unsigned field)
{
    return sm_perfetto_number_or(record, field, 0);
}

/* A process, thread or processor number, or SM_NULL. */
static inline int64_t sm_perfetto_id(const sm_perfetto_record *record, unsigned field)
{
    return (int64_t)sm_perfetto_number_or(record, field, (uint64_t)SM_NULL);
}

static inline sm_slice sm_perfetto_bytes(const sm_perfetto_record *record, unsigned field)
{
    return record->texts >> field & 1 ? (sm_slice){record->starts[field], record->values[field]}
                                      : SM_SLICE("");
}

static inline sm_status sm_perfetto_string(sm_perfetto_context *context, const sm_perfetto_record *record,
                                           unsigned field, sm_string_id *id)
{
    return sm_profile_string(context->sink->profile, sm_perfetto_bytes(record, field), id);
}

/* Steps through the values of a repeated message or string. */
static inline bool sm_perfetto_next(sm_proto *message, unsigned number, sm_slice *bytes)
{
    for (sm_proto_field field; sm_proto_next(message, &field);) {
        if (field.tag == SM_PROTO_BYTES(number)) {
            *bytes = sm_proto_bytes(&field);
            return true;
        }
    }
    return false;
}

/* Steps through a repeated number, packed or not. Set `message` and zero the rest; a fault ends up there. */
typedef struct sm_perfetto_numbers {
    sm_proto message, run;
} sm_perfetto_numbers;

__attribute__((always_inline)) static inline bool sm_perfetto_next_number(sm_perfetto_numbers *numbers,
                                                                          unsigned number, uint64_t *value)
{
    while (numbers->run.at == numbers->run.end) {
        sm_proto_field field;
        if (!sm_proto_next(&numbers->message, &field))
            return false;
        *value = field.value;
        if (field.tag == SM_PROTO_VARINT(number))
            return true;
        if (field.tag == SM_PROTO_BYTES(number))
            numbers->run = sm_proto_of(sm_proto_bytes(&field));
    }
    return sm_proto_varint(&numbers->run, value) ||
           sm_proto_stop(&numbers->message, numbers->run.at, numbers->run.fault);
}

#endif
