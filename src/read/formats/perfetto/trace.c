/* Perfetto traces: a protobuf message whose only field, 1, repeats once for each packet. Joined files are
 * therefore a valid trace. This file cuts the stream into packets, and hands them on.
 *
 * Packets belong to sequences, one for each writer. A sequence defines strings, mappings, frames and
 * callstacks under ids of its own and may forget them at any time; equal ones become one row of the profile.
 * Most packets of a real trace have nothing to do with profiles. */
#include "read/formats/perfetto/reader.h"

enum { PROCESS_TREE = 2, CLOCK_SNAPSHOT = 6, THREAD_DESCRIPTOR = 44, TRACK_DESCRIPTOR = 60 };
enum { HEAP_DUMP = 37, STREAMING_SAMPLES = 54, STACK_SAMPLE = 135, MODULE_SYMBOLS = 61, DEOBFUSCATION = 64 };
enum { MAX_SEQUENCES = 1 << 18, BINARY_WITHIN_BYTES = 4096 };

static const struct {
    sm_perfetto_payload_reader *read;
    bool is_profile;
} payloads[SM_PERFETTO_PAYLOADS] = {[SM_PERFETTO_PERF_SAMPLE] = {sm_perfetto_read_perf_sample, true},
                                    [STACK_SAMPLE] = {sm_perfetto_read_stack_sample, true},
                                    [STREAMING_SAMPLES] = {sm_perfetto_read_streaming, true},
                                    [HEAP_DUMP] = {sm_perfetto_read_dump, true},
                                    [CLOCK_SNAPSHOT] = {sm_perfetto_read_snapshot},
                                    [PROCESS_TREE] = {sm_perfetto_read_process_tree},
                                    [TRACK_DESCRIPTOR] = {sm_perfetto_read_track},
                                    [THREAD_DESCRIPTOR] = {sm_perfetto_read_thread},
                                    [MODULE_SYMBOLS] = {sm_perfetto_read_symbols},
                                    [DEOBFUSCATION] = {sm_perfetto_read_deobfuscation}};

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
        if (outer.tag != SM_PERFETTO_PACKET_TAG || outer.value > SM_PERFETTO_MAX_PACKET_BYTES)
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

sm_status sm_perfetto_parse(sm_perfetto *r, sm_slice bytes, sm_proto_record *record)
{
    return sm_perfetto_check(r, sm_proto_parse(bytes, record));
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
    status = sm_perfetto_damage(r, "bad_packet", text.message);
    r->sink->place = start;
    return status;
}

static sm_status find_sequence(sm_perfetto *r, uint32_t id)
{
    uint32_t row = sm_id_map_get(&r->sequence_rows, id);
    if (SM_UNLIKELY(!row)) {
        if (r->sequences.count == MAX_SEQUENCES)
            return sm_sink_fail(r->sink, SM_ERR_LIMIT, "the trace has more than %d sequences", MAX_SEQUENCES);
        SM_TRY(SM_VEC_PUSH(&r->sequences, (sm_perfetto_sequence){.pid = SM_NULL, SM_NULL, SM_NULL}));
        row = (uint32_t)r->sequences.count;
        SM_TRY(sm_id_map_set(&r->sequence_rows, id, row));
    }
    r->sequence = &r->sequences.at[row - 1];
    return SM_OK;
}

/* The timebase stays: it belongs to the recording, and samples without a stack need no other state. */
static sm_status clear(sm_perfetto *r)
{
    SM_TRY(sm_perfetto_report_counted(r));
    SM_TRY(sm_perfetto_end_dumps(r));
    sm_perfetto_forget(r->sequence->interned);
    r->sequence->valid_before_era = r->era + 1;
    return sm_perfetto_read_defaults(r, SM_SLICE(""));
}

static sm_status update_state(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_packet *p)
{
    static const uint8_t kinds[] = {
        [5] = SM_PERFETTO_NAMES,      [6] = SM_PERFETTO_FRAMES,         [7] = SM_PERFETTO_CALLSTACKS,
        [16] = SM_PERFETTO_BUILD_IDS, [17] = SM_PERFETTO_MAPPING_PATHS, [18] = SM_PERFETTO_SOURCE_PATHS,
        [19] = SM_PERFETTO_MAPPINGS,  [48] = SM_PERFETTO_TASKS,         [49] = SM_PERFETTO_EXECUTIONS,
        [50] = SM_PERFETTO_COUNTERS};
    if (p->flags & SM_PERFETTO_CLEARED) {
        SM_TRY(clear(r));
    } else if (p->follows_loss) {
        s->valid_before_era = 0;
        /* Every sequence starts with this mark, and most have nothing to do with profiles. */
        if (s->has_profile)
            SM_TRY(sm_perfetto_damage(r, "lost_packets",
                                      "packets were lost before this one; try a larger trace buffer"));
    }
    sm_proto message = p->fields;
    for (sm_proto_field field; p->has_definitions && sm_proto_next(&message, &field);) {
        if (field.tag == SM_PROTO_BYTES(SM_PERFETTO_DEFAULTS))
            SM_TRY(sm_perfetto_read_defaults(r, sm_proto_bytes(&field)));
        else if (field.tag == SM_PROTO_BYTES(SM_PERFETTO_INTERNED_DATA) && r->era < s->valid_before_era)
            SM_TRY(sm_perfetto_define(r, &s->interned, sm_proto_bytes(&field), kinds, SM_COUNT(kinds)));
    }
    return SM_OK;
}

