/* Java Flight Recorder files, from the JDK or async-profiler: chunks end to end, each of which stands alone.
 * Only the events tell which metrics a file has, so shards report samples of one type, and route() gives
 * each its metric. */
#include "base/scan.h"
#include "read/common/batches.h"
#include "read/format.h"
#include "read/formats/jfr/chunk.h"

/* A header is big-endian words, and then a byte that is 0 once the chunk is finished. */
enum { MAGIC, SIZE, LAST_CHECKPOINT, METADATA, START_NS, DURATION_NS, START_TICKS, TICKS_PER_S, WORDS };
enum { HEADER_BYTES = 68, NS_PER_S = 1000000000 };
enum { CPU_INTERVAL_NS = 10000000, WALL_INTERVAL_NS = 50000000 }; /* async-profiler's defaults */
/* Kinds of event. The first have metrics, and the next two stand in for ALLOC in a chunk that has none. */
enum { OTHER, SAMPLES, CPU, WALL, ALLOC, LOCK, PARK, NEW_TLAB, OUTSIDE_TLAB, SETTING, KINDS };
/* A shard's values. The last is a lock's address, or the interval of wall samples if their chunk has it. */
enum { KIND, VALUE, EXTRA, CELLS };
enum { LEFT_OUT = INT32_MAX }; /* for a frame or a stack */

static const struct {
    const char *event, *metric, *unit;
    unsigned roles;
} kinds[KINDS] = {[SAMPLES] = {"jdk.ExecutionSample", "samples", "count", 0},
                  {"jdk.CPUTimeSample", "cpu", "ns", SM_ROLE_CPU},
                  {"profiler.WallClockSample", "wall", "ns", SM_ROLE_TIME},
                  {"jdk.ObjectAllocationSample", "alloc_space", "bytes", SM_ROLE_ALLOC_SPACE},
                  {"jdk.JavaMonitorEnter", "lock", "ns", 0},
                  {"jdk.ThreadPark", "park", "ns", 0},
                  {.event = "jdk.ObjectAllocationInNewTLAB"},
                  {.event = "jdk.ObjectAllocationOutsideTLAB"},
                  {.event = "jdk.ActiveSetting"}};

static const sm_damage_kind missing_constant = {
    "missing_constant", "the chunk does not define a stack or a method that it uses; it is [unknown]", false};

typedef struct reader {
    sm_sink *sink;
    const sm_file *file;
    uint64_t next_offset; /* belongs to the claim */
    int64_t start_ns, wall_interval_ns;
    sm_sample_type *any, *types[NEW_TLAB];
} reader;

/* Events that are alike but for their time and value. Unless rows are wanted, they are reported as one. */
typedef struct group_key {
    uint64_t kind, stack, thread, class;
} group_key;

typedef struct group {
    sm_event event;
    int64_t cells[CELLS];
} group;

typedef struct batch {
    uint64_t offset, header[WORDS];
    bool is_chunk;
    sm_jfr_chunk chunk;
    sm_id_map frames, stacks; /* by method and by stack: ours, or LEFT_OUT */
    SM_DICT(group_key) keys;
    SM_VEC(group) groups;
    int64_t period_ns, wall_interval_ns;
    sm_buffer bytes, sampled, first, second;
} batch;

static void batch_fini(void *state)
{
    batch *b = state;
    sm_jfr_chunk_fini(&b->chunk);
    sm_id_map_fini(&b->frames);
    sm_id_map_fini(&b->stacks);
    SM_DICT_FINI(&b->keys);
    SM_VEC_FINI(&b->groups);
    sm_buffer_fini(&b->bytes);
    sm_buffer_fini(&b->sampled);
    sm_buffer_fini(&b->first);
    sm_buffer_fini(&b->second);
}

static sm_evidence detect(sm_slice head)
{
    return sm_slice_equal(sm_slice_head(head, 4), SM_SLICE("FLR\0")) ? SM_YES : SM_NO;
}

