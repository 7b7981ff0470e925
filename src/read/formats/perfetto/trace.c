/* Perfetto traces: a protobuf message whose only field, 1, repeats once for each packet. Joined files are
 * therefore a valid trace. This file cuts the stream into packets.
 *
 * Packets belong to sequences, one for each writer. A sequence defines strings, mappings, frames and
 * callstacks under ids of its own and may forget them at any time; equal ones become one row of the profile.
 * Most packets of a real trace have nothing to do with profiles. */
#include "read/formats/perfetto/reader.h"

enum { MAX_PACKET_BYTES = 256 * 1024 * 1024 /* Perfetto's own limit */, BINARY_WITHIN_BYTES = 4096 };

/* Text can start with a newline, which is also the tag of a packet. */
static bool is_binary(sm_slice head)
{
    for (size_t i = 0; i < head.size && i < BINARY_WITHIN_BYTES; i++) {
        if ((unsigned char)head.at[i] < '\t')
            return true;
    }
    return false;
}

/* pprof's field 1 is a message too, but one with nothing beyond the numbers 1 and 2. */
static sm_evidence detect(sm_slice head)
{
    sm_proto trace = sm_proto_of(head);
    for (bool is_whole = sm_slice_starts(head, "\n") && is_binary(head); is_whole;) {
        sm_proto_field outer, field;
        is_whole = sm_proto_next(&trace, &outer);
        if (outer.tag != SM_PERFETTO_PACKET_TAG || outer.value > MAX_PACKET_BYTES)
            return SM_NO;
        sm_proto packet = sm_proto_of(sm_slice_head(sm_slice_between(outer.start, trace.end), outer.value));
        bool is_ours = false;
        while (sm_proto_next(&packet, &field))
            is_ours |= field.tag > SM_PROTO_VARINT(2) || field.tag == SM_PROTO_BYTES(1);
        if (packet.fault)
            return !is_whole && packet.fault == SM_PROTO_PAST_END && field.tag && field.value < outer.value
                       ? SM_MAYBE
                       : SM_NO;
        if (is_ours)
            return is_whole ? SM_YES : SM_MAYBE;
    }
    return SM_NO;
}

sm_status sm_perfetto_parse(sm_perfetto *r, sm_slice bytes, sm_perfetto_record *record)
{
    return sm_perfetto_check(r, sm_perfetto_split(bytes, record));
}

sm_status sm_perfetto_recover(sm_perfetto *r, sm_status status)
{
    if (!r->broken.fault)
        return status;
    sm_error text;
    sm_error_set(&text, "%s; the rest of the packet was skipped", sm_proto_fault_text(r->broken.fault));
    r->broken.fault = SM_PROTO_FINE;
    uint64_t start = r->sink->place;
    sm_perfetto_locate(r, r->broken.at);
    status = sm_sink_damage(r->sink, &(sm_damage_kind){"bad_packet", text.message, false});
    r->sink->place = start;
    return status;
}

/* `field` is what could be read of a packet that is not whole. */
static sm_status stop_at(sm_perfetto *r, sm_slice rest, sm_proto_fault fault, sm_proto_field field)
{
    sm_perfetto_locate(r, rest.at);
    if (*rest.at != SM_PERFETTO_PACKET_TAG)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "a packet should start here, with the byte 0a, not %02x; `head -c` can keep "
                            "the trace up to this offset",
                            (unsigned char)*rest.at);
    if (fault == SM_PROTO_OVERLONG || field.value > MAX_PACKET_BYTES)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the packet's length is over %d MiB",
                            MAX_PACKET_BYTES >> 20);
    /* While the length itself is cut, its value so far says nothing. */
    r->seam_missing =
        field.start > rest.at + 1 ? field.value - (size_t)(sm_slice_end(rest) - field.start) : 1;
    return SM_OK;
}

sm_status sm_perfetto_read_packets(sm_perfetto *r, sm_slice *bytes)
{
    for (sm_proto trace = sm_proto_of(*bytes); bytes->size; *bytes = sm_slice_between(trace.at, trace.end)) {
        sm_proto_field field = {0};
        if (*trace.at != SM_PERFETTO_PACKET_TAG || !sm_proto_next(&trace, &field) ||
            field.value > MAX_PACKET_BYTES)
            return r->is_unpacking ? SM_OK : stop_at(r, *bytes, trace.fault, field);
        sm_perfetto_packet packet;
        sm_proto fields =
            sm_perfetto_decode_packet(sm_slice_between(bytes->at, trace.at), sm_proto_bytes(&field), &packet);
        if (fields.fault) {
            SM_TRY(sm_perfetto_read_queue(r));
            SM_TRY(sm_perfetto_recover(r, sm_perfetto_check(r, fields)));
        } else {
            SM_TRY(sm_perfetto_read_packet(r, NULL, &packet));
        }
    }
    return SM_OK;
}