static sm_status read_single(sm_perfetto *r, const sm_perfetto_packet *p)
{
    sm_perfetto_sequence *s = r->sequence;
    unsigned field = p->payload_field < SM_PERFETTO_PAYLOADS ? p->payload_field : 0;
    bool is_profile = payloads[field].is_profile;
    sm_sink_add_budget(r->sink, p->whole.size);
    SM_TRY(update_state(r, s, p));
    r->has_profile |= is_profile;
    s->has_profile |= is_profile;
    if (p->flags & SM_PERFETTO_NEEDS_STATE && r->era >= s->valid_before_era)
        return is_profile
                   ? sm_perfetto_damage(r, "invalid_state",
                                        "this packet needs earlier ones that were lost; it was skipped")
                   : SM_OK;
    r->clock = p->clock ? p->clock : s->default_clock;
    r->time_ns = SM_NULL;
    if (p->has_timestamp && (is_profile || sm_perfetto_clock_is_private(r->clock)))
        sm_perfetto_set_time(r, p->timestamp);
    r->unread[field] += p->payload_field && !payloads[field].read;
    return payloads[field].read ? payloads[field].read(r, p->payload) : SM_OK;
}

static sm_status read_packet(sm_perfetto *r, const sm_perfetto_packet *p, const sm_perfetto_chunk *chunk)
{
    sm_perfetto_locate(r, p->whole.at);
    if (p->fields.fault)
        return sm_perfetto_recover(r, sm_perfetto_check(r, p->fields));
    SM_TRY(find_sequence(r, p->sequence_id));
    if (!p->is_series)
        return sm_perfetto_recover(r, read_single(r, p));
    r->has_profile = r->sequence->has_profile = true;
    r->clock = p->clock ? p->clock : r->sequence->default_clock;
    if (r->era < r->sequence->valid_before_era && !sm_perfetto_clock_is_private(r->clock))
        return sm_perfetto_read_series(r, p, chunk);
    sm_perfetto_chunk members = {.rest = p->whole};
    while ((p = sm_perfetto_next_packet(&members))) {
        sm_perfetto_locate(r, p->whole.at);
        SM_TRY(sm_perfetto_recover(r, read_single(r, p)));
    }
    return SM_OK;
}

sm_status sm_perfetto_read_unpacked(sm_perfetto *r, sm_perfetto_chunk *chunk)
{
    for (const sm_perfetto_packet *p; (p = sm_perfetto_next_packet(chunk));) {
        if (p->payload_field == SM_PERFETTO_ZLIB || p->payload_field == SM_PERFETTO_ZSTD)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a compressed packet holds another");
        SM_TRY(read_packet(r, p, chunk));
    }
    return SM_OK;
}

/* `rest` follows the last whole packet in hand, so it has to be the start of one. */
static sm_status open_seam(sm_perfetto *r, sm_slice rest)
{
    sm_proto trace = sm_proto_of(rest);
    sm_proto_field field;
    sm_proto_next(&trace, &field);
    sm_perfetto_locate(r, rest.at);
    if (*rest.at != SM_PERFETTO_PACKET_TAG)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "a packet should start here, with the byte 0a, not %02x; `head -c` can keep "
                            "the trace up to this offset",
                            (unsigned char)*rest.at);
    if (trace.fault == SM_PROTO_OVERLONG || field.value > SM_PERFETTO_MAX_PACKET_BYTES)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the packet's length is over %d MiB",
                            SM_PERFETTO_MAX_PACKET_BYTES >> 20);
    r->seam_offset = r->sink->place;
    /* While the length itself is cut, its value so far says nothing. */
    r->seam_missing_bytes = field.start > rest.at + 1 ? field.value - (size_t)(trace.end - field.start) : 1;
    return SM_OK;
}

