/* Java Flight Recorder files, from the JDK or async-profiler: chunks end to end, each of which stands alone.
 *
 * After a chunk's header come events, each a size, a type and its fields. Type 0 is the metadata, which gives
 * the layout of every other type. Type 1 is a checkpoint, which defines constants, often after the events
 * that use them. Ids of types and constants hold for one chunk only.
 *
 * Only the events tell which metrics a file has, so shards report samples of one type, and route() gives
 * each its metric. */
#include "base/dates.h"
#include "base/scan.h"
#include "read/common/batches.h"
#include "read/common/id_map.h"
#include "read/format.h"

/* A header is big-endian words, and then a byte that is 0 once the chunk is finished. */
enum { MAGIC, CHUNK_BYTES, CHECKPOINT_AT, METADATA_AT, START_NS, LENGTH_NS, START_TICKS, TICKS_PER_S, WORDS };
enum { HEADER_BYTES = 68, MAX_NESTING = 16, MAX_WORD_BYTES = 256 };
enum { METADATA, CHECKPOINT };
enum { NULL_STRING, EMPTY_STRING, POOLED_STRING, UTF8, UTF16, LATIN1 };

/* The next four enums have lists with their entries' names, in order from 1. A bar joins alternatives. */
enum { STRUCT, NUMBER, BYTE, FLOAT, DOUBLE, STRING, ENCODINGS };
static const char encoding_names[] = "long|int|short|char boolean|byte float double java.lang.String";

/* The types that we know by name. */
enum { STRINGS = 1, SYMBOLS, CLASSES, METHODS, STACKS, THREADS, STATES, STACK_FRAMES, KNOWN_TYPES };
static const char type_names[] =
    "java.lang.String jdk.types.Symbol java.lang.Class jdk.types.Method "
    "jdk.types.StackTrace java.lang.Thread jdk.types.ThreadState jdk.types.StackFrame";

/* The fields that we use, in whichever type. */
enum { THREAD = 1, STACK, CLASS, METHOD, SYMBOL, DESCRIPTOR, STATE };         /* ids of constants */
enum { TIME = STATE + 1, DURATION, WEIGHT, SIZE, ADDRESS, LINE, HIDDEN, ID }; /* other numbers */
enum { FRAMES = ID + 1, TEXT, NAME, OS_NAME, KEYS }; /* their value is where they start in the events */
static const char key_names[] =
    "eventThread|sampledThread stackTrace type|objectClass|monitorClass|parkedClass method name descriptor "
    "state startTime duration|samplingPeriod weight|tlabSize|samples allocationSize address lineNumber "
    "hidden id|osThreadId frames string|value name|javaName osName";

/* Kinds of event. The first have metrics, and TLAB stands in for ALLOC in a chunk that has none. */
enum { OTHER, SAMPLES, CPU, WALL, ALLOC, LOCK, PARK, TLAB, SETTING, KINDS };
static const char event_names[] =
    "jdk.ExecutionSample jdk.CPUTimeSample profiler.WallClockSample jdk.ObjectAllocationSample "
    "jdk.JavaMonitorEnter jdk.ThreadPark jdk.ObjectAllocationInNewTLAB|jdk.ObjectAllocationOutsideTLAB "
    "jdk.ActiveSetting";

enum { CPU_INTERVAL_NS = 10000000, WALL_INTERVAL_NS = 50000000 }; /* async-profiler's defaults */
/* A shard's values. The last is a lock's address, or the interval of wall samples if their chunk has it. */
enum { KIND, VALUE, EXTRA, CELLS };
enum { LEFT_OUT = INT32_MAX }; /* for a frame or a stack */