/* An unfinished chunk may state no size, or that of its last flush; what follows is then not yet usable. */
static sm_status claim(void *context, void *state, bool *is_last, sm_error *error)
{
    reader *r = context;
    batch *b = state;
    batch_fini(b);
    *b = (batch){.offset = r->next_offset};
    sm_slice head;
    SM_TRY(sm_file_read(r->file, b->offset, HEADER_BYTES, &b->bytes, &head, error));
    for (size_t i = 0; i < WORDS; i++)
        b->header[i] = __builtin_bswap64(sm_scan_word(head.at + i * sizeof(uint64_t)));
    uint64_t left = r->file->size_bytes - b->offset, *size = &b->header[SIZE];
    bool is_open_ended = left < HEADER_BYTES || *size > left || !b->header[METADATA];
    b->is_chunk = memcmp(head.at, "FLR", left < 4 ? left : 4) == 0;
    b->chunk.is_cut = is_open_ended || head.at[sizeof b->header];
    *size = is_open_ended ? left : *size;
    if (!b->offset)
        r->start_ns = (int64_t)b->header[START_NS];
    r->next_offset += *size;
    SM_TRY(sm_file_read(r->file, r->next_offset, HEADER_BYTES, &b->bytes, &head, error));
    *is_last = *size < HEADER_BYTES || !head.size || (b->chunk.is_cut && !detect(head));
    return SM_OK;
}

static sm_slice symbol_of(const batch *b, uint64_t id, sm_buffer *space)
{
    return sm_jfr_text(&b->chunk, sm_jfr_constant(&b->chunk, SM_JFR_SYMBOLS, id).of[SM_JFR_TEXT], space);
}

static sm_slice class_name_of(const batch *b, uint64_t id, sm_buffer *space)
{
    return symbol_of(b, sm_jfr_constant(&b->chunk, SM_JFR_CLASSES, id).of[SM_JFR_SYMBOL], space);
}

/* Constants follow their events, so a cut chunk lacks some. Those events are left out. */
static sm_status note_missing(const batch *b, bool *is_left_out)
{
    *is_left_out = b->chunk.is_cut;
    return b->chunk.is_cut ? SM_OK : sm_sink_damage(b->chunk.sink, &missing_constant);
}

/* async-profiler gives native code an impossible descriptor, and its library as the class. It marks nothing
 * as hidden, so the glue of lambdas, whose names differ in each run, is also known by name. */
static sm_status read_method(batch *b, uint64_t id, sm_frame_id *frame, bool *is_left_out)
{
    sm_jfr_record method = sm_jfr_constant(&b->chunk, SM_JFR_METHODS, id);
    SM_TRY(method.is_defined ? SM_OK : note_missing(b, is_left_out));
    bool is_native = sm_slice_ends(symbol_of(b, method.of[SM_JFR_DESCRIPTOR], &b->second), ")L;");
    sm_frame_text text = {symbol_of(b, method.of[SM_JFR_SYMBOL], &b->second),
                          .module = class_name_of(b, method.of[SM_JFR_CLASS], &b->first)};
    bool is_hidden = method.of[SM_JFR_HIDDEN] || sm_slice_find(text.module, "$$Lambda") ||
                     sm_slice_starts(text.module, "java/lang/invoke/LambdaForm$");
    if (!is_native && text.module.size) {
        sm_buffer_replace(&b->first, 0, '/', '.');
        sm_buffer_char(&b->first, '.');
        sm_buffer_add(&b->first, text.name);
        text = (sm_frame_text){.name = sm_buffer_slice(&b->first)};
    }
    frame->row = LEFT_OUT;
    SM_TRY(is_hidden ? SM_OK : sm_sink_frame(b->chunk.sink, &text, frame));
    SM_TRY(*is_left_out ? SM_OK : sm_id_map_set(&b->frames, id, frame->row));
    return sm_sink_charge(b->chunk.sink, 1);
}

