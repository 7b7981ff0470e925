/* A file starts with "PERFILE2", the size of its header, that of an entry of attributes, three sections and
 * 256 bits. A section is an offset and a size. Each bit stands for a feature, whose section is in a table
 * that follows the data. perf.data-file-format.txt, among perf's documents, has the rest. */
#include "read/formats/perf/data/header.h"

#include <inttypes.h>

#include "base/number.h"

enum {
    TRACING_DATA = 1,
    BUILD_IDS = 2,
    RELEASE = 4,
    VERSION = 5,
    MACHINE = 6,
    COMMAND = 11,
    EVENT_NAMES = 12,
    FOLDER = 24,
    CLOCK = 29,
    WANTED = 1 << TRACING_DATA | 1 << BUILD_IDS | 1 << RELEASE | 1 << VERSION | 1 << MACHINE | 1 << COMMAND |
             1 << EVENT_NAMES | 1 << FOLDER | 1 << CLOCK
};

enum { MAX_ATTRS = 1 << 16, MAX_SECTION_BYTES = 64 << 20, UPDATE_NAME = 2, HAS_ID_SIZE = 1 << 15 };

typedef struct section {
    uint64_t offset, size;
} section;

typedef struct file_header {
    char magic[8];
    uint64_t size, attr_bytes;
    section attrs, data, unused;
    uint64_t features[4];
} file_header;

static sm_status add_attr(sm_perf_header *header, sm_slice raw, sm_slice ids)
{
    if (raw.size < PERF_ATTR_SIZE_VER0 || header->attrs.count == MAX_ATTRS)
        return SM_ERR_FORMAT;
    SM_TRY(SM_VEC_RESERVE(&header->attrs, header->attrs.count + 1));
    sm_perf_attr *attr = calloc(1, sizeof *attr);
    if (!attr)
        return SM_ERR_MEMORY;
    attr->number = (uint32_t)header->attrs.count;
    header->attrs.at[header->attrs.count++] = attr;
    memcpy(&attr->raw, raw.at, raw.size < sizeof attr->raw ? raw.size : sizeof attr->raw);
    sm_perf_attr_lay_out(attr);
    for (size_t at = 0; at + 8 <= ids.size; at += 8)
        SM_TRY(sm_id_map_set(&header->ids, sm_scan_word(ids.at + at), attr->number + 1));
    return SM_OK;
}

/* A part that does not fit uses up the rest, and is empty. */
static sm_slice take(sm_slice *rest, uint64_t size)
{
    sm_slice part = sm_slice_head(*rest, size <= rest->size ? size : 0);
    *rest = sm_slice_from(*rest, size <= rest->size ? size : rest->size);
    return part;
}

static uint32_t take_u32(sm_slice *rest)
{
    sm_slice word = take(rest, 4);
    return word.size ? sm_scan_u32(word.at) : 0;
}

static sm_slice take_text(sm_slice *rest)
{
    return sm_perf_text(take(rest, take_u32(rest)));
}

static sm_status set_text(sm_buffer *buffer, sm_slice text)
{
    buffer->count = 0;
    sm_buffer_add(buffer, text);
    return buffer->status;
}

static sm_status read_event_names(sm_perf_header *header, sm_slice rest)
{
    uint32_t count = take_u32(&rest), attr_bytes = take_u32(&rest);
    for (size_t i = 0; i < count && rest.size; i++) {
        take(&rest, attr_bytes);
        uint64_t id_count = take_u32(&rest);
        sm_slice name = take_text(&rest), ids = take(&rest, id_count * 8);
        size_t number = ids.size ? (size_t)sm_id_map_get(&header->ids, sm_scan_word(ids.at)) - 1 : i;
        if (number < header->attrs.count)
            SM_TRY(set_text(&header->attrs.at[number]->name, name));
    }
    return SM_OK;
}

static sm_status read_command(sm_buffer *command, sm_slice rest)
{
    command->count = 0;
    for (uint32_t count = take_u32(&rest); count-- && rest.size;) {
        sm_buffer_text(command, command->count ? " " : "");
        sm_buffer_add(command, take_text(&rest));
    }
    return command->status;
}

bool sm_perf_parse_build_id(sm_slice record, sm_slice *path, sm_build_id *id)
{
    enum { ID_AT = 12, PATH_AT = 36 };
    if (record.size <= PATH_AT)
        return false;
    unsigned misc = sm_perf_record_misc(record.at), mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    size_t size =
        misc & HAS_ID_SIZE ? (unsigned char)record.at[ID_AT + SM_BUILD_ID_BYTES] : SM_BUILD_ID_BYTES;
    *id = sm_build_id_of_bytes(record.at + ID_AT, size);
    *path = sm_perf_text(sm_slice_from(record, PATH_AT));
    /* The kernel is called after its image, if perf found that. */
    if (mode == PERF_RECORD_MISC_KERNEL && sm_slice_starts(sm_slice_basename(*path), "vmlinux"))
        *path = SM_SLICE("[kernel.kallsyms]");
    return mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
}