static const struct {
    const char *name, *unit;
    unsigned roles;
} metrics[TLAB] = {[SAMPLES] = {"samples", "count", 0},
                   [CPU] = {"cpu", "ns", SM_ROLE_CPU},
                   [WALL] = {"wall", "ns", SM_ROLE_TIME},
                   [ALLOC] = {"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE},
                   [LOCK] = {"lock", "ns", 0},
                   [PARK] = {"park", "ns", 0}};

static const sm_damage_kind missing_constant = {
    "missing_constant", "the chunk does not define a stack or a method that it uses; it is [unknown]", false};

typedef struct record {
    uint64_t of[KEYS]; /* 0 for the fields that it lacks */
    bool is_defined;
} record;

typedef struct layout {
    sm_slice name;
    uint32_t first_field, field_count, event_count;
    uint8_t encoding, kind;
    bool has_stack;
    sm_id_map constants; /* where each starts */
} layout;

typedef struct field {
    sm_slice name;
    uint64_t type_id;
    const layout *type;
    bool is_constant, is_array;
    uint8_t key, encoding;
} field;

/* After a fault it stays at the end, and gives zeros. */
typedef struct cursor {
    const char *at, *end;
    bool failed;
} cursor;

typedef struct reader {
    sm_sink *sink;
    const sm_file *file;
    uint64_t next_offset; /* belongs to the claim */
    int64_t start_ns, wall_interval_ns;
    sm_sample_type *any, *types[TLAB];
} reader;

/* Events that are alike but for their time and value. Unless rows are wanted, they are reported as one. */
typedef struct group_key {
    uint64_t kind, stack, thread, class;
} group_key;

typedef struct group {
    sm_event event;
    int64_t cells[CELLS];
} group;

/* Looking things up in it adds to the sink's charged steps without a check. */
typedef struct chunk {
    sm_sink *sink; /* its place is where the events start */
    uint64_t offset, size, header[WORDS];
    bool has_magic, is_cut, has_allocation_samples;
    sm_slice events; /* under 4 GiB, and followed by SM_SCAN_PAD readable bytes */

    SM_VEC(sm_slice) words; /* of the metadata */
    sm_arena arena;
    SM_VEC(layout) types;
    SM_VEC(field) fields;
    sm_id_map type_rows; /* plus one */
    const layout *known[KNOWN_TYPES];

    sm_id_map frames, stacks; /* by method and by stack: ours, or LEFT_OUT */
    SM_DICT(group_key) keys;
    SM_VEC(group) groups;
    int64_t period_ns, wall_interval_ns;
    sm_buffer bytes, sampled, first, second;
} chunk;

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

static sm_status fail_at(const chunk *c, const char *at, const char *fault)
{
    c->sink->place += (uint64_t)(at - c->events.at);
    return sm_sink_fail(c->sink, SM_ERR_FORMAT, "%s", fault);
}

static inline cursor cursor_at(const chunk *c, uint64_t offset)
{
    return (cursor){c->events.at + offset, sm_slice_end(c->events), false};
}

static inline void skip(cursor *in, uint64_t size)
{
    in->failed |= size > (uint64_t)(in->end - in->at);
    in->at = in->failed ? in->end : in->at + size;
}

/* Seven bits a byte, lowest first, and all eight of a ninth. */
static inline uint64_t read_number(cursor *in)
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
static uint64_t read_count(cursor *in)
{
    uint64_t count = read_number(in);
    in->failed |= count > (uint64_t)(in->end - in->at);
    return in->failed ? 0 : count;
}

/* Takes an event off `rest`, unless none is left or the next is not whole. `fields` follow the type. */
static bool next_event(cursor *rest, uint64_t *type_id, cursor *fields)
{
    *fields = *rest;
    uint64_t size = read_number(fields);
    *type_id = read_number(fields);
    if (fields->failed || size < (uint64_t)(fields->at - rest->at) || size > (uint64_t)(rest->end - rest->at))
        return false;
    fields->end = rest->at += size;
    return true;
}

static layout *find_type(const chunk *c, uint64_t id)
{
    uint32_t row = sm_id_map_get(&c->type_rows, id);
    return row ? &c->types.at[row - 1] : NULL;
}

/* Appends the string, unless `text` is NULL. If it is a constant, returns where that starts instead. */
static uint32_t read_string(const chunk *c, cursor *in, sm_buffer *text)
{
    uint64_t form = read_number(in), number = form >= POOLED_STRING ? read_number(in) : 0;
    in->failed |= form > LATIN1;
    if (form == POOLED_STRING)
        return c->known[STRINGS] ? sm_id_map_get(&c->known[STRINGS]->constants, number) : 0;
    for (; number && !in->failed; number--) {
        uint16_t unit = form == UTF16 ? (uint16_t)read_number(in) : (unsigned char)*in->at;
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

/* The string of a record's field, as UTF-8. It replaces what `space` holds. */
static sm_slice text_of(const chunk *c, uint64_t field_value, sm_buffer *space)
{
    space->count = 0;
    for (int step = 0; step < 2 && field_value; step++) {
        cursor in = cursor_at(c, field_value);
        field_value = read_string(c, &in, space);
    }
    c->sink->charged_steps += space->count / SM_SINK_TEXT_BYTES_PER_STEP;
    return sm_buffer_slice(space);
}

/* Sets the fields that the type has, and leaves the record's others alone. Every value takes a byte or more,
 * so no layout makes the work outgrow the input.
 * NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static void read_value(const chunk *c, const layout *type, cursor *in, record *into, unsigned depth)
{
    unsigned encoding = type ? type->encoding : STRUCT;
    if (encoding == NUMBER)
        read_number(in);
    else if (encoding == STRING)
        read_string(c, in, NULL);
    else if (encoding != STRUCT)
        skip(in, encoding == BYTE ? 1 : encoding == FLOAT ? sizeof(float) : sizeof(double));
    else
        in->failed |= !type || !type->field_count || depth > MAX_NESTING;
    for (uint32_t i = 0; encoding == STRUCT && !in->failed && i < type->field_count; i++) {
        const field *f = &c->fields.at[type->first_field + i];
        bool is_number = f->encoding == NUMBER && !f->is_array;
        uint64_t value = is_number             ? read_number(in)
                         : f->encoding == BYTE ? (unsigned char)*in->at
                                               : (uint64_t)(in->at - c->events.at);
        for (uint64_t left = f->is_array ? read_count(in) : !is_number; left && !in->failed; left--)
            read_value(c, f->type, in, NULL, depth + 1);
        if (into)
            into->of[f->key] = value;
    }
}

static record constant_of(const chunk *c, unsigned known_type, uint64_t id)
{
    const layout *type = c->known[known_type];
    uint32_t offset = type ? sm_id_map_get(&type->constants, id) : 0;
    record constant = {.is_defined = offset};
    cursor in = cursor_at(c, offset);
    if (offset)
        read_value(c, type, &in, &constant, 0);
    c->sink->charged_steps += ((uint64_t)(in.at - c->events.at) - offset) / SM_SINK_TEXT_BYTES_PER_STEP;
    return constant;
}

static sm_slice read_word(const chunk *c, cursor *in)
{
    uint64_t index = read_number(in);
    in->failed |= index >= c->words.count;
    return in->failed ? SM_SLICE("") : sm_slice_head(c->words.at[index], MAX_WORD_BYTES);
}

/* The metadata is a tree like XML: root, metadata, class, field. Annotations and settings are not needed.
 * NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static sm_status read_element(chunk *c, cursor *in, unsigned depth)
{
    sm_slice element = read_word(c, in);
    field own = {.name = SM_SLICE("")};
    bool is_class = sm_slice_is(element, "class");
    for (uint64_t left = read_count(in); left && !in->failed; left--) {
        sm_slice key = read_word(c, in), value = read_word(c, in);
        own.name = sm_slice_is(key, "name") ? value : own.name;
        in->failed |= sm_slice_is(key, is_class ? "id" : "class") && !sm_parse_u64(value, &own.type_id);
        own.is_constant |= sm_slice_is(key, "constantPool") && sm_slice_is(value, "true");
        own.is_array |= sm_slice_is(key, "dimension") && !sm_slice_is(value, "0");
    }
    if (is_class) {
        layout type = {own.name, (uint32_t)c->fields.count,
                       .encoding = look_up(encoding_names, NUMBER, ENCODINGS, own.name),
                       .kind = look_up(event_names, SAMPLES, KINDS, own.name)};
        SM_TRY(SM_VEC_PUSH(&c->types, type));
        SM_TRY(sm_id_map_set(&c->type_rows, own.type_id, (uint32_t)c->types.count));
    } else if (sm_slice_is(element, "field") && c->types.count) {
        SM_TRY(SM_VEC_PUSH(&c->fields, own));
        c->types.at[c->types.count - 1].field_count++;
        c->types.at[c->types.count - 1].has_stack |= sm_slice_is(own.name, "stackTrace");
    }
    in->failed |= depth > MAX_NESTING;
    for (uint64_t left = read_count(in); left && !in->failed; left--)
        SM_TRY(read_element(c, in, depth + 1));
    return SM_OK;
}

/* A field gets a key only if it has that key's shape. */
static void link_field(const chunk *c, field *f)
{
    static const layout id = {.encoding = NUMBER};
    f->type = f->is_constant ? &id : find_type(c, f->type_id);
    f->encoding = f->type ? f->type->encoding : STRUCT;
    if (f->is_array)
        f->key = f->type && !f->encoding && f->type == c->known[STACK_FRAMES] ? FRAMES : 0;
    else if (f->encoding == STRING)
        f->key = look_up(key_names, TEXT, KEYS, f->name);
    else if (f->encoding == NUMBER || f->encoding == BYTE)
        f->key = look_up(key_names, THREAD, FRAMES, f->name);
}

static sm_status read_metadata(chunk *c, cursor in)
{
    const char *start = in.at;
    for (int i = 0; i < 3; i++)
        read_number(&in); /* time, duration and id */
    for (uint64_t left = read_count(&in); left && !in.failed; left--) {
        sm_slice word;
        c->sink->text.count = 0;
        read_string(c, &in, &c->sink->text);
        SM_TRY(sm_arena_keep(&c->arena, &c->sink->text, &word));
        SM_TRY(SM_VEC_PUSH(&c->words, word));
    }
    SM_TRY(read_element(c, &in, 0));
    for (size_t i = 0; i < c->types.count; i++)
        c->known[look_up(type_names, 1, KNOWN_TYPES, c->types.at[i].name)] = &c->types.at[i];
    for (size_t i = 0; i < c->fields.count; i++)
        link_field(c, &c->fields.at[i]);
    return in.failed ? fail_at(c, start, "the metadata is corrupt") : SM_OK;
}

/* A pool of constants does not state its size, so even those that we do not need are decoded. */
static sm_status read_checkpoint(chunk *c, cursor in)
{
    const char *start = in.at;
    for (int i = 0; i < 4; i++)
        read_number(&in); /* time, duration, distance to the one before, and flags */
    for (uint64_t pools = read_count(&in); pools && !in.failed; pools--) {
        layout *type = find_type(c, read_number(&in));
        in.failed |= !type;
        for (uint64_t left = read_count(&in); type && left && !in.failed; left--) {
            uint64_t id = read_number(&in);
            SM_TRY(sm_id_map_set(&type->constants, id, (uint32_t)(in.at - c->events.at)));
            read_value(c, type, &in, NULL, 0);
        }
    }
    return in.failed || in.at != in.end ? fail_at(c, start, "these constants do not fit the metadata")
                                        : SM_OK;
}

/* An unfinished chunk's header does not say where the metadata and the checkpoints are, so they are found by
 * walking over the events. Later metadata holds all that the earlier does. */
static sm_status index_chunk(chunk *c)
{
    cursor rest = cursor_at(c, 0), fields, metadata = {0};
    uint64_t type_id;
    while (next_event(&rest, &type_id, &fields))
        metadata = type_id == METADATA ? fields : metadata;
    if (!c->is_cut && rest.at != rest.end)
        return fail_at(c, rest.at, "this event's size does not fit its chunk");
    if (!metadata.at)
        return c->is_cut ? SM_OK : fail_at(c, rest.at, "the chunk ends without metadata");
    SM_TRY(read_metadata(c, metadata));
    for (rest = cursor_at(c, 0); next_event(&rest, &type_id, &fields);) {
        layout *type = type_id > CHECKPOINT ? find_type(c, type_id) : NULL;
        if (type) {
            type->event_count++;
            c->has_allocation_samples |= type->kind == ALLOC;
        }
        SM_TRY(type_id == CHECKPOINT ? read_checkpoint(c, fields) : SM_OK);
    }
    return SM_OK;
}

static void chunk_fini(void *state)
{
    chunk *c = state;
    for (size_t i = 0; i < c->types.count; i++)
        sm_id_map_fini(&c->types.at[i].constants);
    SM_VEC_FINI(&c->types);
    SM_VEC_FINI(&c->fields);
    sm_id_map_fini(&c->type_rows);
    SM_VEC_FINI(&c->words);
    sm_arena_fini(&c->arena);
    sm_id_map_fini(&c->frames);
    sm_id_map_fini(&c->stacks);
    SM_DICT_FINI(&c->keys);
    SM_VEC_FINI(&c->groups);
    sm_buffer_fini(&c->bytes);
    sm_buffer_fini(&c->sampled);
    sm_buffer_fini(&c->first);
    sm_buffer_fini(&c->second);
}

static sm_evidence detect(sm_slice head)
{
    return sm_slice_equal(sm_slice_head(head, 4), SM_SLICE("FLR\0")) ? SM_YES : SM_NO;
}

/* An unfinished chunk may state no size, or that of its last flush; what follows is then not yet usable. */
static sm_status claim(void *context, void *state, bool *is_last, sm_error *error)
{
    reader *r = context;
    chunk *c = state;
    chunk_fini(c);
    *c = (chunk){.offset = r->next_offset};
    sm_slice head;
    SM_TRY(sm_file_read(r->file, c->offset, HEADER_BYTES, &c->bytes, &head, error));
    for (size_t i = 0; i < WORDS; i++)
        c->header[i] = __builtin_bswap64(sm_scan_word(head.at + i * sizeof(uint64_t)));
    uint64_t left = r->file->size_bytes - c->offset;
    bool is_open_ended = left < HEADER_BYTES || c->header[CHUNK_BYTES] > left || !c->header[METADATA_AT];
    c->has_magic = memcmp(head.at, "FLR", left < 4 ? left : 4) == 0;
    c->is_cut = is_open_ended || head.at[sizeof c->header];
    c->size = is_open_ended ? left : c->header[CHUNK_BYTES];
    if (!c->offset)
        r->start_ns = (int64_t)c->header[START_NS];
    r->next_offset += c->size;
    SM_TRY(sm_file_read(r->file, r->next_offset, HEADER_BYTES, &c->bytes, &head, error));
    *is_last = c->size < HEADER_BYTES || !head.size || (c->is_cut && !detect(head));
    return SM_OK;
}

static sm_slice symbol_of(const chunk *c, uint64_t id, sm_buffer *space)
{
    return text_of(c, constant_of(c, SYMBOLS, id).of[TEXT], space);
}

static sm_slice class_name_of(const chunk *c, uint64_t id, sm_buffer *space)
{
    return symbol_of(c, constant_of(c, CLASSES, id).of[SYMBOL], space);
}

/* Constants follow their events, so a cut chunk lacks some. Those events are left out. */
static sm_status note_missing(const chunk *c, bool *is_left_out)
{
    *is_left_out = c->is_cut;
    return c->is_cut ? SM_OK : sm_sink_damage(c->sink, &missing_constant);
}

/* async-profiler gives native code an impossible descriptor, and its library as the class. It marks nothing
 * as hidden, so the glue of lambdas, whose names differ in each run, is also known by name. */
static sm_status read_method(chunk *c, uint64_t id, sm_frame_id *frame, bool *is_left_out)
{
    record method = constant_of(c, METHODS, id);
    SM_TRY(method.is_defined ? SM_OK : note_missing(c, is_left_out));
    bool is_native = sm_slice_ends(symbol_of(c, method.of[DESCRIPTOR], &c->second), ")L;");
    sm_frame_text text = {symbol_of(c, method.of[SYMBOL], &c->second),
                          .module = class_name_of(c, method.of[CLASS], &c->first)};
    bool is_hidden = method.of[HIDDEN] || sm_slice_find(text.module, "$$Lambda") ||
                     sm_slice_starts(text.module, "java/lang/invoke/LambdaForm$");
    if (!is_native && text.module.size) {
        sm_buffer_replace(&c->first, 0, '/', '.');
        sm_buffer_char(&c->first, '.');
        sm_buffer_add(&c->first, text.name);
        text = (sm_frame_text){.name = sm_buffer_slice(&c->first)};
    }
    frame->row = LEFT_OUT;
    SM_TRY(is_hidden ? SM_OK : sm_sink_frame(c->sink, &text, frame));
    SM_TRY(*is_left_out ? SM_OK : sm_id_map_set(&c->frames, id, frame->row));
    return sm_sink_charge(c->sink, 1);
}

static sm_status read_stack(chunk *c, uint64_t id, sm_stack_id *stack)
{
    sm_sink *sink = c->sink;
    record trace = constant_of(c, STACKS, id), place = {0};
    bool is_left_out = false;
    SM_TRY(trace.is_defined || !id ? SM_OK : note_missing(c, &is_left_out));
    cursor in = cursor_at(c, trace.of[FRAMES]);
    for (uint64_t left = trace.of[FRAMES] ? read_number(&in) : 0; left; left--) {
        read_value(c, c->known[STACK_FRAMES], &in, &place, 0);
        sm_frame_id frame = {sm_id_map_get(&c->frames, place.of[METHOD])};
        SM_TRY(frame.row ? SM_OK : read_method(c, place.of[METHOD], &frame, &is_left_out));
        if (frame.row != LEFT_OUT && sink->options->lines && (int32_t)place.of[LINE] > 0) {
            sm_frame at_line = {sink->profile->frames.at[frame.row].function,
                                .line = (uint32_t)place.of[LINE]};
            SM_TRY(sm_profile_frame(sink->profile, &at_line, &frame));
        }
        SM_TRY(frame.row == LEFT_OUT ? SM_OK : sm_sink_push(sink, frame));
    }
    SM_TRY(sink->frames.count ? SM_OK : sm_sink_push_text(sink, &(sm_frame_text){0}));
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, stack));
    stack->row = is_left_out ? LEFT_OUT : stack->row;
    return sm_id_map_set(&c->stacks, id, stack->row);
}

/* A virtual thread has no id of the system's. */
static sm_status add_group(chunk *c, group_key key)
{
    record thread = constant_of(c, THREADS, key.thread);
    sm_event event = {SM_NULL, SM_NULL, thread.of[ID] ? (int64_t)thread.of[ID] : SM_NULL,
                      .stack = {sm_id_map_get(&c->stacks, key.stack)}};
    SM_TRY(event.stack.row ? SM_OK : read_stack(c, key.stack, &event.stack));
    sm_slice name = text_of(c, thread.of[NAME], &c->first), class = class_name_of(c, key.class, &c->second);
    name = name.size ? name : text_of(c, thread.of[OS_NAME], &c->first);
    sm_buffer_replace(&c->second, 0, '/', '.');
    SM_TRY(SM_SINK_LABELS(c->sink, &event.labels, SM_TEXT_LABEL("thread", name),
                          SM_NUMBER_LABEL("tid", event.tid), SM_TEXT_LABEL("class", class)));
    SM_TRY(sm_sink_charge(c->sink, 1));
    return SM_VEC_PUSH(&c->groups, (group){event, {(int64_t)key.kind, 0, c->wall_interval_ns}});
}

static sm_status report(const reader *r, sm_sink *sink, const group *same)
{
    return same->event.stack.row == LEFT_OUT ? SM_OK
                                             : sm_sink_sample(sink, r->any, &same->event, same->cells);
}

static int64_t ns_of(const chunk *c, uint64_t ticks, uint64_t from_ns)
{
    __int128_t ns = (__int128_t)(int64_t)ticks * SM_NS_PER_S / c->header[TICKS_PER_S] + (int64_t)from_ns;
    return ns == (int64_t)ns ? (int64_t)ns : SM_NULL;
}

/* The size of a new allocation buffer is a weight: it stands for all that will be allocated there. */
static sm_status read_event(const reader *r, chunk *c, unsigned kind, const uint64_t *of)
{
    sm_sink *sink = c->sink;
    uint64_t weight = of[WEIGHT] ? of[WEIGHT] : kind <= WALL ? 1 : of[SIZE];
    int64_t value = kind == CPU || kind == LOCK || kind == PARK ? ns_of(c, of[DURATION], 0) : (int64_t)weight;
    bool is_labelled = sink->options->labels || sink->options->events;
    group_key key = {kind, of[STACK], is_labelled * of[THREAD], is_labelled * of[CLASS]};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&c->keys, &key, &row));
    SM_TRY(row < c->groups.count ? SM_OK : add_group(c, key));
    group *same = &c->groups.at[row];
    if (!sink->options->events)
        return __builtin_add_overflow(same->cells[VALUE], value, &same->cells[VALUE]) ? sm_sink_overflow(sink)
                                                                                      : SM_OK;
    same->event.ts = ns_of(c, of[TIME] - c->header[START_TICKS], c->header[START_NS] - (uint64_t)r->start_ns);
    same->cells[VALUE] = value;
    same->cells[EXTRA] = kind == WALL ? c->wall_interval_ns : (int64_t)of[ADDRESS];
    return report(r, sink, same);
}