static sm_status read_stack(batch *b, uint64_t id, sm_stack_id *stack)
{
    sm_sink *sink = b->chunk.sink;
    sm_jfr_record trace = sm_jfr_constant(&b->chunk, SM_JFR_STACKS, id), place = {0};
    bool is_left_out = false;
    SM_TRY(trace.is_defined || !id ? SM_OK : note_missing(b, &is_left_out));
    sm_jfr_cursor in = sm_jfr_cursor_at(&b->chunk, trace.of[SM_JFR_FRAMES]);
    for (uint64_t left = trace.of[SM_JFR_FRAMES] ? sm_jfr_number(&in) : 0; left; left--) {
        sm_jfr_read(&b->chunk, b->chunk.known[SM_JFR_STACK_FRAMES], &in, &place);
        sm_frame_id frame = {sm_id_map_get(&b->frames, place.of[SM_JFR_METHOD])};
        SM_TRY(frame.row ? SM_OK : read_method(b, place.of[SM_JFR_METHOD], &frame, &is_left_out));
        if (frame.row != LEFT_OUT && sink->options->lines && (int32_t)place.of[SM_JFR_LINE] > 0) {
            sm_frame at_line = {sink->profile->frames.at[frame.row].function,
                                .line = (uint32_t)place.of[SM_JFR_LINE]};
            SM_TRY(sm_profile_frame(sink->profile, &at_line, &frame));
        }
        SM_TRY(frame.row == LEFT_OUT ? SM_OK : sm_sink_push(sink, frame));
    }
    SM_TRY(sink->frames.count ? SM_OK : sm_sink_push_text(sink, &(sm_frame_text){0}));
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, stack));
    stack->row = is_left_out ? LEFT_OUT : stack->row;
    return sm_id_map_set(&b->stacks, id, stack->row);
}

/* A virtual thread has no id of the system's. */
static sm_status add_group(batch *b, group_key key)
{
    sm_jfr_record thread = sm_jfr_constant(&b->chunk, SM_JFR_THREADS, key.thread);
    sm_event event = {SM_NULL, SM_NULL, thread.of[SM_JFR_ID] ? (int64_t)thread.of[SM_JFR_ID] : SM_NULL,
                      .stack = {sm_id_map_get(&b->stacks, key.stack)}};
    SM_TRY(event.stack.row ? SM_OK : read_stack(b, key.stack, &event.stack));
    sm_slice name = sm_jfr_text(&b->chunk, thread.of[SM_JFR_NAME], &b->first),
             class = class_name_of(b, key.class, &b->second);
    name = name.size ? name : sm_jfr_text(&b->chunk, thread.of[SM_JFR_OS_NAME], &b->first);
    sm_buffer_replace(&b->second, 0, '/', '.');
    SM_TRY(SM_SINK_LABELS(b->chunk.sink, &event.labels, SM_TEXT_LABEL("thread", name),
                          SM_NUMBER_LABEL("tid", event.tid), SM_TEXT_LABEL("class", class)));
    SM_TRY(sm_sink_charge(b->chunk.sink, 1));
    return SM_VEC_PUSH(&b->groups, (group){event, {(int64_t)key.kind, 0, b->wall_interval_ns}});
}

static sm_status report(const reader *r, sm_sink *sink, const group *same)
{
    return same->event.stack.row == LEFT_OUT ? SM_OK
                                             : sm_sink_sample(sink, r->any, &same->event, same->cells);
}

static int64_t ns_of(const batch *b, uint64_t ticks, uint64_t from_ns)
{
    __int128_t ns = (__int128_t)(int64_t)ticks * NS_PER_S / b->header[TICKS_PER_S] + (int64_t)from_ns;
    return ns == (int64_t)ns ? (int64_t)ns : SM_NULL;
}

