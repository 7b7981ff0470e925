/* One TracePacket: what it does to the state of its sequence, and who gets its payload. */
#include "read/formats/perfetto/reader.h"

enum {
    PROCESS_TREE = 2,
    CLOCK_SNAPSHOT = 6,
    INTERNED_DATA = 12,
    HEAP_DUMP = 37,
    THREAD_DESCRIPTOR = 44,
    ZLIB_PACKETS = 50,
    STREAMING_SAMPLES = 54,
    DEFAULTS = 59,
    TRACK_DESCRIPTOR = 60,
    MODULE_SYMBOLS = 61,
    DEOBFUSCATION = 64,
    ZSTD_PACKETS = 133,
    STACK_SAMPLE = 135
};
enum { MAX_SEQUENCES = 1 << 18, MAX_COMPRESSION_RATIO = 1024 };
enum { DEFAULTS_STACK_SAMPLE = 100, STACK_SAMPLE_DEFAULT_COUNTER = 2 };

/* Small enough to be cleared with a few stores. */
typedef struct packet {
    sm_slice bytes, payload;
    uint64_t timestamp;
    uint32_t sequence_id, clock, flags;
    uint8_t payload_field; /* 0 if it is nothing that we read */
    bool has_timestamp, follows_loss, has_definitions;
} packet;

static sm_status parse(sm_perfetto_context *context, sm_slice bytes, packet *p)
{
    *p = (packet){.bytes = bytes};
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        switch (field.tag) {
        case SM_PROTO_VARINT(SM_PERFETTO_TIMESTAMP):
            p->timestamp = field.value;
            p->has_timestamp = true;
            break;
        case SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID):
            p->clock = (uint32_t)field.value;
            break;
        case SM_PROTO_VARINT(SM_PERFETTO_SEQUENCE_ID):
            p->sequence_id = (uint32_t)field.value;
            break;
        case SM_PROTO_VARINT(SM_PERFETTO_SEQUENCE_FLAGS):
            p->flags |= (uint32_t)field.value;
            break;
        case SM_PROTO_VARINT(SM_PERFETTO_STATE_CLEARED):
            p->flags |= field.value ? SM_PERFETTO_FLAG_CLEARED : 0;
            break;
        case SM_PROTO_VARINT(SM_PERFETTO_PREVIOUS_DROPPED):
            p->follows_loss = field.value;
            break;
        case SM_PROTO_BYTES(DEFAULTS):
        case SM_PROTO_BYTES(INTERNED_DATA):
            p->has_definitions = true;
            break;
        case SM_PROTO_BYTES(PROCESS_TREE):
        case SM_PROTO_BYTES(CLOCK_SNAPSHOT):
        case SM_PROTO_BYTES(HEAP_DUMP):
        case SM_PROTO_BYTES(THREAD_DESCRIPTOR):
        case SM_PROTO_BYTES(ZLIB_PACKETS):
        case SM_PROTO_BYTES(STREAMING_SAMPLES):
        case SM_PROTO_BYTES(TRACK_DESCRIPTOR):
        case SM_PROTO_BYTES(MODULE_SYMBOLS):
        case SM_PROTO_BYTES(DEOBFUSCATION):
        case SM_PROTO_BYTES(SM_PERFETTO_PERF_SAMPLE):
        case SM_PROTO_BYTES(ZSTD_PACKETS):
        case SM_PROTO_BYTES(STACK_SAMPLE):
            p->payload = sm_proto_bytes(&field);
            p->payload_field = (uint8_t)(field.tag >> 3);
            break;
        default:
            break;
        }
    }
    return sm_perfetto_check(context, &message);
}

static bool is_compressed(const packet *p)
{
    return p->payload_field == ZLIB_PACKETS || p->payload_field == ZSTD_PACKETS;
}

static bool is_profile(const packet *p)
{
    unsigned field = p->payload_field;
    return field == SM_PERFETTO_PERF_SAMPLE || field == STACK_SAMPLE || field == STREAMING_SAMPLES ||
           field == HEAP_DUMP;
}

static inline sm_status find_sequence(sm_perfetto_reader *reader, uint64_t id,
                                      sm_perfetto_sequence **sequence)
{
    /* Packets come in runs of one sequence. */
    uint32_t row = reader->last_sequence;
    if (!reader->sequences.count || reader->sequence_ids.at[row] != id)
        SM_TRY(SM_DICT_INTERN(&reader->sequence_ids, &id, &row));
    reader->last_sequence = row;
    if (SM_UNLIKELY(row == reader->sequences.count)) {
        if (row == MAX_SEQUENCES)
            return sm_sink_fail(reader->context.sink, SM_ERR_LIMIT, "the trace has more than %d sequences",
                                MAX_SEQUENCES);
        sm_perfetto_sequence fresh = {.thread = {SM_NULL, SM_NULL, SM_NULL},
                                      .interned = &reader->empty_store};
        SM_TRY(SM_VEC_PUSH(&reader->sequences, fresh));
    }
    *sequence = &reader->sequences.at[row];
    return SM_OK;
}