/* The JDK states a period, such as "20 ms". async-profiler states the others, in its first chunk only. */
static sm_status read_setting(chunk *c, const uint64_t *of)
{
    sm_slice name = text_of(c, of[NAME], &c->first), unit = text_of(c, of[TEXT], &c->second), digits = unit;
    const layout *type = find_type(c, of[ID]);
    int64_t number = 0;
    bool is_cpu = sm_slice_is(unit, "cpu") || sm_slice_is(unit, "cpu-clock") || sm_slice_ends(unit, "timer");
    if (sm_slice_is(name, "event") && !is_cpu)
        text_of(c, of[TEXT], &c->sampled);
    if (type && type->kind == SAMPLES && sm_slice_next(&unit, ' ', &digits) &&
        sm_parse_i64(digits, &number)) {
        if (sm_slice_is(name, "period") && number < SM_NS_PER_S && sm_unit_ns(unit) <= SM_NS_PER_S)
            c->period_ns = (number > 0) * number * sm_unit_ns(unit);
        c->period_ns = !sm_slice_is(name, "interval") ? c->period_ns : number ? number : CPU_INTERVAL_NS;
        if (sm_slice_is(name, "interval") || sm_slice_is(name, "wall"))
            c->wall_interval_ns = number ? number : WALL_INTERVAL_NS;
    }
    return sm_sink_charge(c->sink, 1);
}