/* A path with two ids was rebuilt meanwhile, or is that of two containers. Neither id can then be trusted. */
static sm_status read_build_ids(sm_perf_header *header, sm_slice rest)
{
    while (rest.size > SM_PERF_HEADER_BYTES && sm_perf_record_size(rest.at)) {
        sm_slice path;
        sm_build_id id;
        uint32_t row;
        if (!sm_perf_parse_build_id(take(&rest, sm_perf_record_size(rest.at)), &path, &id))
            continue;
        SM_TRY(sm_pool_intern(&header->paths, path, &row));
        if (row == header->build_ids.count)
            SM_TRY(SM_VEC_PUSH(&header->build_ids, id));
        else if (!sm_build_id_equal(&header->build_ids.at[row], &id))
            header->build_ids.at[row] = (sm_build_id){""};
    }
    return SM_OK;
}

/* As in "field:pid_t next_pid;<tab>offset:56;". */
static uint32_t find_field(sm_slice format, const char *start)
{
    const char *found = sm_slice_find(format, start);
    sm_slice rest = found ? sm_slice_between(found + strlen(start), sm_slice_end(format)) : SM_SLICE(""),
             digits;
    uint64_t offset;
    return sm_slice_next(&rest, ';', &digits) && sm_parse_u64(digits, &offset) ? (uint16_t)offset : 0;
}

void sm_perf_header_take_tracing_data(sm_perf_header *header, sm_slice data)
{
    const char *start = header->is_settled ? NULL : sm_slice_find(data, "name: sched_switch\n");
    if (!start)
        return;
    data = sm_slice_between(start, sm_slice_end(data));
    header->previous_tid_at = find_field(data, " prev_pid;\toffset:");
    header->state_at = find_field(data, " prev_state;\toffset:");
    header->next_tid_at = find_field(data, " next_pid;\toffset:");
}

static sm_status read_feature(sm_perf_header *header, uint64_t feature, sm_slice body)
{
    switch (feature) {
    case TRACING_DATA:
        sm_perf_header_take_tracing_data(header, body);
        return SM_OK;
    case BUILD_IDS:
        return read_build_ids(header, body);
    case RELEASE:
        return set_text(&header->release, take_text(&body));
    case VERSION:
        return set_text(&header->version, take_text(&body));
    case MACHINE:
        return set_text(&header->machine, take_text(&body));
    case COMMAND:
        return read_command(&header->command, body);
    case EVENT_NAMES:
        return read_event_names(header, body);
    case CLOCK: /* a version, the clock's id, and one moment by the calendar and by that clock */
        if (body.size >= 24)
            header->clock_start_ns = (int64_t)(sm_scan_word(body.at + 8) - sm_scan_word(body.at + 16));
        return SM_OK;
    default:
        header->has_parts |= feature == FOLDER;
        return SM_OK;
    }
}

sm_status sm_perf_header_take_record(sm_perf_header *header, const char *record)
{
    sm_slice body = sm_slice_between(record + SM_PERF_HEADER_BYTES, record + sm_perf_record_size(record));
    uint32_t type = header->is_settled ? 0 : sm_perf_record_type(record);
    if (type == SM_PERF_RECORD_ATTR) {
        sm_slice raw = take(&body, body.size < 8 ? 0 : sm_scan_u32(body.at + 4));
        return add_attr(header, raw, body);
    }
    if (type == SM_PERF_RECORD_FEATURE)
        return body.size < 8 ? SM_ERR_FORMAT
                             : read_feature(header, sm_scan_word(body.at), sm_slice_from(body, 8));
    if (type != SM_PERF_RECORD_EVENT_UPDATE || body.size < 16 || sm_scan_word(body.at) != UPDATE_NAME)
        return SM_OK;
    uint32_t number = sm_id_map_get(&header->ids, sm_scan_word(body.at + 8));
    return number ? set_text(&header->attrs.at[number - 1]->name, sm_perf_text(sm_slice_from(body, 16)))
                  : SM_OK;
}

typedef struct file_reader {
    sm_perf_header *header;
    const sm_input *input;
    sm_error *error;
    sm_buffer table, body;
    uint64_t bytes_read;
} file_reader;

