/* A small protobuf message whose fields are looked up by number, and not taken in the order they come. */
#ifndef SM_CODEC_PROTO_RECORD_H
#define SM_CODEC_PROTO_RECORD_H

#include "codec/proto/reader.h"

/* Absent fields are 0 or empty; of a repeated one the last counts. */
enum { SM_PROTO_RECORD_FIELDS = 20 };
typedef struct sm_proto_record {
    sm_proto all;     /* for stepping through a repeated field */
    uint32_t present; /* a bit for each field; the others are not set */
    uint64_t values[SM_PROTO_RECORD_FIELDS];
    const char *starts[SM_PROTO_RECORD_FIELDS]; /* NULL for a number */
} sm_proto_record;

/* Returns the cursor after the last field, which tells of any fault. */
static inline sm_proto sm_proto_parse(sm_slice bytes, sm_proto_record *record)
{
    uint32_t present = 0;
    sm_proto message = record->all = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        unsigned number = field.tag >> 3;
        if (number >= SM_PROTO_RECORD_FIELDS)
            continue;
        record->values[number] = field.value;
        record->starts[number] = field.tag & SM_PROTO_BYTES(0) ? field.start : NULL;
        present |= 1U << number;
    }
    record->present = present;
    return message;
}

static inline bool sm_proto_has(const sm_proto_record *record, unsigned field)
{
    return record->present >> field & 1;
}

static inline uint64_t sm_proto_get(const sm_proto_record *record, unsigned field)
{
    return sm_proto_has(record, field) && !record->starts[field] ? record->values[field] : 0;
}

static inline sm_slice sm_proto_get_bytes(const sm_proto_record *record, unsigned field)
{
    return sm_proto_has(record, field) && record->starts[field]
               ? (sm_slice){record->starts[field], record->values[field]}
               : SM_SLICE("");
}

/* Steps through the values of a repeated message or string. */
static inline bool sm_proto_next_bytes(sm_proto *message, unsigned number, sm_slice *bytes)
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
typedef struct sm_proto_repeated {
    sm_proto message, run;
} sm_proto_repeated;

__attribute__((always_inline)) static inline bool sm_proto_next_repeated(sm_proto_repeated *numbers,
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
