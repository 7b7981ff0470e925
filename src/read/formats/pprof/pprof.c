/* pprof's profile.proto, which Go's runtime and many other profilers write.
 *
 * A sample lists locations, innermost first, and has a value for each sample type. A location is an address
 * with a line for each function that was inlined there. All text is in one table, which most producers write
 * last, so the file is kept until its end and a cut one can rarely be read. */
#include "read/format.h"
#include "read/formats/pprof/header.h"
#include "read/formats/pprof/samples.h"

enum { MAX_UNTELLING_FIELDS = 16, MAX_FILE_BYTES = INT32_MAX /* protobuf's own limit */ };

typedef struct reader {
    sm_pprof_file file;
    sm_pprof_locations locations;
} reader;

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
static bool detect(sm_slice head)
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
                return is_record(sm_proto_bytes(&field));
            break;
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE):
            return is_sample(sm_proto_bytes(&field));
        case SM_PROTO_BYTES(SM_PPROF_STRING):
            return !field.value;
        default:
            break;
        }
    }
    return false;
}

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    reader *r = state;
    if (r->file.bytes.count + bytes.size > MAX_FILE_BYTES) {
        sink->place = MAX_FILE_BYTES;
        return sm_sink_fail(sink, SM_ERR_LIMIT,
                            "the profile has 2 GiB or more, which protobuf does not allow");
    }
    sm_sink_add_budget(sink, bytes.size);
    sm_buffer_add(&r->file.bytes, bytes);
    return r->file.bytes.status;
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    sm_buffer *bytes = &r->file.bytes;
    /* Ids are read a word at a time. */
    sm_buffer_repeat(bytes, '\0', sizeof(uint32_t));
    SM_TRY(bytes->status);
    bytes->count -= sizeof(uint32_t);
    r->file.sink = sink;
    SM_TRY(sm_pprof_file_index(&r->file));
    SM_TRY(sm_pprof_header_read(&r->file));
    SM_TRY(sm_pprof_locations_read(&r->locations, &r->file));
    return sm_pprof_samples_read(&r->file, &r->locations);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_pprof_file_fini(&r->file);
    sm_pprof_locations_fini(&r->locations);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_pprof = {
    .name = "pprof",
    .kind = SM_STREAM,
    .detail = 0, /* lines, addresses and labels are all optional, so each is added when it is met */
    .request_labels = SM_MAY_HAVE_PATH | SM_MAY_HAVE_KEPT,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .feed = feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
