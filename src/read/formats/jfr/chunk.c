/* A chunk's numbers, strings, metadata and constants. */
#include "read/formats/jfr/chunk.h"

enum { METADATA, CHECKPOINT };
enum { STRUCT, NUMBER, BYTE, FLOAT, DOUBLE, STRING, ENCODINGS };
enum { NULL_STRING, EMPTY_STRING, POOLED_STRING, UTF8, UTF16, LATIN1 };
enum { MAX_NESTING = 16, MAX_WORD_BYTES = 256 };

/* Each has the names for an enum's entries, in order from 1. A bar joins those of one entry. */
static const char key_names[] =
    "eventThread|sampledThread stackTrace type|objectClass|monitorClass|parkedClass method name descriptor "
    "state startTime duration|samplingPeriod weight|tlabSize|samples allocationSize address lineNumber "
    "hidden id|osThreadId frames string|value name|javaName osName";
static const char encoding_names[] = "long|int|short|char boolean|byte float double java.lang.String";
static const char type_names[] =
    "java.lang.String jdk.types.Symbol java.lang.Class jdk.types.Method "
    "jdk.types.StackTrace java.lang.Thread jdk.types.ThreadState jdk.types.StackFrame";

typedef struct sm_jfr_field {
    sm_slice name;
    uint64_t type_id;
    const sm_jfr_type *type;
    bool is_constant, is_array;
    uint8_t key, encoding;
} field;

/* The entry from `first` to before `end` that has the name, or else 0. */
static uint8_t look_up(const char *list, uint8_t first, uint8_t end, sm_slice name)
{
    sm_slice rest = sm_slice_of(list), names, word;
    for (uint8_t entry = 1; entry < end && sm_slice_next(&rest, ' ', &names); entry++) {
        while (entry >= first && sm_slice_next(&names, '|', &word)) {
            if (sm_slice_equal(word, name))
                return entry;
        }
    }
    return 0;
}

sm_status sm_jfr_fail(const sm_jfr_chunk *chunk, const char *at, const char *fault)
{
    chunk->sink->place += (uint64_t)(at - chunk->events.at);
    return sm_sink_fail(chunk->sink, SM_ERR_FORMAT, "%s", fault);
}

static inline void skip(sm_jfr_cursor *in, uint64_t size)
{
    in->failed |= size > (uint64_t)(in->end - in->at);
    in->at = in->failed ? in->end : in->at + size;
}

/* Seven bits a byte, lowest first, and all eight of a ninth. */
inline uint64_t sm_jfr_number(sm_jfr_cursor *in)
{
    uint64_t value = 0, size = 0;
    for (uint64_t byte = 0x80; byte & 0x80 && size < 9; size++) {
        byte = (unsigned char)in->at[size];
        value |= (size < 8 ? byte & 0x7f : byte) << 7 * size;
    }
    skip(in, size);
    return in->failed ? 0 : value;
}

/* Of things that take a byte or more each. */
static uint64_t read_count(sm_jfr_cursor *in)
{
    uint64_t count = sm_jfr_number(in);
    in->failed |= count > (uint64_t)(in->end - in->at);
    return in->failed ? 0 : count;
}

bool sm_jfr_next_event(sm_jfr_cursor *rest, uint64_t *type_id, sm_jfr_cursor *fields)
{
    *fields = *rest;
    uint64_t size = sm_jfr_number(fields);
    *type_id = sm_jfr_number(fields);
    if (fields->failed || size < (uint64_t)(fields->at - rest->at) || size > (uint64_t)(rest->end - rest->at))
        return false;
    fields->end = rest->at += size;
    return true;
}

sm_jfr_type *sm_jfr_find_type(const sm_jfr_chunk *chunk, uint64_t id)
{
    uint32_t row = sm_id_map_get(&chunk->type_rows, id);
    return row ? &chunk->types.at[row - 1] : NULL;
}

/* Appends the string, unless `text` is NULL. If it is a constant, returns where that starts instead. */
static uint32_t read_string(const sm_jfr_chunk *chunk, sm_jfr_cursor *in, sm_buffer *text)
{
    uint64_t form = sm_jfr_number(in), number = form >= POOLED_STRING ? sm_jfr_number(in) : 0;
    in->failed |= form > LATIN1;
    if (form == POOLED_STRING)
        return chunk->known[SM_JFR_STRINGS] ? sm_id_map_get(&chunk->known[SM_JFR_STRINGS]->constants, number)
                                            : 0;
    for (; number && !in->failed; number--) {
        uint16_t unit = form == UTF16 ? (uint16_t)sm_jfr_number(in) : (unsigned char)*in->at;
        skip(in, form != UTF16);
        if (text && unit >= 0x800)
            sm_buffer_char(text, (char)(0xe0 | unit >> 12));
        if (text && unit >= 0x80 && form != UTF8)
            sm_buffer_char(text, (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6));
        if (text)
            sm_buffer_char(text, (char)(unit >= 0x80 && form != UTF8 ? 0x80 | (unit & 0x3f) : unit));
    }
    return 0;
}