static sm_status open_chunk(const reader *r, chunk *c, sm_sink *sink)
{
    sink->place = c->offset;
    c->sink = sink;
    if (!c->has_magic)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a chunk, which starts with FLR");
    if (c->is_cut && c->size < HEADER_BYTES)
        c->size = HEADER_BYTES;
    else if ((uint16_t)(c->header[MAGIC] >> 16) != 2)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "only version 2 of JFR, which OpenJDK writes, can be read");
    else if (c->size < HEADER_BYTES || c->size > UINT32_MAX || !c->header[TICKS_PER_S])
        return sm_sink_fail(sink, SM_ERR_FORMAT, "this chunk's header is corrupt");
    sink->place += HEADER_BYTES;
    SM_TRY(sm_file_read(r->file, sink->place, c->size - HEADER_BYTES, &c->bytes, &c->events, sink->error));
    sm_sink_add_budget(sink, c->events.size);
    return index_chunk(c);
}

static sm_status read_chunk(void *context, void *state, sm_sink *sink)
{
    const reader *r = context;
    chunk *c = state;
    SM_TRY(open_chunk(r, c, sink));
    /* Where async-profiler has no event for wall samples, they are those with another state than this. */
    record state_0 = constant_of(c, STATES, 0);
    bool marks_wall = sm_slice_is(text_of(c, state_0.of[NAME], &c->first), "STATE_DEFAULT");
    cursor rest = cursor_at(c, 0), fields;
    const char *start = rest.at;
    for (uint64_t id; next_event(&rest, &id, &fields); start = rest.at) {
        layout *type = find_type(c, id);
        if (type && type->kind == TLAB)
            type->kind = c->has_allocation_samples ? OTHER : ALLOC;
        if (!type || !type->kind)
            continue;
        record event = {0};
        read_value(c, type, &fields, &event, 0);
        unsigned kind = type->kind == SAMPLES && marks_wall && event.of[STATE] ? WALL : type->kind;
        SM_TRY(fields.failed     ? fail_at(c, start, "this event does not fit the metadata")
               : kind == SETTING ? read_setting(c, event.of)
                                 : read_event(r, c, kind, event.of));
    }
    for (size_t i = 0; i < c->groups.count && !sink->options->events; i++)
        SM_TRY(report(r, sink, &c->groups.at[i]));
    return c->first.status || c->second.status || c->sampled.status ? SM_ERR_MEMORY : SM_OK;
}