/* Reads the whole packets of a chunk whose rest is at `offset` in the input. */
static sm_status read_window(sm_perfetto *r, sm_perfetto_chunk *chunk, uint64_t offset)
{
    r->window = chunk->rest;
    r->window_offset = offset;
    for (const sm_perfetto_packet *p; (p = sm_perfetto_next_packet(chunk));) {
        if (p->payload_field == SM_PERFETTO_ZLIB || p->payload_field == SM_PERFETTO_ZSTD) {
            SM_TRY(sm_perfetto_queue_packed(r, p));
        } else {
            SM_TRY(r->queue ? sm_perfetto_read_queue(r) : SM_OK);
            SM_TRY(read_packet(r, p, chunk));
        }
    }
    return chunk->rest.size ? open_seam(r, chunk->rest) : SM_OK;
}

static sm_status join(void *reader, sm_sink *sink, void *lexer)
{
    sm_perfetto *r = reader;
    sm_perfetto_chunk *chunk = lexer;
    r->sink = sink;
    uint64_t end_offset = sink->place + chunk->rest.size;
    while (r->seam.count && chunk->rest.size) {
        sm_slice piece = sm_slice_head(chunk->rest, r->seam_missing_bytes);
        chunk->rest = sm_slice_from(chunk->rest, piece.size);
        sm_buffer_add(&r->seam, piece);
        SM_TRY(r->seam.status);
        sm_perfetto_chunk held = {.rest = sm_buffer_slice(&r->seam)};
        SM_TRY(read_window(r, &held, r->seam_offset));
        r->seam.count = held.rest.size;
    }
    SM_TRY(read_window(r, chunk, end_offset - chunk->rest.size));
    sm_buffer_add(&r->seam, chunk->rest);
    return r->seam.status;
}

static sm_status note_unread(sm_perfetto *r)
{
    static const char *const names[SM_PERFETTO_PAYLOADS] = {
        [1] = "ftrace bundles",      [5] = "Chrome event bundles", [7] = "system counters",
        [9] = "process counters",    [11] = "track events",        [39] = "log packets",
        [56] = "Java heap graphs",   [68] = "smaps dumps",         [73] = "memory snapshots",
        [74] = "single allocations", [75] = "single frees",        [95] = "ETW bundles"};
    /* These describe the trace or the machine, and hold no measurements. */
    static const uint8_t routine[] = {4,   33,  34,  35,  36,  43,  45,  46,  47, 48,  51,
                                      67,  69,  70,  72,  78,  82,  86,  89,  90, 107, 109,
                                      113, 123, 124, 126, 127, 128, 130, 131, 134};
    SM_TRY(sm_sink_pass_over(r->sink, SM_SLICE("samples of processes out of scope"), r->out_of_scope));
    SM_TRY(sm_sink_pass_over(r->sink, SM_SLICE("the follower counters of samples"), r->with_followers));
    for (int field = 0; field < SM_PERFETTO_PAYLOADS; field++) {
        if (r->unread[field] && !memchr(routine, field, sizeof routine))
            SM_TRY(sm_sink_pass_over(r->sink, sm_slice_of(names[field] ? names[field] : "other packets"),
                                     r->unread[field]));
    }
    return SM_OK;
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
    for (r->sequence = r->sequences.at; r->sequence < r->sequences.at + r->sequences.count; r->sequence++)
        SM_TRY(clear(r));
    SM_TRY(note_unread(r));
    SM_TRY(sm_perfetto_finish_samples(r));
    SM_TRY(sm_perfetto_add_names(r));
    return sm_perfetto_set_span(r);
}

static void free_store(sm_perfetto_store *store)
{
    if (!store)
        return;
    for (size_t kind = 0; kind < SM_PERFETTO_KINDS; kind++)
        sm_id_map_fini(&store->ids[kind]);
    sm_buffer_fini(&store->bytes);
    SM_VEC_FINI(&store->entries);
    free(store);
}

static void reader_fini(void *reader)
{
    sm_perfetto *r = reader;
    for (size_t i = 0; i < r->sequences.count; i++) {
        sm_perfetto_sequence *s = &r->sequences.at[i];
        sm_perfetto_clocks_fini(&s->clocks);
        free_store(s->interned);
        free_store(s->defined_in_dump);
        SM_VEC_FINI(&s->waiting);
        SM_DICT_FINI(&s->sites);
        SM_VEC_FINI(&s->totals);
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
    SM_DICT_FINI(&r->places);
    SM_VEC_FINI(&r->symbols_of_place);
    SM_VEC_FINI(&r->symbols);
    sm_pool_fini(&r->words);
    sm_id_map_fini(&r->clear_of_word);
    sm_id_map_fini(&r->named_labels);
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
    .predecode = sm_perfetto_decode_ahead,
    .join = join,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_fini = sm_perfetto_chunk_fini,
};
