/* Decoding a packet's envelope, and gathering samples into series (benchmark: top-perfetto).
 *
 * A profiler writes millions of samples in a few shapes: the same fields with numbers of the same lengths. A
 * shape is learnt from one packet that was decoded in full, and tells where the numbers of the others are.
 *
 * A chunk starts anywhere, so where its packets start is a guess. The reader takes one only when it arrives
 * at that very byte itself, and decodes all others as it goes: a wrong guess costs only time. */
#include "read/formats/perfetto/packet.h"

#include "base/scan.h"

enum { TIMESTAMP = 8, SEQUENCE_ID = 10, SEQUENCE_FLAGS = 13, STATE_CLEARED = 41, PREVIOUS_DROPPED };
/* Packets past the first limit are left to the reader. A short series seldom spans a clock snapshot. */
enum { MAX_PACKETS = 1 << 15, MAX_SERIES = 512, SHAPE_BYTES = 128, SHAPE_BITS = 8 };

typedef struct sm_perfetto_shape {
    char bytes[SHAPE_BYTES], fixed[SHAPE_BYTES]; /* a packet, and its bits that all of this shape share */
    uint8_t starts[SM_PERF_FOLLOWERS + 1];       /* by field, after the timestamp; 0 for no such number */
    sm_perfetto_packet packet;
} shape;

/* False if no whole packet starts at `at`. Otherwise only `whole` and `fields` are filled in. */
__attribute__((always_inline)) static inline bool delimit(const char *at, const char *end,
                                                          sm_perfetto_packet *p)
{
    sm_proto trace = {at, end, SM_PROTO_FINE};
    sm_proto_field field;
    if (at == end || *at != SM_PERFETTO_PACKET_TAG || !sm_proto_next(&trace, &field))
        return false;
    *p = (sm_perfetto_packet){sm_slice_between(at, trace.at), .fields = sm_proto_of(sm_proto_bytes(&field))};
    return field.value <= SM_PERFETTO_MAX_PACKET_BYTES;
}

static void decode(sm_perfetto_packet *p)
{
    sm_proto message = p->fields;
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
    if (message.fault)
        *p = (sm_perfetto_packet){p->whole, .fields = message};
}

/* If the field is a number, lets it vary but for its length. Not every tenth byte would be sound. */
static void loosen(shape *s, unsigned slot, const sm_proto_field *field, const char *end)
{
    bool is_short_number = !(field->tag & 7) && end - field->start < 10;
    s->starts[slot] = is_short_number ? (uint8_t)(field->start - s->packet.whole.at) : 0;
    if (is_short_number)
        memset(s->fixed + s->starts[slot], 0x80, (size_t)(end - field->start));
}

/* False if the packet cannot be in a series. */
static bool learn(shape *slot, const sm_perfetto_packet *p)
{
    if (p->payload_field != SM_PERFETTO_PERF_SAMPLE || p->whole.size > SHAPE_BYTES || p->whole.at[1] & 0x80 ||
        p->has_definitions || p->follows_loss || p->flags & SM_PERFETTO_CLEARED)
        return false;
    shape s = {.packet = *p};
    memcpy(s.bytes, p->whole.at, p->whole.size);
    memset(s.fixed, 0xff, p->whole.size);
    sm_proto_field field;
    sm_proto envelope = p->fields, sample = sm_proto_of(p->payload);
    while (sm_proto_next(&envelope, &field)) {
        if (field.tag == SM_PROTO_VARINT(TIMESTAMP))
            loosen(&s, 0, &field, envelope.at);
    }
    while (sm_proto_next(&sample, &field)) {
        unsigned number = field.tag >> 3;
        s.packet.has_followers |= number == SM_PERF_FOLLOWERS;
        if (number <= SM_PERF_FOLLOWERS)
            loosen(&s, number, &field, sample.at);
        else if (field.tag == SM_PROTO_VARINT(SM_PERF_SKIP_REASON) && field.value == SM_PERF_NOT_IN_SCOPE)
            s.packet.out_of_scope = 1;
        else if (number >= SM_PERF_UNWIND_ERROR && number <= SM_PERF_PRODUCER_EVENT)
            return false;
    }
    if (sample.fault || (!s.packet.out_of_scope && memchr(s.starts, 0, SM_PERF_CALLSTACK + 1)))
        return false;
    *slot = s;
    return true;
}