sm_slice sm_jfr_text(const sm_jfr_chunk *chunk, uint64_t field_value, sm_buffer *space)
{
    space->count = 0;
    for (int step = 0; step < 2 && field_value; step++) {
        sm_jfr_cursor in = sm_jfr_cursor_at(chunk, field_value);
        field_value = read_string(chunk, &in, space);
    }
    chunk->sink->charged_steps += space->count / SM_SINK_TEXT_BYTES_PER_STEP;
    return sm_buffer_slice(space);
}

/* Every value takes a byte or more, so no layout makes the work outgrow the input.
 * NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static void read_value(const sm_jfr_chunk *chunk, const sm_jfr_type *type, unsigned encoding,
                       sm_jfr_cursor *in, sm_jfr_record *record, unsigned depth)
{
    if (encoding == NUMBER)
        sm_jfr_number(in);
    else if (encoding == STRING)
        read_string(chunk, in, NULL);
    else if (encoding != STRUCT)
        skip(in, encoding == BYTE ? 1 : encoding == FLOAT ? sizeof(float) : sizeof(double));
    else
        in->failed |= !type || !type->field_count || depth > MAX_NESTING;
    for (uint32_t i = 0; encoding == STRUCT && !in->failed && i < type->field_count; i++) {
        const field *f = &chunk->fields.at[type->first_field + i];
        bool is_number = f->encoding == NUMBER && !f->is_array;
        uint64_t value = is_number             ? sm_jfr_number(in)
                         : f->encoding == BYTE ? (unsigned char)*in->at
                                               : (uint64_t)(in->at - chunk->events.at);
        for (uint64_t left = f->is_array ? read_count(in) : !is_number; left && !in->failed; left--)
            read_value(chunk, f->type, f->encoding, in, NULL, depth + 1);
        if (record)
            record->of[f->key] = value;
    }
}

void sm_jfr_read(const sm_jfr_chunk *chunk, const sm_jfr_type *type, sm_jfr_cursor *in, sm_jfr_record *record)
{
    read_value(chunk, type, type->encoding, in, record, 0);
}

sm_jfr_record sm_jfr_constant(const sm_jfr_chunk *chunk, unsigned known_type, uint64_t id)
{
    const sm_jfr_type *type = chunk->known[known_type];
    uint32_t offset = type ? sm_id_map_get(&type->constants, id) : 0;
    sm_jfr_record record = {.is_defined = offset};
    sm_jfr_cursor in = sm_jfr_cursor_at(chunk, offset);
    if (offset)
        sm_jfr_read(chunk, type, &in, &record);
    chunk->sink->charged_steps +=
        ((uint64_t)(in.at - chunk->events.at) - offset) / SM_SINK_TEXT_BYTES_PER_STEP;
    return record;
}

static sm_slice read_word(const sm_jfr_chunk *chunk, sm_jfr_cursor *in)
{
    uint64_t index = sm_jfr_number(in);
    in->failed |= index >= chunk->words.count;
    return in->failed ? SM_SLICE("") : sm_slice_head(chunk->words.at[index], MAX_WORD_BYTES);
}

/* The metadata is a tree like XML: root, metadata, class, field. Annotations and settings are not needed.
 * NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static sm_status read_element(sm_jfr_chunk *chunk, sm_jfr_cursor *in, unsigned depth)
{
    sm_slice element = read_word(chunk, in);
    field own = {.name = SM_SLICE("")};
    bool is_class = sm_slice_is(element, "class");
    for (uint64_t left = read_count(in); left && !in->failed; left--) {
        sm_slice key = read_word(chunk, in), value = read_word(chunk, in);
        own.name = sm_slice_is(key, "name") ? value : own.name;
        in->failed |= sm_slice_is(key, is_class ? "id" : "class") && !sm_parse_u64(value, &own.type_id);
        own.is_constant |= sm_slice_is(key, "constantPool") && sm_slice_is(value, "true");
        own.is_array |= sm_slice_is(key, "dimension") && !sm_slice_is(value, "0");
    }
    if (is_class) {
        sm_jfr_type type = {own.name, (uint32_t)chunk->fields.count,
                            .encoding = look_up(encoding_names, NUMBER, ENCODINGS, own.name)};
        SM_TRY(SM_VEC_PUSH(&chunk->types, type));
        SM_TRY(sm_id_map_set(&chunk->type_rows, own.type_id, (uint32_t)chunk->types.count));
    } else if (sm_slice_is(element, "field") && chunk->types.count) {
        SM_TRY(SM_VEC_PUSH(&chunk->fields, own));
        chunk->types.at[chunk->types.count - 1].field_count++;
        chunk->types.at[chunk->types.count - 1].has_stack |= sm_slice_is(own.name, "stackTrace");
    }
    in->failed |= depth > MAX_NESTING;
    for (uint64_t left = read_count(in); left && !in->failed; left--)
        SM_TRY(read_element(chunk, in, depth + 1));
    return SM_OK;
}

/* A field gets a key only if it has that key's shape. */
static void link_field(const sm_jfr_chunk *chunk, field *f)
{
    f->type = sm_jfr_find_type(chunk, f->type_id);
    f->encoding = f->is_constant ? NUMBER : f->type ? f->type->encoding : STRUCT;
    if (f->is_array)
        f->key = f->type && !f->encoding && f->type == chunk->known[SM_JFR_STACK_FRAMES] ? SM_JFR_FRAMES : 0;
    else if (f->encoding == STRING)
        f->key = look_up(key_names, SM_JFR_TEXT, SM_JFR_KEYS, f->name);
    else if (f->encoding == NUMBER || f->encoding == BYTE)
        f->key = look_up(key_names, SM_JFR_THREAD, SM_JFR_FRAMES, f->name);
}