/* The bytes are none, and the file counts as cut, unless it has all of them. Sections that overlap could
 * stand for any amount of work. */
static sm_status read_section(file_reader *r, section where, sm_buffer *bytes)
{
    uint64_t file_bytes = r->input->file_bytes;
    bytes->count = 0;
    if (where.offset > file_bytes || where.size > file_bytes - where.offset || r->bytes_read > file_bytes) {
        r->header->is_cut = true;
        return SM_OK;
    }
    size_t size = where.size < MAX_SECTION_BYTES ? where.size : MAX_SECTION_BYTES;
    r->bytes_read += size;
    return sm_buffer_room(bytes, size)
               ? sm_input_read_at(r->input, where.offset, bytes->at, size, &bytes->count, r->error)
               : SM_ERR_MEMORY;
}

static section section_at(const char *at)
{
    return (section){sm_scan_word(at), sm_scan_word(at + 8)};
}

static sm_status read_attrs(file_reader *r, const file_header *file)
{
    SM_TRY(read_section(r, file->attrs, &r->table));
    sm_status status =
        file->attr_bytes > sizeof(section) && r->table.count >= file->attr_bytes ? SM_OK : SM_ERR_FORMAT;
    for (sm_slice rest = sm_buffer_slice(&r->table); !status && rest.size >= file->attr_bytes;) {
        sm_slice raw = take(&rest, file->attr_bytes - sizeof(section));
        SM_TRY(read_section(r, section_at(take(&rest, sizeof(section)).at), &r->body));
        status = add_attr(r->header, raw, sm_buffer_slice(&r->body));
    }
    return status == SM_ERR_FORMAT
               ? sm_fail(r->error, status,
                         "%s: offset %" PRIu64 ": the list of perf's events is damaged or cut short",
                         r->input->name, file->attrs.offset)
               : status;
}

static sm_status read_features(file_reader *r, const file_header *file)
{
    uint64_t count = 0;
    for (size_t i = 0; i < SM_COUNT(file->features); i++)
        count += (uint64_t)__builtin_popcountll(file->features[i]);
    SM_TRY(read_section(r, (section){r->header->data_end, count * sizeof(section)}, &r->table));
    sm_slice rest = sm_buffer_slice(&r->table);
    for (unsigned feature = 0; rest.size >= sizeof(section); feature++) {
        if (!(file->features[feature / 64] >> feature % 64 & 1))
            continue;
        section where = section_at(take(&rest, sizeof(section)).at);
        bool is_wanted = feature < 32 && WANTED >> feature & 1;
        SM_TRY(read_section(r, is_wanted ? where : (section){where.offset + where.size, 0}, &r->body));
        if (r->body.count)
            SM_TRY(read_feature(r->header, feature, sm_buffer_slice(&r->body)));
    }
    return SM_OK;
}

static sm_status read_file(file_reader *r)
{
    sm_perf_header *header = r->header;
    file_header file;
    size_t got;
    SM_TRY(sm_input_read_at(r->input, 0, (char *)&file, sizeof file, &got, r->error));
    if (got < sizeof file || file.size < sizeof file)
        return sm_fail(r->error, SM_ERR_FORMAT, "%s: offset 0: perf's header is damaged or cut short",
                       r->input->name);
    SM_TRY(read_attrs(r, &file));
    uint64_t size = r->input->file_bytes;
    header->data_start = file.data.offset < size ? file.data.offset : size;
    /* perf writes the size of the data, and the features, when it closes the file. */
    bool is_closed = file.data.size && file.data.size <= size - header->data_start;
    header->data_end = is_closed ? header->data_start + file.data.size : size;
    header->is_cut |= !is_closed;
    return is_closed ? read_features(r, &file) : SM_OK;
}

sm_status sm_perf_header_read(sm_perf_header *header, const sm_input *input, sm_error *error)
{
    file_reader r = {header, input, .error = error};
    sm_status status = read_file(&r);
    sm_buffer_fini(&r.table);
    sm_buffer_fini(&r.body);
    return status;
}

void sm_perf_header_fini(sm_perf_header *header)
{
    for (size_t i = 0; i < header->attrs.count; i++) {
        sm_buffer_fini(&header->attrs.at[i]->name);
        free(header->attrs.at[i]);
    }
    SM_VEC_FINI(&header->attrs);
    sm_id_map_fini(&header->ids);
    sm_pool_fini(&header->paths);
    SM_VEC_FINI(&header->build_ids);
    sm_buffer_fini(&header->version);
    sm_buffer_fini(&header->command);
    sm_buffer_fini(&header->machine);
    sm_buffer_fini(&header->release);
}