static inline shape *slot_of(shape *shapes, const char *at)
{
    uint64_t key = (unsigned char)at[1];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        key ^= (sm_scan_word(at + 8 * i) & SM_PERFETTO_HIGH_BITS) >> i;
    return &shapes[key * 0x9e3779b97f4a7c15U >> (64 - SHAPE_BITS)];
}

static inline bool has_shape(const shape *s, const char *at)
{
    uint64_t differs = !s->packet.whole.size;
    for (size_t i = 0; i < s->packet.whole.size; i += 16) {
        differs |=
            ((sm_scan_word(at + i) ^ sm_scan_word(s->bytes + i)) & sm_scan_word(s->fixed + i)) |
            ((sm_scan_word(at + i + 8) ^ sm_scan_word(s->bytes + i + 8)) & sm_scan_word(s->fixed + i + 8));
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
    series.out_of_scope = 0;
    do {
        if (s->packet.out_of_scope) {
            series.out_of_scope++;
        } else {
            uint64_t timestamp = sm_perfetto_varint_at(at + s->starts[0]);
            least = timestamp < least ? timestamp : least;
            greatest = timestamp > greatest ? timestamp : greatest;
            samples[count].callstack_id = sm_perfetto_varint_at(at + s->starts[SM_PERF_CALLSTACK]);
            samples[count].offset = (uint32_t)(at - start);
            memcpy(samples[count++].starts, s->starts, sizeof samples->starts);
        }
        at += 2 + at[1];
    } while (at < limit && count < MAX_SERIES && has_shape(s = slot_of(chunk->shapes, at), at) &&
             is_of_series(&series, &s->packet));
    series.whole = sm_slice_between(start, *cursor = at);
    series.timestamp = least;
    series.last_timestamp = greatest;
    series.is_series = true;
    series.first_sample = (uint32_t)chunk->samples.count;
    chunk->samples.count += series.sample_count = count;
    return SM_VEC_PUSH(&chunk->packets, series);
}

sm_status sm_perfetto_decode_ahead(void *state, sm_slice bytes)
{
    sm_perfetto_chunk *chunk = state;
    chunk->rest = bytes;
    chunk->next = chunk->packets.count = chunk->samples.count = 0;
    if (bytes.size <= 2 * SHAPE_BYTES || bytes.size > UINT32_MAX)
        return SM_OK;
    if (!chunk->shapes && !(chunk->shapes = SM_NEW_ARRAY(shape, 1 << SHAPE_BITS)))
        return SM_ERR_MEMORY;
    /* Whole words are read, so the last packets are left to the reader. */
    const char *end = sm_slice_end(bytes), *limit = end - SHAPE_BYTES - sizeof(uint64_t);
    for (const char *at = bytes.at; at && at < limit && chunk->packets.count < MAX_PACKETS;) {
        shape *s = slot_of(chunk->shapes, at);
        sm_perfetto_packet p;
        if (has_shape(s, at)) {
            SM_TRY(add_series(chunk, s, &at, limit));
        } else if (delimit(at, end - 1, &p) && *p.fields.end == SM_PERFETTO_PACKET_TAG) {
            /* The guess is that a sound message, which another packet's tag follows, is a packet. */
            decode(&p);
            if (learn(s, &p))
                continue;
            SM_TRY(p.fields.fault ? SM_OK : SM_VEC_PUSH(&chunk->packets, p));
            at = p.fields.fault ? p.fields.at : p.fields.end;
        } else {
            at = memchr(at + 1, SM_PERFETTO_PACKET_TAG, (size_t)(end - at - 1));
        }
    }
    return SM_OK;
}

const sm_perfetto_packet *sm_perfetto_next_packet(sm_perfetto_chunk *chunk)
{
    const char *at = chunk->rest.at;
    sm_perfetto_packet *p = &chunk->late;
    while (chunk->next < chunk->packets.count && chunk->packets.at[chunk->next].whole.at <= at)
        p = &chunk->packets.at[chunk->next++];
    if (p == &chunk->late || p->whole.at != at) {
        if (!delimit(at, sm_slice_end(chunk->rest), p = &chunk->late))
            return NULL;
        decode(p);
    }
    chunk->rest = sm_slice_from(chunk->rest, p->whole.size);
    return p;
}

void sm_perfetto_chunk_fini(void *state)
{
    sm_perfetto_chunk *chunk = state;
    SM_VEC_FINI(&chunk->packets);
    SM_VEC_FINI(&chunk->samples);
    free(chunk->shapes);
}
