/* Perfetto traces: a protobuf message whose only field, 1, repeats once for each packet. Joined files are
 * therefore a valid trace. This file cuts the stream into packets.
 *
 * Packets belong to sequences, one for each writer. A sequence defines strings, mappings, frames and
 * callstacks under ids of its own and may forget them at any time; equal ones become one row of the profile.
 * Most packets of a real trace have nothing to do with profiles. */
#include "read/format.h"
#include "read/formats/perfetto/reader.h"

#define PACKET_TAG SM_PROTO_BYTES(SM_PERFETTO_PACKET)

enum { MAX_PACKET_BYTES = 256 * 1024 * 1024 /* Perfetto's own limit */, BINARY_WITHIN_BYTES = 4096 };

/* Text can start with a newline, which is also the tag of a packet. */
static bool is_binary(sm_slice head)
{
    head = sm_slice_head(head, BINARY_WITHIN_BYTES);
    for (size_t i = 0; i < head.size; i++) {
        if ((unsigned char)head.at[i] < '\t')
            return true;
    }
    return false;
}

/* pprof's field 1 is a message too, but one with nothing beyond the numbers 1 and 2. */
static bool detect(sm_slice head)
{
    sm_proto trace = sm_proto_of(head);
    for (bool is_whole = is_binary(head); is_whole;) {
        sm_proto_field outer, field;
        is_whole = sm_proto_next(&trace, &outer);
        if (outer.tag != PACKET_TAG || outer.value > MAX_PACKET_BYTES)
            return false;
        sm_proto packet = sm_proto_of(sm_slice_head(sm_slice_between(outer.start, trace.end), outer.value));
        bool is_ours = false;
        while (sm_proto_next(&packet, &field))
            is_ours |= field.tag > SM_PROTO_VARINT(2) || field.tag == SM_PROTO_BYTES(1);
        if (packet.fault)
            return !is_whole && packet.fault == SM_PROTO_PAST_END && field.tag && field.value < outer.value;
        if (is_ours)
            return true;
    }
    return false;
}

/* Reads the whole packets at the start of `*bytes`, and leaves the rest there. `*missing` is how many more
 * bytes the next packet needs at least. */
static sm_status read_packets(sm_perfetto_reader *reader, uint64_t offset, sm_slice *bytes, size_t *missing)
{
    sm_sink *sink = reader->context.sink;
    sm_proto trace = sm_proto_of(*bytes);
    for (;;) {
        const char *start = trace.at;
        sink->place = offset + (uint64_t)(start - bytes->at);
        if (SM_UNLIKELY(start < trace.end && *start != PACKET_TAG))
            return sm_sink_fail(sink, SM_ERR_FORMAT,
                                "a packet should start here, with the byte 0a, not %02x; `head -c` can keep "
                                "the trace up to this offset",
                                (unsigned char)*start);
        sm_proto_field field = {0};
        bool is_whole = sm_perfetto_field(&trace, &field);
        if (SM_UNLIKELY(trace.fault == SM_PROTO_OVERLONG || field.value > MAX_PACKET_BYTES))
            return sm_sink_fail(sink, SM_ERR_FORMAT, "the packet's length is over %d MiB",
                                MAX_PACKET_BYTES >> 20);
        if (!is_whole) {
            /* While the length itself is cut, its value so far says nothing. */
            bool has_length = field.start && field.start > start + 1;
            *missing = has_length ? field.value - (size_t)(trace.end - field.start) : 1;
            *bytes = sm_slice_between(start, trace.end);
            return SM_OK;
        }
        reader->context.packet = sm_slice_between(start, trace.at);
        SM_TRY(sm_perfetto_read_packet(reader, sm_proto_bytes(&field)));
    }
}

/* Takes from `*bytes` what the packet in the seam lacks, and reads it if that makes it whole. */
static sm_status close_seam(sm_perfetto_reader *reader, sm_slice *bytes)
{
    while (reader->seam.count && bytes->size) {
        sm_slice piece = sm_slice_head(*bytes, reader->seam_missing);
        *bytes = sm_slice_from(*bytes, piece.size);
        sm_buffer_add(&reader->seam, piece);
        SM_TRY(reader->seam.status);
        sm_slice held = sm_buffer_slice(&reader->seam);
        SM_TRY(read_packets(reader, reader->seam_offset, &held, &reader->seam_missing));
        reader->seam.count = held.size;
    }
    return SM_OK;
}

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    sm_perfetto_reader *reader = state;
    uint64_t end = sink->place + bytes.size;
    SM_TRY(close_seam(reader, &bytes));
    if (!bytes.size)
        return SM_OK;
    SM_TRY(read_packets(reader, end - bytes.size, &bytes, &reader->seam_missing));
    reader->seam_offset = end - bytes.size;
    sm_buffer_add(&reader->seam, bytes);
    return reader->seam.status;
}

