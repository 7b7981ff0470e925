/* Decoding a packet's envelope, and gathering samples into series (benchmark: top-perfetto).
 *
 * A profiler writes millions of samples in a few shapes: the same fields with numbers of the same lengths. A
 * shape is learnt from one packet that was decoded in full, and tells where the numbers of the others are. */
#include "read/formats/perfetto/packet.h"

enum { TIMESTAMP = 8, SEQUENCE_ID = 10, SEQUENCE_FLAGS = 13, STATE_CLEARED = 41, PREVIOUS_DROPPED };
/* Packets past the first limit are left to the reader. A short series seldom spans a clock snapshot. */
enum { MAX_PACKETS = 1 << 15, MAX_SERIES = 512, SHAPE_BYTES = 128, SHAPE_BITS = 8 };

typedef struct sm_perfetto_shape {
    char bytes[SHAPE_BYTES], fixed[SHAPE_BYTES]; /* a packet, and its bits that all of this shape share */
    uint8_t starts[SM_PERF_CALLSTACK + 1], sizes[SM_PERF_CALLSTACK + 1]; /* by field; 0 is the timestamp */
    bool is_in_scope;
    sm_perfetto_packet packet;
} shape;

sm_proto sm_perfetto_decode_packet(sm_slice whole, sm_slice fields, sm_perfetto_packet *p)
{
    *p = (sm_perfetto_packet){.whole = whole, .fields = fields};
    sm_proto message = sm_proto_of(fields);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        if (field.tag == SM_PROTO_BYTES(SM_PERFETTO_DEFAULTS) ||
            field.tag == SM_PROTO_BYTES(SM_PERFETTO_INTERNED_DATA)) {
            p->has_definitions = true;
        } else if (field.tag & 7) {
            /* A packet has one payload, but extensions, from 1000 on, can stand beside it. */
            if (field.tag & 1 || (p->payload_field && field.tag > SM_PROTO_BYTES(999)))
                continue;
            p->payload = sm_proto_bytes(&field);
            p->payload_field = field.tag >> 3;
        } else if (field.tag == SM_PROTO_VARINT(TIMESTAMP)) {
            p->timestamp = field.value;
            p->has_timestamp = true;
        } else if (field.tag == SM_PROTO_VARINT(SEQUENCE_ID)) {
            p->sequence_id = (uint32_t)field.value;
        } else if (field.tag == SM_PROTO_VARINT(SEQUENCE_FLAGS)) {
            p->flags |= (uint32_t)field.value;
        } else if (field.tag == SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID)) {
            p->clock = (uint32_t)field.value;
        } else if (field.tag == SM_PROTO_VARINT(STATE_CLEARED)) {
            p->flags |= field.value ? SM_PERFETTO_CLEARED : 0;
        } else if (field.tag == SM_PROTO_VARINT(PREVIOUS_DROPPED)) {
            p->follows_loss = field.value;
        }
    }
    return message;
}

static inline uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Lets the numbers of the fields from `first` to `last` vary but for their lengths, and notes where they are.
 */
static void loosen(shape *s, sm_slice bytes, unsigned first, unsigned last)
{
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        unsigned number = field.tag >> 3, slot = number % TIMESTAMP;
        if (field.tag & 7 || number < first || number > last)
            continue;
        uint8_t start = (uint8_t)(field.start - s->packet.whole.at),
                size = (uint8_t)(message.at - field.start);
        memset(s->fixed + start, 0x80, size < 10 ? size : 0); /* not every tenth byte is sound */
        if (slot <= SM_PERF_CALLSTACK) {
            s->starts[slot] = start;
            s->sizes[slot] = size;
        }
    }
}

/* False if the packet cannot be in a series. */
static bool learn(shape *slot, const sm_perfetto_packet *p)
{
    sm_perfetto_record sample;
    if (p->payload_field != SM_PERFETTO_PERF_SAMPLE || p->whole.size > SHAPE_BYTES || p->whole.at[1] & 0x80 ||
        p->has_definitions || p->follows_loss || p->flags & SM_PERFETTO_CLEARED ||
        sm_perfetto_split(p->payload, &sample).fault)
        return false;
    shape s = {.is_in_scope = !(sample.present >> SM_PERF_UNWIND_ERROR), .packet = *p};
    s.packet.has_followers = sm_perfetto_has(&sample, SM_PERF_FOLLOWERS);
    memcpy(s.bytes, p->whole.at, p->whole.size);
    memset(s.fixed, 0xff, p->whole.size);
    loosen(&s, p->fields, TIMESTAMP, TIMESTAMP);
    loosen(&s, p->payload, SM_PERF_CPU, SM_PERF_FOLLOWERS);
    bool fits = s.is_in_scope ? p->has_timestamp && s.sizes[0] < 10
                              : sample.present >> SM_PERF_UNWIND_ERROR ==
                                        1U << (SM_PERF_SKIP_REASON - SM_PERF_UNWIND_ERROR) &&
                                    sm_perfetto_number(&sample, SM_PERF_SKIP_REASON) == SM_PERF_NOT_IN_SCOPE;
    for (unsigned field = SM_PERF_CPU; s.is_in_scope && field <= SM_PERF_CALLSTACK; field++)
        fits &= sm_perfetto_id(&sample, field) != SM_NULL && s.sizes[field] <= 4;
    if (fits)
        *slot = s;
    return fits;
}