/* The size of a new allocation buffer is a weight: it stands for all that will be allocated there. */
static sm_status read_event(const reader *r, batch *b, unsigned kind, const uint64_t *of)
{
    sm_sink *sink = b->chunk.sink;
    int64_t value = kind == CPU || kind == LOCK || kind == PARK
                        ? ns_of(b, of[SM_JFR_DURATION], 0)
                        : (int64_t)(of[SM_JFR_WEIGHT] ? of[SM_JFR_WEIGHT]
                                    : kind <= WALL    ? 1
                                                      : of[SM_JFR_SIZE]);
    bool is_labelled = sink->options->labels || sink->options->events;
    group_key key = {kind >= NEW_TLAB ? ALLOC : kind, of[SM_JFR_STACK], is_labelled * of[SM_JFR_THREAD],
                     is_labelled * of[SM_JFR_CLASS]};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&b->keys, &key, &row));
    SM_TRY(row < b->groups.count ? SM_OK : add_group(b, key));
    group *same = &b->groups.at[row];
    if (!sink->options->events)
        return __builtin_add_overflow(same->cells[VALUE], value, &same->cells[VALUE]) ? sm_sink_overflow(sink)
                                                                                      : SM_OK;
    same->event.ts =
        ns_of(b, of[SM_JFR_TIME] - b->header[START_TICKS], b->header[START_NS] - (uint64_t)r->start_ns);
    same->cells[VALUE] = value;
    same->cells[EXTRA] = kind == WALL ? b->wall_interval_ns : (int64_t)of[SM_JFR_ADDRESS];
    return report(r, sink, same);
}

/* The JDK states a period, such as "20 ms". async-profiler states the others, in its first chunk only. */
static sm_status read_setting(batch *b, const uint64_t *of)
{
    sm_slice name = sm_jfr_text(&b->chunk, of[SM_JFR_NAME], &b->first),
             unit = sm_jfr_text(&b->chunk, of[SM_JFR_TEXT], &b->second), digits = unit;
    const sm_jfr_type *type = sm_jfr_find_type(&b->chunk, of[SM_JFR_ID]);
    int64_t number = 0;
    bool is_cpu = sm_slice_is(unit, "cpu") || sm_slice_is(unit, "cpu-clock") || sm_slice_ends(unit, "timer");
    if (sm_slice_is(name, "event") && !is_cpu)
        sm_jfr_text(&b->chunk, of[SM_JFR_TEXT], &b->sampled);
    if (type && type->kind == SAMPLES && sm_slice_next(&unit, ' ', &digits) &&
        sm_parse_i64(digits, &number)) {
        if (sm_slice_is(name, "period") && number < NS_PER_S && sm_unit_ns(unit) <= NS_PER_S)
            b->period_ns = (number > 0) * number * sm_unit_ns(unit);
        b->period_ns = !sm_slice_is(name, "interval") ? b->period_ns : number ? number : CPU_INTERVAL_NS;
        if (sm_slice_is(name, "interval") || sm_slice_is(name, "wall"))
            b->wall_interval_ns = number ? number : WALL_INTERVAL_NS;
    }
    return sm_sink_charge(b->chunk.sink, 1);
}

static void find_kinds(sm_jfr_chunk *chunk)
{
    bool has_allocation_samples = false;
    for (uint8_t kind = SAMPLES; kind < KINDS; kind++) {
        for (size_t i = 0; i < chunk->types.count; i++) {
            sm_jfr_type *type = &chunk->types.at[i];
            if (sm_slice_is(type->name, kinds[kind].event) &&
                (kind < NEW_TLAB || kind == SETTING || !has_allocation_samples))
                type->kind = kind;
            has_allocation_samples |= type->kind == ALLOC && type->event_count;
        }
    }
}

static sm_status open_chunk(const reader *r, batch *b, sm_sink *sink)
{
    sink->place = b->offset;
    b->chunk.sink = sink;
    if (!b->is_chunk)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a chunk, which starts with FLR");
    if (b->chunk.is_cut && b->header[SIZE] < HEADER_BYTES)
        b->header[SIZE] = HEADER_BYTES;
    else if ((uint16_t)(b->header[MAGIC] >> 16) != 2)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "only version 2 of JFR, which OpenJDK writes, can be read");
    else if (b->header[SIZE] < HEADER_BYTES || b->header[SIZE] > UINT32_MAX || !b->header[TICKS_PER_S])
        return sm_sink_fail(sink, SM_ERR_FORMAT, "this chunk's header is corrupt");
    sink->place += HEADER_BYTES;
    SM_TRY(sm_file_read(r->file, sink->place, b->header[SIZE] - HEADER_BYTES, &b->bytes, &b->chunk.events,
                        sink->error));
    sm_sink_add_budget(sink, b->chunk.events.size);
    return sm_jfr_chunk_index(&b->chunk);
}