sm_status sm_perfetto_read_chunk(sm_perfetto *r, const sm_perfetto_chunk *chunk, sm_slice *bytes)
{
    const char *at = bytes->at;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        const sm_perfetto_packet *packet = &chunk->packets.at[i];
        if (at < packet->whole.at) {
            sm_slice gap = sm_slice_between(at, packet->whole.at);
            SM_TRY(sm_perfetto_read_packets(r, &gap));
            at = gap.at;
        }
        if (at == packet->whole.at) {
            SM_TRY(sm_perfetto_read_packet(r, chunk, packet));
            at += packet->whole.size;
        }
    }
    *bytes = sm_slice_between(at, sm_slice_end(*bytes));
    return sm_perfetto_read_packets(r, bytes);
}

/* Takes from `*bytes` what the packet in the seam lacks, and reads it if that makes it whole. */
static sm_status close_seam(sm_perfetto *r, sm_slice *bytes)
{
    while (r->seam.count && bytes->size) {
        sm_slice piece = sm_slice_head(*bytes, r->seam_missing);
        *bytes = sm_slice_from(*bytes, piece.size);
        sm_buffer_add(&r->seam, piece);
        SM_TRY(r->seam.status);
        sm_slice held = r->window = sm_buffer_slice(&r->seam);
        r->window_offset = r->seam_offset;
        SM_TRY(sm_perfetto_read_packets(r, &held));
        r->seam.count = held.size;
    }
    return SM_OK;
}

static sm_status join(void *reader, sm_sink *sink, void *lexer)
{
    sm_perfetto *r = reader;
    const sm_perfetto_chunk *chunk = lexer;
    sm_slice bytes = chunk->bytes;
    uint64_t offset = sink->place;
    r->sink = sink;
    SM_TRY(close_seam(r, &bytes));
    if (!bytes.size)
        return SM_OK;
    r->window = chunk->bytes;
    r->window_offset = offset;
    SM_TRY(sm_perfetto_read_chunk(r, chunk, &bytes));
    r->seam_offset = offset + chunk->bytes.size - bytes.size;
    sm_buffer_add(&r->seam, bytes);
    return r->seam.status;
}

static sm_status finish(void *reader, sm_sink *sink)
{
    sm_perfetto *r = reader;
    r->sink = sink;
    r->window.size = 0;
    SM_TRY(sm_perfetto_read_queue(r));
    if (r->seam.count) {
        sink->place = r->seam_offset;
        SM_TRY(sm_sink_cut(sink));
    }
    if (!r->has_profile)
        return sm_sink_fail(sink, SM_ERR_NOT_FOUND,
                            "the trace %s no stack samples and no heap dumps; record it with the data source "
                            "linux.perf or android.heapprofd",
                            sink->profile->damage.count ? "is cut short or damaged, and what is left has"
                                                        : "has");
    SM_TRY(sm_perfetto_end_sequences(r));
    SM_TRY(sm_perfetto_finish_samples(r));
    SM_TRY(sm_perfetto_name_frames(r));
    SM_TRY(sm_perfetto_name_tasks(r));
    return sm_perfetto_set_span(r);
}

static void reader_fini(void *reader)
{
    sm_perfetto *r = reader;
    for (size_t i = 0; i < r->sequences.count; i++) {
        sm_perfetto_clocks_fini(&r->sequences.at[i].clocks);
        sm_perfetto_dumps_free(r->sequences.at[i].dumps);
        sm_perfetto_store_free(r->sequences.at[i].interned);
    }
    SM_VEC_FINI(&r->sequences);
    sm_id_map_fini(&r->sequence_rows);
    sm_buffer_fini(&r->seam);
    sm_perfetto_queue_free(r->queue);
    sm_perfetto_clocks_fini(&r->clocks);
    SM_VEC_FINI(&r->frames);
    sm_pool_fini(&r->known_frames);
    sm_id_map_fini(&r->known_stacks);
    sm_id_map_fini(&r->process_names);
    sm_id_map_fini(&r->thread_names);
    SM_DICT_FINI(&r->origins);
    SM_VEC_FINI(&r->labels_of_origin);
    SM_DICT_FINI(&r->counters);
    SM_VEC_FINI(&r->type_of_counter);
    SM_DICT_FINI(&r->names.places);
    SM_VEC_FINI(&r->names.symbols_of_place);
    SM_VEC_FINI(&r->names.symbols);
    sm_pool_fini(&r->names.words);
    sm_id_map_fini(&r->names.clear_of_word);
    sm_buffer_fini(&r->descriptor);
    sm_buffer_fini(&r->text);
}

const sm_format sm_format_perfetto = {
    .name = "perfetto",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(sm_perfetto),
    .lexer_size = sizeof(sm_perfetto_chunk),
    .predecode = sm_perfetto_decode_chunk,
    .join = join,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_fini = sm_perfetto_chunk_fini,
};