/* Reads `*bytes`, the rest of the predecoded chunk, through the last find that proves to be a packet. */
static sm_status read_finds(sm_perfetto_reader *reader, uint64_t offset,
                            const sm_perfetto_predecode *predecode, sm_slice *bytes)
{
    const char *chunk = predecode->bytes.at, *at = bytes->at;
    for (size_t i = 0; i < predecode->finds.count; i++) {
        const sm_perfetto_plain_sample *found = &predecode->finds.at[i];
        const char *start = chunk + found->offset;
        if (SM_UNLIKELY(at != start)) {
            if (at > start)
                continue;
            sm_slice gap = sm_slice_between(at, start);
            SM_TRY(read_packets(reader, offset + (uint64_t)(at - chunk), &gap, &reader->seam_missing));
            at = gap.at;
            if (at != start)
                continue;
        }
        reader->context.sink->place = offset + found->offset;
        reader->context.packet = (sm_slice){start, found->size};
        SM_TRY(sm_perfetto_take_packet(reader, found));
        at += found->size;
    }
    *bytes = sm_slice_between(at, sm_slice_end(*bytes));
    return SM_OK;
}

static sm_status predecode_chunk(void *predecode, sm_slice bytes)
{
    return sm_perfetto_predecode_chunk(predecode, bytes);
}

static void predecode_fini(void *state)
{
    sm_perfetto_predecode *predecode = state;
    SM_VEC_FINI(&predecode->finds);
}

static sm_status join(void *state, sm_sink *sink, void *lexer)
{
    sm_perfetto_reader *reader = state;
    const sm_perfetto_predecode *predecode = lexer;
    sm_slice bytes = predecode->bytes;
    uint64_t offset = sink->place;
    SM_TRY(close_seam(reader, &bytes));
    SM_TRY(read_finds(reader, offset, predecode, &bytes));
    sink->place = offset + (uint64_t)(bytes.at - predecode->bytes.at);
    return feed(reader, sink, bytes);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    sm_perfetto_reader *reader = state;
    reader->context.sink = sink;
    reader->era = 1;
    return SM_OK;
}

static sm_status finish(void *state, sm_sink *sink)
{
    sm_perfetto_reader *reader = state;
    reader->context.packet = SM_SLICE("");
    if (reader->seam.count) {
        sink->place = reader->seam_offset;
        SM_TRY(sm_sink_cut(sink));
    }
    if (!reader->has_profile)
        return sm_sink_fail(sink, SM_ERR_NOT_FOUND,
                            "the trace %s no stack samples and no heap dumps; record it with the data source "
                            "linux.perf or android.heapprofd",
                            sink->profile->damage.count ? "is cut short or damaged, and what is left has"
                                                        : "has");
    if (!sink->profile->metrics.count)
        SM_TRY(sm_perfetto_declare_samples(reader));
    for (size_t i = 0; i < reader->sequences.count; i++)
        SM_TRY(sm_perfetto_end_dumps(reader, &reader->sequences.at[i]));
    SM_TRY(sm_perfetto_name_frames(sink, &reader->names));
    SM_TRY(sm_perfetto_name_tasks(sink, &reader->tasks));
    return sm_perfetto_set_span(sink, &reader->clocks);
}

static void reader_fini(void *state)
{
    sm_perfetto_reader *reader = state;
    sm_buffer_fini(&reader->seam);
    sm_perfetto_unpacker_fini(&reader->unpacker);
    sm_perfetto_sequences_fini(reader);
    sm_perfetto_clock_set_fini(&reader->clocks.shared);
    SM_VEC_FINI(&reader->sampled.row_of_stack);
    sm_perfetto_tasks_fini(&reader->tasks);
    sm_perfetto_names_fini(&reader->names);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_perfetto = {
    .name = "perfetto",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = weigh_detect,
    .reader_size = sizeof(sm_perfetto_reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .feed = feed,
    .lexer_size = sizeof(sm_perfetto_predecode),
    .predecode = predecode_chunk,
    .join = join,
    .lexer_fini = predecode_fini,
};