static sm_status read_chunk(void *context, void *state, sm_sink *sink)
{
    const reader *r = context;
    batch *b = state;
    sm_jfr_chunk *chunk = &b->chunk;
    SM_TRY(open_chunk(r, b, sink));
    find_kinds(chunk);
    /* Where async-profiler has no event for wall samples, they are those with another state than this. */
    sm_jfr_record state_0 = sm_jfr_constant(chunk, SM_JFR_STATES, 0);
    bool marks_wall = sm_slice_is(sm_jfr_text(chunk, state_0.of[SM_JFR_NAME], &b->first), "STATE_DEFAULT");
    sm_jfr_cursor rest = sm_jfr_cursor_at(chunk, 0), fields;
    const char *start = rest.at;
    for (uint64_t id; sm_jfr_next_event(&rest, &id, &fields); start = rest.at) {
        const sm_jfr_type *type = sm_jfr_find_type(chunk, id);
        if (!type || !type->kind)
            continue;
        sm_jfr_record event = {0};
        sm_jfr_read(chunk, type, &fields, &event);
        unsigned kind = type->kind == SAMPLES && marks_wall && event.of[SM_JFR_STATE] ? WALL : type->kind;
        SM_TRY(fields.failed     ? sm_jfr_fail(chunk, start, "this event does not fit the metadata")
               : kind == SETTING ? read_setting(b, event.of)
                                 : read_event(r, b, kind, event.of));
    }
    for (size_t i = 0; i < b->groups.count && !sink->options->events; i++)
        SM_TRY(report(r, sink, &b->groups.at[i]));
    return b->first.status || b->second.status || b->sampled.status ? SM_ERR_MEMORY : SM_OK;
}

static sm_status declare(reader *r, int64_t kind)
{
    sm_slice name = sm_slice_of(kinds[kind].metric), unit = sm_slice_of(kinds[kind].unit);
    sm_sample_type **type = &r->types[kind];
    SM_TRY(kind == ALLOC ? sm_sink_type_in_other_table(r->sink, SM_SLICE("allocations"), type)
                         : sm_sink_type(r->sink, kind < LOCK ? SM_TABLE_SAMPLES : SM_TABLE_SYNC, type));
    if (kind < LOCK)
        return sm_sink_type_metric(r->sink, *type, name, unit, kinds[kind].roles);
    static const sm_column_spec columns[] = {
        {.name = "duration"},
        {.name = "lock"},
        {"kind", SM_TYPE_ENUM, "How it waited", .states = "monitor,park"}};
    for (size_t i = 0; i < SM_COUNT(columns); i++)
        SM_TRY(sm_sink_type_column(r->sink, *type, &columns[i]));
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
    const batch *b = state;
    sm_source *source = sm_sink_source(r->sink);
    for (size_t i = 0; i < b->chunk.types.count; i++) {
        const sm_jfr_type *type = &b->chunk.types.at[i];
        if (!type->kind && type->has_stack && type->event_count)
            SM_TRY(sm_sink_pass_over(r->sink, type->name, type->event_count));
    }
    if (b->sampled.count)
        SM_TRY(sm_profile_string(r->sink->profile, sm_buffer_slice(&b->sampled), &source->period_name));
    source->period = b->period_ns && !b->sampled.count ? b->period_ns : source->period;
    r->wall_interval_ns = b->wall_interval_ns ? b->wall_interval_ns : r->wall_interval_ns;
    source->start_ns = r->start_ns;
    source->duration_ns = (int64_t)((uint64_t)source->duration_ns + b->header[DURATION_NS]);
    r->sink->place = b->offset + b->header[SIZE];
    return b->chunk.is_cut ? sm_sink_cut(r->sink) : SM_OK;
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
    SM_TRY(sm_batches_run(&(sm_batches){r, sizeof(batch), claim, NULL, read_chunk, join, batch_fini, route},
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
