/* Reading the protobuf wire format from memory. Nothing is allocated, and no length is trusted.
 *
 *     sm_proto message = sm_proto_of(bytes);
 *     for (sm_proto_field field; sm_proto_next(&message, &field);) {
 *         switch (field.tag) {
 *         case SM_PROTO_VARINT(1): id = field.value; break;
 *         case SM_PROTO_BYTES(2): name = sm_proto_bytes(&field); break;
 *         }
 *     }
 *     if (message.fault) ... message.at is the start of the field at fault */
#ifndef SM_CODEC_PROTO_READER_H
#define SM_CODEC_PROTO_READER_H

#include <stdint.h>

#include "base/error.h"
#include "base/slice.h"

#define SM_PROTO_VARINT(number) ((number) << 3)
#define SM_PROTO_FIXED64(number) ((number) << 3 | 1)
#define SM_PROTO_BYTES(number) ((number) << 3 | 2)
#define SM_PROTO_FIXED32(number) ((number) << 3 | 5)

typedef enum sm_proto_fault {
    SM_PROTO_FINE,
    SM_PROTO_PAST_END, /* at the top level of a stream, this only means that more bytes are needed */
    SM_PROTO_OVERLONG,
    SM_PROTO_BAD_TAG
} sm_proto_fault;

typedef struct sm_proto {
    const char *at, *end;
    sm_proto_fault fault;
} sm_proto;

typedef struct sm_proto_field {
    uint32_t tag;
    uint64_t value;    /* a number, or the length of the bytes */
    const char *start; /* of the value */
} sm_proto_field;

static inline sm_proto sm_proto_of(sm_slice bytes)
{
    return (sm_proto){bytes.at, sm_slice_end(bytes), SM_PROTO_FINE};
}

/* Only for a field whose tag is SM_PROTO_BYTES. */
static inline sm_slice sm_proto_bytes(const sm_proto_field *field)
{
    return (sm_slice){field->start, (size_t)field->value};
}

static inline const char *sm_proto_fault_text(sm_proto_fault fault)
{
    return fault == SM_PROTO_PAST_END   ? "a field runs past the end of its message"
           : fault == SM_PROTO_OVERLONG ? "a number is longer than 64 bits"
                                        : "a field has an impossible number or type";
}

static inline bool sm_proto_stop(sm_proto *proto, const char *at, sm_proto_fault fault)
{
    proto->at = at;
    proto->fault = fault;
    return false;
}

/* Fails with a fault, even at the end. */
__attribute__((always_inline)) static inline bool sm_proto_varint(sm_proto *proto, uint64_t *value)
{
    const char *at = proto->at;
    *value = 0;
    for (unsigned shift = 0; at < proto->end; shift += 7) {
        uint64_t byte = (unsigned char)*at++;
        if (SM_UNLIKELY(shift == 63 && byte > 1))
            return sm_proto_stop(proto, proto->at, SM_PROTO_OVERLONG);
        *value |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            proto->at = at;
            return true;
        }
    }
    return sm_proto_stop(proto, proto->at, SM_PROTO_PAST_END);
}

/* For sm_proto_next(). */
static inline bool sm_proto_next_in_full(sm_proto *proto, sm_proto_field *field)
{
    const char *start = proto->at;
    uint64_t tag;
    *field = (sm_proto_field){0};
    if (start == proto->end || !sm_proto_varint(proto, &tag))
        return false;
    unsigned type = tag & 7;
    if (SM_UNLIKELY(tag < 8 || tag > UINT32_MAX || (type > 2 && type != 5)))
        return sm_proto_stop(proto, start, SM_PROTO_BAD_TAG);
    field->tag = (uint32_t)tag;
    field->start = proto->at;
    if (!(type & 1) && !sm_proto_varint(proto, &field->value))
        return sm_proto_stop(proto, start, proto->fault);
    if (type == 0)
        return true;
    uint64_t size = type == 2 ? field->value : type == 1 ? 8 : 4;
    field->start = proto->at;
    if (SM_UNLIKELY(size > (uint64_t)(proto->end - proto->at)))
        return sm_proto_stop(proto, start, SM_PROTO_PAST_END);
    if (type != 2)
        memcpy(&field->value, proto->at, size); /* both supported processors are little-endian */
    proto->at += size;
    return true;
}

/* The cursor goes by value so that the caller's can stay in registers. */
__attribute__((noinline, unused)) static sm_proto sm_proto_next_rare(sm_proto proto, sm_proto_field *field)
{
    sm_proto_next_in_full(&proto, field);
    return proto;
}

/* A varint of up to 9 bytes, which cannot be too long. Returns its end, or NULL. */
__attribute__((always_inline)) static inline const char *
sm_proto_short_varint(const char *at, const char *end, uint64_t *value)
{
    uint64_t sum = 0;
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++) {
        if (SM_UNLIKELY(at + i == end))
            return NULL;
        uint64_t byte = (unsigned char)at[i];
        sum += (byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *value = sum;
            return at + i + 1;
        }
    }
    return NULL;
}

/* False at the end and at a fault. If the fault is a length past the end, `field` still tells that length.
 * Sound varints and lengths take a short cut (benchmark: top-perfetto). */
__attribute__((always_inline)) static inline bool sm_proto_next(sm_proto *proto, sm_proto_field *field)
{
    const char *at = proto->at, *end = proto->end;
    *field = (sm_proto_field){0};
    if (at == end)
        return false;
    uint32_t tag = (unsigned char)*at++;
    if (tag >= 0x80)
        tag = at < end && (unsigned char)*at < 0x80 ? tag - 0x80 + ((uint32_t)*at++ << 7) : 0;
    uint64_t value;
    const char *after = tag >= 8 && !(tag & 5) ? sm_proto_short_varint(at, end, &value) : NULL;
    if (SM_UNLIKELY(!after || (tag & 2 && value > (uint64_t)(end - after)))) {
        sm_proto_field rare;
        *proto = sm_proto_next_rare((sm_proto){proto->at, end, SM_PROTO_FINE}, &rare);
        *field = rare;
        return !proto->fault;
    }
    *field = (sm_proto_field){tag, value, tag & 2 ? after : at};
    proto->at = tag & 2 ? after + value : after;
    return true;
}

/* The numbers of a repeated field, packed or not, which `message` has just given. Read them with
 * sm_proto_next_number(). */
static inline sm_proto sm_proto_numbers(const sm_proto *message, const sm_proto_field *field)
{
    return (sm_proto){field->start, message->at, SM_PROTO_FINE};
}

static inline bool sm_proto_next_number(sm_proto *numbers, uint64_t *value)
{
    return numbers->at < numbers->end && sm_proto_varint(numbers, value);
}

#endif
