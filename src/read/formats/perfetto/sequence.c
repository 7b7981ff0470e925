/* What a packet does to the state of its sequence, and who gets its payload. */
#include "read/formats/perfetto/reader.h"

enum { PROCESS_TREE = 2, CLOCK_SNAPSHOT = 6, THREAD_DESCRIPTOR = 44, TRACK_DESCRIPTOR = 60 };
enum { HEAP_DUMP = 37, STREAMING_SAMPLES = 54, STACK_SAMPLE = 135, MODULE_SYMBOLS = 61, DEOBFUSCATION = 64 };
enum { ZLIB_PACKETS = 50, ZSTD_PACKETS = 133 };
enum { DEFAULTS_PERF_SAMPLE = 12, DEFAULTS_STACK_SAMPLE = 100, MAX_SEQUENCES = 1 << 18 };

static const sm_damage_kind lost_packets = {"lost_packets",
                                            "packets were lost before this one; try a larger trace buffer",
                                            false},
                            invalid_state = {"invalid_state",
                                             "this packet needs earlier ones that were lost; it was skipped",
                                             false};

static sm_status find_sequence(sm_perfetto *r, uint32_t id, sm_perfetto_sequence **s)
{
    uint32_t row = sm_id_map_get(&r->sequence_rows, id);
    if (SM_UNLIKELY(!row)) {
        if (r->sequences.count == MAX_SEQUENCES)
            return sm_sink_fail(r->sink, SM_ERR_LIMIT, "the trace has more than %d sequences", MAX_SEQUENCES);
        SM_TRY(SM_VEC_PUSH(&r->sequences, (sm_perfetto_sequence){.pid = SM_NULL, SM_NULL, SM_NULL}));
        row = (uint32_t)r->sequences.count;
        SM_TRY(sm_id_map_set(&r->sequence_rows, id, row));
    }
    *s = &r->sequences.at[row - 1];
    return SM_OK;
}

/* The timebase stays: it belongs to the recording, and samples without a stack need no other state. */
static sm_status clear(sm_perfetto *r, sm_perfetto_sequence *s)
{
    SM_TRY(sm_perfetto_report_counted(r, s));
    SM_TRY(sm_perfetto_end_dumps(r, s));
    sm_perfetto_forget(s->interned);
    s->valid_before_era = r->era + 1;
    s->default_clock = 0;
    s->default_counter = (sm_perfetto_counter){0};
    return SM_OK;
}

static sm_status read_defaults(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes)
{
    s->default_clock = 0;
    sm_slice perf = SM_SLICE(""), stack = perf;
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        if (field.tag == SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID))
            s->default_clock = field.value;
        else if (field.tag == SM_PROTO_BYTES(DEFAULTS_PERF_SAMPLE))
            perf = sm_proto_bytes(&field);
        else if (field.tag == SM_PROTO_BYTES(DEFAULTS_STACK_SAMPLE))
            stack = sm_proto_bytes(&field);
    }
    SM_TRY(sm_perfetto_check(r, message));
    return sm_perfetto_read_sample_defaults(r, s, perf, stack);
}

static sm_status update_state(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_packet *p)
{
    static const uint8_t kinds[] = {
        [5] = SM_PERFETTO_NAMES,      [6] = SM_PERFETTO_FRAMES,         [7] = SM_PERFETTO_CALLSTACKS,
        [16] = SM_PERFETTO_BUILD_IDS, [17] = SM_PERFETTO_MAPPING_PATHS, [18] = SM_PERFETTO_SOURCE_PATHS,
        [19] = SM_PERFETTO_MAPPINGS,  [48] = SM_PERFETTO_TASKS,         [49] = SM_PERFETTO_EXECUTIONS,
        [50] = SM_PERFETTO_COUNTERS};
    if (p->flags & SM_PERFETTO_CLEARED) {
        SM_TRY(clear(r, s));
    } else if (p->follows_loss) {
        s->valid_before_era = 0;
        /* Every sequence starts with this mark, and most have nothing to do with profiles. */
        if (s->has_profile)
            SM_TRY(sm_sink_damage(r->sink, &lost_packets));
    }
    if (!p->has_definitions)
        return SM_OK;
    sm_proto message = sm_proto_of(p->fields);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        if (field.tag == SM_PROTO_BYTES(SM_PERFETTO_DEFAULTS))
            SM_TRY(read_defaults(r, s, sm_proto_bytes(&field)));
        else if (field.tag == SM_PROTO_BYTES(SM_PERFETTO_INTERNED_DATA) && r->era < s->valid_before_era)
            SM_TRY(sm_perfetto_define(r, &s->interned, sm_proto_bytes(&field), kinds, SM_COUNT(kinds)));
    }
    return SM_OK;
}