static sm_status declare(reader *r, int64_t kind)
{
    sm_slice name = sm_slice_of(metrics[kind].name), unit = sm_slice_of(metrics[kind].unit);
    sm_sample_type **type = &r->types[kind];
    SM_TRY(kind == ALLOC ? sm_sink_type_in_other_table(r->sink, SM_SLICE("allocations"), type)
                         : sm_sink_type(r->sink, kind < LOCK ? SM_TABLE_SAMPLES : SM_TABLE_SYNC, type));
    if (kind < LOCK)
        return sm_sink_type_metric(r->sink, *type, name, unit, metrics[kind].roles);
    static const sm_column_spec how = {"kind", SM_TYPE_ENUM, "How it waited", .states = "monitor,park"};
    SM_TRY(sm_sink_type_column(r->sink, *type, &(sm_column_spec){.name = "duration"}));
    SM_TRY(sm_sink_type_column(r->sink, *type, &(sm_column_spec){.name = "lock"}));
    SM_TRY(sm_sink_type_column(r->sink, *type, &how));
    return sm_sink_type_rule(r->sink, *type, name, unit, 0, (sm_event_rule){.kinds = 1U << (kind - LOCK)});
}

static sm_status route(void *context, sm_sink *sink, const sm_sample_type *any, const sm_event *event,
                       const sm_decimal *cells)
{
    (void)any;
    reader *r = context;
    int64_t kind = cells[KIND].digits, value = cells[VALUE].digits, extra = cells[EXTRA].digits;
    SM_TRY(r->types[kind] ? SM_OK : declare(r, kind));
    if (kind == WALL) {
        r->wall_interval_ns = extra ? extra : r->wall_interval_ns;
        sink->profile->metrics.at[r->types[WALL]->values.at[0].metric.row].estimated |= !r->wall_interval_ns;
        if (__builtin_mul_overflow(value, r->wall_interval_ns ? r->wall_interval_ns : WALL_INTERVAL_NS,
                                   &value))
            return sm_sink_overflow(sink);
    }
    return sm_sink_sample(sink, r->types[kind], event, (int64_t[]){value, extra, kind - LOCK});
}