static inline shape *slot_of(shape *shapes, const char *at)
{
    uint64_t key = (unsigned char)at[1];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        key ^= (word_at(at + 8 * i) & SM_PERFETTO_HIGH_BITS) >> i;
    return &shapes[key * 0x9e3779b97f4a7c15U >> (64 - SHAPE_BITS)];
}

static inline bool has_shape(const shape *s, const char *at)
{
    uint64_t differs = !s->packet.whole.size;
    for (size_t i = 0; i < s->packet.whole.size; i += 16) {
        differs |= ((word_at(at + i) ^ word_at(s->bytes + i)) & word_at(s->fixed + i)) |
                   ((word_at(at + i + 8) ^ word_at(s->bytes + i + 8)) & word_at(s->fixed + i + 8));
    }
    return !differs;
}

static inline bool is_of_series(const sm_perfetto_packet *a, const sm_perfetto_packet *b)
{
    return a->sequence_id == b->sequence_id && a->clock == b->clock && a->flags == b->flags &&
           a->has_followers == b->has_followers;
}

/* Takes packets from `*cursor` on while their shapes are known. The first one's is `s`. */
static sm_status add_series(sm_perfetto_chunk *chunk, const shape *s, const char **cursor, const char *limit)
{
    sm_perfetto_packet series = s->packet;
    SM_TRY(SM_VEC_RESERVE(&chunk->samples, chunk->samples.count + MAX_SERIES));
    sm_perfetto_series_sample *samples = chunk->samples.at + chunk->samples.count;
    const char *start = *cursor, *at = start;
    uint64_t least = UINT64_MAX, greatest = 0;
    uint32_t count = 0;
    do {
        if (s->is_in_scope) {
            uint64_t timestamp = sm_perfetto_varint_at(at + s->starts[0]);
            least = timestamp < least ? timestamp : least;
            greatest = timestamp > greatest ? timestamp : greatest;
            samples[count].callstack_id = (uint32_t)sm_perfetto_varint_at(at + s->starts[SM_PERF_CALLSTACK]);
            samples[count].offset = (uint32_t)(at - start);
            memcpy(samples[count++].starts, s->starts, sizeof samples->starts);
        }
        series.out_of_scope += !s->is_in_scope;
        at += 2 + at[1];
    } while (at < limit && count < MAX_SERIES && has_shape(s = slot_of(chunk->shapes, at), at) &&
             is_of_series(&series, &s->packet));
    series.whole = sm_slice_between(start, *cursor = at);
    series.timestamp = least;
    series.last_timestamp = greatest;
    series.is_series = true;
    series.samples = (sm_row_range){(uint32_t)chunk->samples.count, (uint32_t)chunk->samples.count + count};
    chunk->samples.count += count;
    return SM_VEC_PUSH(&chunk->packets, series);
}

sm_status sm_perfetto_decode_chunk(void *state, sm_slice bytes)
{
    sm_perfetto_chunk *chunk = state;
    chunk->bytes = bytes;
    chunk->packets.count = chunk->samples.count = 0;
    if (bytes.size <= 2 * SHAPE_BYTES || bytes.size > UINT32_MAX)
        return SM_OK;
    if (!chunk->shapes && !(chunk->shapes = SM_NEW_ARRAY(shape, 1 << SHAPE_BITS)))
        return SM_ERR_MEMORY;
    /* Whole words are read, so the last packets are left to the reader. */
    const char *end = sm_slice_end(bytes), *limit = end - SHAPE_BYTES - sizeof(uint64_t);
    for (const char *at = bytes.at; at && at < limit && chunk->packets.count < MAX_PACKETS;) {
        shape *s = slot_of(chunk->shapes, at);
        sm_proto rest = {at, end, SM_PROTO_FINE};
        sm_proto_field field;
        if (has_shape(s, at)) {
            SM_TRY(add_series(chunk, s, &at, limit));
        } else if (*at == SM_PERFETTO_PACKET_TAG && sm_proto_next(&rest, &field) &&
                   (rest.at == end || *rest.at == SM_PERFETTO_PACKET_TAG)) {
            /* The guess is that a sound message, which another packet's tag follows, is a packet. */
            sm_perfetto_packet packet;
            sm_proto message =
                sm_perfetto_decode_packet(sm_slice_between(at, rest.at), sm_proto_bytes(&field), &packet);
            if (!message.fault && learn(s, &packet))
                continue;
            SM_TRY(message.fault ? SM_OK : SM_VEC_PUSH(&chunk->packets, packet));
            at = message.at;
        } else {
            at = memchr(at + 1, SM_PERFETTO_PACKET_TAG, (size_t)(end - at - 1));
        }
    }
    return SM_OK;
}

void sm_perfetto_chunk_fini(void *state)
{
    sm_perfetto_chunk *chunk = state;
    SM_VEC_FINI(&chunk->packets);
    SM_VEC_FINI(&chunk->samples);
    free(chunk->shapes);
}