static sm_status read_payload(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_packet *p)
{
    unsigned field = p->payload_field;
    bool is_profile = field == SM_PERFETTO_PERF_SAMPLE || field == STACK_SAMPLE ||
                      field == STREAMING_SAMPLES || field == HEAP_DUMP;
    r->has_profile |= is_profile;
    s->has_profile |= is_profile;
    if (p->flags & SM_PERFETTO_NEEDS_STATE && r->era >= s->valid_before_era)
        return is_profile ? sm_sink_damage(r->sink, &invalid_state) : SM_OK;
    sm_perfetto_time time = {p->clock ? p->clock : s->default_clock, SM_NULL};
    if (p->has_timestamp && (is_profile || sm_perfetto_clock_is_private(time.clock)))
        time = sm_perfetto_packet_time(r, s, time.clock, p->timestamp);
    switch (field) {
    case SM_PERFETTO_PERF_SAMPLE:
        return sm_perfetto_read_perf_sample(r, s, time, p->payload);
    case STACK_SAMPLE:
        return sm_perfetto_read_stack_sample(r, s, time, p->payload);
    case STREAMING_SAMPLES:
        return sm_perfetto_read_streaming(r, s, time, p->payload);
    case HEAP_DUMP:
        return sm_perfetto_read_dump(r, s, p->payload);
    case CLOCK_SNAPSHOT:
        return sm_perfetto_read_snapshot(r, s, p->payload);
    case PROCESS_TREE:
        return sm_perfetto_read_process_tree(r, p->payload);
    case TRACK_DESCRIPTOR:
        return sm_perfetto_read_track(r, s, p->payload);
    case THREAD_DESCRIPTOR:
        s->has_thread_descriptor = true;
        return sm_perfetto_read_thread(r, s, p->payload);
    case MODULE_SYMBOLS:
        return sm_perfetto_read_symbols(r, p->payload);
    case DEOBFUSCATION:
        return sm_perfetto_read_deobfuscation(r, p->payload);
    default:
        r->unread[field < SM_PERFETTO_PAYLOADS ? field : 0] += field > 0;
        return SM_OK;
    }
}

sm_status sm_perfetto_read_packet(sm_perfetto *r, const sm_perfetto_chunk *chunk, const sm_perfetto_packet *p)
{
    sm_perfetto_locate(r, p->whole.at);
    if (p->payload_field == ZLIB_PACKETS || p->payload_field == ZSTD_PACKETS)
        return sm_perfetto_queue_packed(r, p->payload, p->payload_field == ZSTD_PACKETS);
    if (r->queue)
        SM_TRY(sm_perfetto_read_queue(r));
    sm_perfetto_sequence *s;
    SM_TRY(find_sequence(r, p->sequence_id, &s));
    if (p->is_series) {
        r->has_profile = s->has_profile = true;
        bool is_plain = r->era < s->valid_before_era &&
                        !sm_perfetto_clock_is_private(p->clock ? p->clock : s->default_clock);
        return is_plain ? sm_perfetto_read_series(r, s, chunk, p)
                        : sm_perfetto_read_packets(r, &(sm_slice){p->whole.at, p->whole.size});
    }
    sm_sink_add_budget(r->sink, p->whole.size);
    sm_status status = update_state(r, s, p);
    status = status ? status : read_payload(r, s, p);
    return status ? sm_perfetto_recover(r, status) : SM_OK;
}

sm_status sm_perfetto_end_sequences(sm_perfetto *r)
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
    for (size_t i = 0; i < r->sequences.count; i++)
        SM_TRY(clear(r, &r->sequences.at[i]));
    SM_TRY(sm_sink_pass_over(r->sink, SM_SLICE("samples of processes out of scope"), r->out_of_scope));
    SM_TRY(sm_sink_pass_over(r->sink, SM_SLICE("the follower counters of samples"), r->with_followers));
    for (int field = 0; field < SM_PERFETTO_PAYLOADS; field++) {
        if (r->unread[field] && !memchr(routine, field, sizeof routine))
            SM_TRY(sm_sink_pass_over(r->sink, sm_slice_of(names[field] ? names[field] : "other packets"),
                                     r->unread[field]));
    }
    return SM_OK;
}