static sm_status clear(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence)
{
    SM_TRY(sm_perfetto_end_dumps(reader, sequence));
    sm_perfetto_store_clear(sequence->interned);
    sequence->valid_in_era = reader->era;
    sequence->default_clock = 0;
    sequence->default_counter = (sm_perfetto_counter){0};
    return SM_OK;
}

static sm_status read_defaults(sm_perfetto_context *context, sm_perfetto_sequence *sequence,
                               sm_slice defaults)
{
    sequence->default_clock = 0;
    sm_slice for_samples = SM_SLICE("");
    sm_proto message = sm_proto_of(defaults);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        if (field.tag == SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID))
            sequence->default_clock = field.value;
        else if (field.tag == SM_PROTO_BYTES(DEFAULTS_STACK_SAMPLE))
            for_samples = sm_proto_bytes(&field);
    }
    SM_TRY(sm_perfetto_check(context, &message));
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, for_samples, &record));
    return sm_perfetto_read_counter(context, sm_perfetto_bytes(&record, STACK_SAMPLE_DEFAULT_COUNTER),
                                    &sequence->default_counter);
}

static sm_status read_interned_data(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice data)
{
    if (sequence->interned == &reader->empty_store) {
        sm_perfetto_store *store = calloc(1, sizeof *store);
        if (!store)
            return SM_ERR_MEMORY;
        sequence->interned = store;
    }
    return sm_perfetto_define_all(&reader->context, sequence->interned, data);
}

static sm_status read_definitions(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice bytes)
{
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        if (field.tag == SM_PROTO_BYTES(DEFAULTS))
            SM_TRY(read_defaults(&reader->context, sequence, sm_proto_bytes(&field)));
        else if (field.tag == SM_PROTO_BYTES(INTERNED_DATA) && sequence->valid_in_era == reader->era)
            SM_TRY(read_interned_data(reader, sequence, sm_proto_bytes(&field)));
    }
    return SM_OK;
}

static sm_status update_state(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, const packet *p)
{
    if (p->flags & SM_PERFETTO_FLAG_CLEARED) {
        SM_TRY(clear(reader, sequence));
    } else if (p->follows_loss) {
        sequence->valid_in_era = 0;
        /* Every sequence starts with this mark, and most have nothing to do with profiles. */
        if (sequence->has_profile)
            SM_TRY(sm_perfetto_count(&reader->context, SM_PERFETTO_LOST_PACKETS));
    }
    return p->has_definitions ? read_definitions(reader, sequence, p->bytes) : SM_OK;
}

static sm_status read_track(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice descriptor)
{
    /* A writer can describe the tracks of other threads too. */
    sm_perfetto_thread other;
    return sm_perfetto_read_track(&reader->context, &reader->tasks, descriptor,
                                  sequence->has_thread_descriptor ? &other : &sequence->thread);
}

static sm_status read_payload(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, const packet *p,
                              sm_perfetto_time time)
{
    sm_perfetto_context *context = &reader->context;
    switch (p->payload_field) {
    case SM_PERFETTO_PERF_SAMPLE:
        return sm_perfetto_read_perf_sample(reader, sequence, time, p->payload);
    case STACK_SAMPLE:
        return sm_perfetto_read_stack_sample(reader, sequence, time, p->payload);
    case STREAMING_SAMPLES:
        return sm_perfetto_read_streaming(reader, sequence, time, p->payload);
    case HEAP_DUMP:
        return sm_perfetto_read_dump(reader, sequence, p->payload);
    case CLOCK_SNAPSHOT:
        return sm_perfetto_read_snapshot(context, &reader->clocks, &sequence->clocks, p->payload);
    case PROCESS_TREE:
        return sm_perfetto_read_process_tree(context, &reader->tasks, p->payload);
    case TRACK_DESCRIPTOR:
        return read_track(reader, sequence, p->payload);
    case THREAD_DESCRIPTOR:
        sequence->has_thread_descriptor = true;
        return sm_perfetto_read_thread(context, &reader->tasks, p->payload, &sequence->thread);
    case MODULE_SYMBOLS:
        return sm_perfetto_read_symbols(context, &reader->names, p->payload);
    case DEOBFUSCATION:
        return sm_perfetto_read_deobfuscation(context, &reader->names, p->payload);
    default:
        return SM_OK;
    }
}

static bool lacks_state(const sm_perfetto_reader *reader, const sm_perfetto_sequence *sequence,
                        uint32_t flags)
{
    return flags & SM_PERFETTO_FLAG_NEEDS_STATE && sequence->valid_in_era != reader->era;
}

