/* Finding and decoding the plain samples of a chunk. Anything unusual is left to the reader. */
#include "read/formats/perfetto/predecode.h"

#include "codec/proto/reader.h"
#include "read/formats/perfetto/schema.h"

#define PACKET_TAG SM_PROTO_BYTES(SM_PERFETTO_PACKET)

enum { MAX_PLAIN_BYTES = 2 + 127 /* its length is one byte */ };

/* Reads up to nine bytes without a check, which the padding of the chunk allows. The result is past `end` if
 * the number is, or if it is longer. */
__attribute__((always_inline)) static inline const char *read_number(const char *at, const char *end,
                                                                     uint64_t *value)
{
    uint64_t sum = 0;
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++) {
        uint64_t byte = (unsigned char)at[i];
        sum += byte << 7 * i;
        if (byte < 0x80) {
            *value = sum;
            return at + i + 1;
        }
        sum -= 0x80ULL << 7 * i;
    }
    *value = 0;
    return end + 1;
}

/* traced_perf writes these four fields first. Of the others, only numbers that tell of no loss may follow. */
__attribute__((always_inline)) static inline bool decode_sample(const char *at, const char *end,
                                                                sm_perfetto_plain_sample *sample)
{
    uint32_t *const wanted[] = {&sample->cpu, &sample->pid, &sample->tid, &sample->callstack_id};
    uint64_t value;
#pragma GCC unroll 4
    for (int number = SM_PERFETTO_PERF_CPU; number <= SM_PERFETTO_PERF_CALLSTACK; number++) {
        if (*at != SM_PROTO_VARINT(number))
            return false;
        at = read_number(at + 1, end, &value);
        if (value > UINT32_MAX)
            return false;
        *wanted[number - SM_PERFETTO_PERF_CPU] = (uint32_t)value;
    }
    while (at < end) {
        unsigned tag = (unsigned char)*at;
        if (tag & 7 || tag <= SM_PROTO_VARINT(SM_PERFETTO_PERF_CALLSTACK) ||
            tag >= SM_PROTO_VARINT(SM_PERFETTO_PERF_UNWIND_ERROR))
            return false;
        at = read_number(at + 1, end, &value);
    }
    return at == end;
}

static inline bool decode_packet(const char *at, const char *end, sm_perfetto_plain_sample *sample)
{
    bool has_time = false, has_sample = false;
    while (at < end) {
        uint64_t tag = (unsigned char)*at++, value;
        if (tag >= 0x80) {
            if (!*at || *at & 0x80)
                return false;
            tag += ((uint64_t)(unsigned char)*at++ << 7) - 0x80;
        }
        at = read_number(at, end, &value);
        if (tag == SM_PROTO_VARINT(SM_PERFETTO_TIMESTAMP)) {
            sample->timestamp = value;
            has_time = true;
        } else if (tag == SM_PROTO_BYTES(SM_PERFETTO_PERF_SAMPLE)) {
            if (at > end || value > (uint64_t)(end - at) || !decode_sample(at, at + value, sample))
                return false;
            at += value;
            has_sample = true;
        } else if (tag == SM_PROTO_VARINT(SM_PERFETTO_SEQUENCE_ID)) {
            sample->sequence_id = (uint32_t)value;
        } else if (tag == SM_PROTO_VARINT(SM_PERFETTO_SEQUENCE_FLAGS)) {
            sample->flags |= (uint8_t)value;
        } else if (tag == SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID)) {
            sample->clock = (uint32_t)value;
        } else if (tag & 7 || !tag || tag == SM_PROTO_VARINT(SM_PERFETTO_STATE_CLEARED) ||
                   tag == SM_PROTO_VARINT(SM_PERFETTO_PREVIOUS_DROPPED)) {
            return false;
        }
    }
    return at == end && has_time && has_sample && !(sample->flags & SM_PERFETTO_FLAG_CLEARED);
}

/* Where to look after what is no plain sample. What looks like a packet before another is skipped. */
static const char *next_guess(const char *at, const char *end)
{
    sm_proto rest = sm_proto_of(sm_slice_between(at, end));
    sm_proto_field field;
    if (sm_proto_next(&rest, &field) && field.tag == PACKET_TAG && *rest.at == PACKET_TAG)
        return rest.at;
    const char *found = memchr(at + 1, PACKET_TAG, (size_t)(end - at - 1));
    return found ? found : end;
}

sm_status sm_perfetto_predecode_chunk(sm_perfetto_predecode *predecode, sm_slice bytes)
{
    predecode->bytes = bytes;
    predecode->finds.count = 0;
    const char *end = sm_slice_end(sm_slice_head(bytes, UINT32_MAX));
    for (const char *at = bytes.at; at < end;) {
        SM_TRY(SM_VEC_RESERVE(&predecode->finds, predecode->finds.count + 1));
        size_t size = 2 + (size_t)(unsigned char)at[1];
        sm_perfetto_plain_sample *sample = &predecode->finds.at[predecode->finds.count];
        *sample = (sm_perfetto_plain_sample){.offset = (uint32_t)(at - bytes.at), .size = (uint8_t)size};
        if (*at == PACKET_TAG && size <= MAX_PLAIN_BYTES && size <= (size_t)(end - at) &&
            decode_packet(at + 2, at + size, sample)) {
            predecode->finds.count++;
            at += size;
        } else {
            at = next_guess(at, end);
        }
    }
    return SM_OK;
}