static sm_status read_metadata(sm_jfr_chunk *chunk, sm_jfr_cursor in)
{
    const char *start = in.at;
    for (int i = 0; i < 3; i++)
        sm_jfr_number(&in); /* time, duration and id */
    for (uint64_t left = read_count(&in); left && !in.failed; left--) {
        sm_slice word;
        chunk->sink->text.count = 0;
        read_string(chunk, &in, &chunk->sink->text);
        SM_TRY(sm_arena_keep(&chunk->arena, &chunk->sink->text, &word));
        SM_TRY(SM_VEC_PUSH(&chunk->words, word));
    }
    SM_TRY(read_element(chunk, &in, 0));
    for (size_t i = 0; i < chunk->types.count; i++)
        chunk->known[look_up(type_names, 1, SM_JFR_KNOWN_TYPES, chunk->types.at[i].name)] =
            &chunk->types.at[i];
    for (size_t i = 0; i < chunk->fields.count; i++)
        link_field(chunk, &chunk->fields.at[i]);
    return in.failed ? sm_jfr_fail(chunk, start, "the metadata is corrupt") : SM_OK;
}

/* A pool of constants does not state its size, so even those that we do not need are decoded. */
static sm_status read_checkpoint(sm_jfr_chunk *chunk, sm_jfr_cursor in)
{
    const char *start = in.at;
    for (int i = 0; i < 4; i++)
        sm_jfr_number(&in); /* time, duration, distance to the one before, and flags */
    for (uint64_t pools = read_count(&in); pools && !in.failed; pools--) {
        sm_jfr_type *type = sm_jfr_find_type(chunk, sm_jfr_number(&in));
        in.failed |= !type;
        for (uint64_t left = read_count(&in); type && left && !in.failed; left--) {
            uint64_t id = sm_jfr_number(&in);
            SM_TRY(sm_id_map_set(&type->constants, id, (uint32_t)(in.at - chunk->events.at)));
            sm_jfr_read(chunk, type, &in, NULL);
        }
    }
    return in.failed || in.at != in.end ? sm_jfr_fail(chunk, start, "these constants do not fit the metadata")
                                        : SM_OK;
}

/* An unfinished chunk's header does not say where the metadata and the checkpoints are, so they are found by
 * walking over the events. Later metadata holds all that the earlier does. */
sm_status sm_jfr_chunk_index(sm_jfr_chunk *chunk)
{
    sm_jfr_cursor rest = sm_jfr_cursor_at(chunk, 0), fields, metadata = {0};
    uint64_t type_id;
    while (sm_jfr_next_event(&rest, &type_id, &fields))
        metadata = type_id == METADATA ? fields : metadata;
    if (!chunk->is_cut && (rest.at != rest.end || !metadata.at))
        return sm_jfr_fail(chunk, rest.at,
                           rest.at != rest.end ? "this event's size does not fit its chunk"
                                               : "the chunk ends without metadata");
    SM_TRY(metadata.at ? read_metadata(chunk, metadata) : SM_OK);
    for (rest = sm_jfr_cursor_at(chunk, 0); metadata.at && sm_jfr_next_event(&rest, &type_id, &fields);) {
        sm_jfr_type *type = type_id > CHECKPOINT ? sm_jfr_find_type(chunk, type_id) : NULL;
        if (type)
            type->event_count++;
        SM_TRY(type_id == CHECKPOINT ? read_checkpoint(chunk, fields) : SM_OK);
    }
    return SM_OK;
}

void sm_jfr_chunk_fini(sm_jfr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->types.count; i++)
        sm_id_map_fini(&chunk->types.at[i].constants);
    SM_VEC_FINI(&chunk->types);
    SM_VEC_FINI(&chunk->fields);
    sm_id_map_fini(&chunk->type_rows);
    SM_VEC_FINI(&chunk->words);
    sm_arena_fini(&chunk->arena);
}
