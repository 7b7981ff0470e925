/* pprof's profile.proto, which Go's runtime and many other profilers write.
 *
 * A sample lists locations, innermost first, and has a value for each sample type. A location is an address
 * with a line for each function that was inlined there. All text is in one table, which most producers write
 * last, so nothing is reported before the end and a cut file can rarely be read. */
#include "model/difference.h"
#include "read/formats/pprof/reader.h"

enum { MAX_UNTELLING_FIELDS = 16, MAX_FILE_BYTES = INT32_MAX /* protobuf's own limit */ };

/* Whether a message is whole, starts with a number of field 1 or 2, and has no other kind in either. */
static bool is_record(sm_slice bytes)
{
    sm_proto message = sm_proto_of(bytes);
    bool has_number = false;
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        has_number |= field.tag == SM_PROTO_VARINT(1) || field.tag == SM_PROTO_VARINT(2);
        if (!has_number || field.tag == SM_PROTO_BYTES(1) || field.tag == SM_PROTO_BYTES(2))
            return false;
    }
    return has_number && !message.fault;
}

static bool is_sample(sm_slice bytes)
{
    sm_proto message = sm_proto_of(bytes);
    bool has_value = false;
    for (sm_proto_field field; sm_proto_next(&message, &field);)
        has_value |= field.tag >> 3 == SM_PPROF_SAMPLE_VALUE;
    return has_value && !message.fault;
}

/* The first field that can tell decides. Each of these tests needs a control character, so no text passes. */
static sm_evidence detect(sm_slice head)
{
    sm_proto top = sm_proto_of(head);
    sm_proto_field field;
    for (int i = 0; i < MAX_UNTELLING_FIELDS && sm_proto_next(&top, &field); i++) {
        switch (field.tag) {
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE_TYPE):
        case SM_PROTO_BYTES(SM_PPROF_MAPPING):
        case SM_PROTO_BYTES(SM_PPROF_LOCATION):
        case SM_PROTO_BYTES(SM_PPROF_FUNCTION):
            if (field.value)
                return is_record(sm_proto_bytes(&field)) ? SM_YES : SM_NO;
            break;
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE):
            return is_sample(sm_proto_bytes(&field)) ? SM_YES : SM_NO;
        case SM_PROTO_BYTES(SM_PPROF_STRING):
            return field.value ? SM_NO : SM_MAYBE;
        default:
            break;
        }
    }
    return SM_NO;
}

static sm_status keep_field(sm_pprof_reader *r, uint32_t tag, sm_slice value)
{
    uint32_t number = tag >> 3;
    if (tag == SM_PROTO_BYTES(SM_PPROF_SAMPLE))
        return sm_pprof_keep_sample(r, value);
    if (number >= SM_PPROF_FIELDS)
        return SM_OK;
    bool has_length = number <= SM_PPROF_STRING || number == SM_PPROF_PERIOD_TYPE;
    if (tag != (has_length ? SM_PROTO_BYTES(number) : SM_PROTO_VARINT(number)) &&
        tag != SM_PROTO_BYTES(SM_PPROF_COMMENT))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "field %u of the profile has the wrong type", number);
    if (number == SM_PPROF_STRING && !r->fields[number].count && value.size)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the string table must start with an empty string");
    sm_pprof_field field = {(uint32_t)r->kept.count, (uint32_t)value.size, (uint32_t)r->sink->place};
    sm_buffer_add(&r->kept, value);
    return r->kept.status ? r->kept.status : SM_VEC_PUSH(&r->fields[number], field);
}

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    sm_pprof_reader *r = state;
    r->sink = sink;
    if (r->read_bytes + r->unread.count + bytes.size > MAX_FILE_BYTES) {
        sink->place = MAX_FILE_BYTES;
        return sm_sink_fail(sink, SM_ERR_LIMIT,
                            "the profile has 2 GiB or more, which protobuf does not allow");
    }
    sm_sink_add_budget(sink, bytes.size);
    sm_buffer_add(&r->unread, bytes);
    SM_TRY(r->unread.status);
    sm_proto top = sm_proto_of(sm_buffer_slice(&r->unread));
    for (sm_proto_field field; sm_proto_next(&top, &field);) {
        sink->place = r->read_bytes + (uint64_t)(field.start - r->unread.at);
        SM_TRY(keep_field(r, field.tag, sm_slice_between(field.start, top.at)));
    }
    sink->place = r->read_bytes += (uint64_t)(top.at - r->unread.at);
    r->unread.count = (size_t)(top.end - top.at);
    if (top.at != r->unread.at)
        memmove(r->unread.at, top.at, r->unread.count);
    return top.fault == SM_PROTO_PAST_END ? SM_OK : sm_pprof_check(sink, top);
}

static sm_status finish(void *state, sm_sink *sink)
{
    sm_pprof_reader *r = state;
    sink->place = r->read_bytes;
    SM_TRY(r->unread.count ? sm_sink_cut(sink) : SM_OK);
    if (!r->fields[SM_PPROF_STRING].count)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "the profile is cut short: it ends before its string table");
    sm_sample_type *type;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &type));
    SM_TRY(SM_VEC_RESERVE(&r->kept, 1));
    SM_TRY(sm_pprof_read_header(r, type));
    SM_TRY(sm_pprof_read_locations(r));
    SM_TRY(sm_pprof_read_samples(r, type));
    sm_profile_settle_bases(sink->profile);
    return SM_OK;
}

static void reader_fini(void *state)
{
    sm_pprof_reader *r = state;
    sm_buffer *buffers[] = {&r->unread, &r->kept, &r->ids, &r->own_ids, &r->last_ids, &r->own_labels};
    for (size_t i = 0; i < SM_COUNT(buffers); i++)
        sm_buffer_fini(buffers[i]);
    for (size_t i = 0; i < SM_PPROF_FIELDS; i++)
        SM_VEC_FINI(&r->fields[i]);
    SM_VEC_FINI(&r->string_rows);
    SM_VEC_FINI(&r->samples);
    SM_VEC_FINI(&r->values);
    sm_pool_fini(&r->label_sets);
    sm_id_map_fini(&r->location_starts);
    SM_VEC_FINI(&r->locations);
}

const sm_format sm_format_pprof = {
    .name = "pprof",
    .kind = SM_STREAM,
    .detail = 0, /* lines, addresses and labels are all optional, so each is added when it is met */
    .request_labels = SM_MAY_HAVE_PATH | SM_MAY_HAVE_KEPT,
    .detect = detect,
    .reader_size = sizeof(sm_pprof_reader),
    .feed = feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