static sm_status read_plain(sm_perfetto_reader *reader, const packet *p)
{
    sm_perfetto_sequence *sequence;
    SM_TRY(find_sequence(reader, p->sequence_id, &sequence));
    SM_TRY(update_state(reader, sequence, p));
    bool has_profile = is_profile(p);
    reader->has_profile |= has_profile;
    sequence->has_profile |= has_profile;
    if (lacks_state(reader, sequence, p->flags))
        return has_profile ? sm_perfetto_count(&reader->context, SM_PERFETTO_INVALID_STATE) : SM_OK;

    sm_perfetto_time time = {p->clock ? p->clock : sequence->default_clock, SM_NULL};
    if (p->has_timestamp && (has_profile || sm_perfetto_clock_is_private(time.clock)))
        time = sm_perfetto_packet_time(&reader->clocks, &sequence->clocks, time.clock, p->timestamp);
    return p->payload_field ? read_payload(reader, sequence, p, time) : SM_OK;
}

/* The lost packets may have cleared any sequence, whose ids would now be misread. */
static sm_status lose_compressed(sm_perfetto_reader *reader)
{
    reader->era++;
    return sm_perfetto_count(&reader->context, SM_PERFETTO_BAD_COMPRESSION);
}

static sm_status read_compressed(sm_perfetto_reader *reader, const packet *wrapper)
{
    sm_perfetto_context *context = &reader->context;
    sm_status status = wrapper->payload_field == ZLIB_PACKETS
                           ? sm_perfetto_unpack_zlib(&reader->unpacker, wrapper->payload)
                           : sm_perfetto_unpack_zstd(&reader->unpacker, wrapper->payload);
    if (status == SM_ERR_LIMIT)
        return sm_sink_fail(context->sink, status, "a compressed packet unpacks to %d MiB or more",
                            SM_PERFETTO_MAX_UNPACKED_BYTES >> 20);
    reader->packed_bytes += wrapper->payload.size;
    reader->unpacked_bytes += reader->unpacker.bytes.count;
    if (reader->unpacked_bytes >
        SM_PERFETTO_MAX_UNPACKED_BYTES + reader->packed_bytes * MAX_COMPRESSION_RATIO)
        return sm_sink_fail(context->sink, SM_ERR_LIMIT,
                            "the compressed packets unpack to more than %d times their size",
                            MAX_COMPRESSION_RATIO);
    if (status)
        return status == SM_ERR_FORMAT ? lose_compressed(reader) : status;
    sm_sink_add_budget(context->sink, reader->unpacker.bytes.count);
    sm_proto trace = sm_proto_of(sm_buffer_slice(&reader->unpacker.bytes));
    for (sm_slice bytes; sm_perfetto_next(&trace, 1, &bytes);) {
        packet p;
        status = parse(context, bytes, &p);
        if (!status && is_compressed(&p))
            return sm_sink_fail(context->sink, SM_ERR_FORMAT, "a compressed packet holds another");
        SM_TRY(sm_perfetto_recover(context, status ? status : read_plain(reader, &p)));
    }
    return trace.fault ? lose_compressed(reader) : SM_OK;
}

sm_status sm_perfetto_read_packet(sm_perfetto_reader *reader, sm_slice bytes)
{
    packet p;
    sm_sink_add_budget(reader->context.sink, reader->context.packet.size);
    sm_status status = parse(&reader->context, bytes, &p);
    if (!status)
        status = is_compressed(&p) ? read_compressed(reader, &p) : read_plain(reader, &p);
    return status ? sm_perfetto_recover(&reader->context, status) : SM_OK;
}

sm_status sm_perfetto_take_packet(sm_perfetto_reader *reader, const sm_perfetto_plain_sample *found)
{
    sm_perfetto_sequence *sequence;
    sm_sink_add_budget(reader->context.sink, found->size);
    SM_TRY(find_sequence(reader, found->sequence_id, &sequence));
    reader->has_profile = sequence->has_profile = true;
    if (lacks_state(reader, sequence, found->flags))
        return sm_perfetto_count(&reader->context, SM_PERFETTO_INVALID_STATE);
    uint64_t clock = found->clock ? found->clock : sequence->default_clock;
    sm_perfetto_time time =
        sm_perfetto_packet_time(&reader->clocks, &sequence->clocks, clock, found->timestamp);
    sm_status status = sm_perfetto_take_perf_sample(reader, sequence, time, found);
    return status ? sm_perfetto_recover(&reader->context, status) : SM_OK;
}

void sm_perfetto_sequences_fini(sm_perfetto_reader *reader)
{
    for (size_t i = 0; i < reader->sequences.count; i++) {
        sm_perfetto_sequence *sequence = &reader->sequences.at[i];
        sm_perfetto_clock_set_fini(&sequence->clocks);
        sm_perfetto_dumps_free(sequence->dumps);
        if (sequence->interned != &reader->empty_store) {
            sm_perfetto_store_fini(sequence->interned);
            free(sequence->interned);
        }
    }
    SM_VEC_FINI(&reader->sequences);
    SM_DICT_FINI(&reader->sequence_ids);
}