static sm_status join(void *context, void *state)
{
    reader *r = context;
    const chunk *c = state;
    sm_source *source = sm_sink_source(r->sink);
    for (size_t i = 0; i < c->types.count; i++) {
        const layout *type = &c->types.at[i];
        if (!type->kind && type->has_stack && type->event_count)
            SM_TRY(sm_sink_pass_over(r->sink, type->name, type->event_count));
    }
    if (c->sampled.count)
        SM_TRY(sm_profile_string(r->sink->profile, sm_buffer_slice(&c->sampled), &source->period_name));
    source->period = c->period_ns && !c->sampled.count ? c->period_ns : source->period;
    r->wall_interval_ns = c->wall_interval_ns ? c->wall_interval_ns : r->wall_interval_ns;
    source->start_ns = r->start_ns;
    source->duration_ns = (int64_t)((uint64_t)source->duration_ns + c->header[LENGTH_NS]);
    r->sink->place = c->offset + c->size;
    return c->is_cut ? sm_sink_cut(r->sink) : SM_OK;
}

static sm_status read_file(void *state, sm_sink *sink, const sm_file *file)
{
    reader *r = state;
    *r = (reader){sink, .file = file};
    sm_source *source = sm_sink_source(sink);
    sink->rows_are_final = true;
    SM_TRY(sm_profile_string(sink->profile, SM_SLICE("cpu"), &source->period_name));
    SM_TRY(sm_sink_type_without_events(sink, &r->any));
    for (int i = 0; i < CELLS; i++)
        SM_TRY(sm_sink_type_column(sink, r->any, &(sm_column_spec){.name = ""}));
    SM_TRY(sm_batches_run(&(sm_batches){r, sizeof(chunk), claim, NULL, read_chunk, join, chunk_fini, route},
                          sink));
    SM_TRY(sink->profile->metrics.count ? SM_OK : declare(r, SAMPLES));
    for (int kind = PARK; kind >= SAMPLES; kind--) {
        if (r->types[kind])
            sink->profile->default_metric = r->types[kind]->rules.at[0].metric;
    }
    if (r->types[CPU] && !r->types[WALL])
        sink->profile->metrics.at[r->types[CPU]->rules.at[0].metric.row].roles |= SM_ROLE_TIME;
    return source->period ? sm_profile_string(sink->profile, SM_SLICE("ns"), &source->period_unit) : SM_OK;
}

const sm_format sm_format_jfr = {
    .name = "jfr",
    .kind = SM_RANDOM_ACCESS,
    .detail = SM_DETAIL_LINES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .read_file = read_file,
};
