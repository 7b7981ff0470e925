/* The Firefox Profiler's JSON, in its two forms:
 *
 *     processed  "samples": {"stack": [3, 5], "time": [0.6, 5.6], "length": 2}
 *     Gecko      "samples": {"schema": {"stack": 0, "time": 1}, "data": [[3, 0.6], [5, 5.6]]}
 *
 * Tables come in any order, and Python writes the names last, so all are kept until the end. Later versions
 * moved tables from the threads to `shared`. Gecko nests a profile for each child process, at first as a
 * string, and the old developer tools wrapped it all in `profile`. samply's sidecar is read as a process
 * whose threads are libraries. Within this file SM_ERR_NOT_FOUND means that a row is missing. */
#include <unistd.h>

#include "read/common/json_sink.h"
#include "read/common/stack_table.h"
#include "symbols/symbolize.h"

/* The columns that we read. Those up to CPU are kept in millionths, and STRINGS has rows of `texts`. */
enum { TIME = 1, TIME_DELTA, WEIGHT, CPU, STACK, PREFIX, PREFIX_OFFSET, FRAME, LOCATION, FUNC, ADDRESS, LIB };
enum { LINE = LIB + 1, INLINE_DEPTH, NAME, RESOURCE, FILE_NAME, SOURCE, START_LINE, START_COLUMN };
enum { RESOURCE_LIB = START_COLUMN + 1, RESOURCE_NAME, SOURCE_FILE, STRINGS, SYMBOLS, PAIRS, COLUMNS };
static const struct {
    const char *name;
    unsigned first; /* of its columns, which are in the order above */
    const char *keys[6];
} tables[] = {{"samples", TIME, {"time", "timeDeltas", "weight", "threadCPUDelta", "stack"}},
              {"samples", WEIGHT, {"duration"}}, /* before version 29 */
              {"stackTable", PREFIX, {"prefix", "prefixOffset", "frame"}},
              {"frameTable", LOCATION, {"location", "func", "address", "lib", "line", "inlineDepth"}},
              {"funcTable", NAME, {"name", "resource", "fileName", "source", "lineNumber", "columnNumber"}},
              {"resourceTable", RESOURCE_LIB, {"lib", "name"}},
              {"sources", SOURCE_FILE, {"filename"}}};

/* The strings and numbers that we read of a process, a thread or a library. */
enum { TITLE, PID, TID, PROCESS_NAME, WEIGHT_TYPE, PRODUCT, VERSION, START_TIME, INTERVAL, CPU_UNIT };
enum { TIME_UNIT = CPU_UNIT + 1, PATH, START, END, OFFSET, BUILD_ID, BREAKPAD_ID, DEBUG_ID, MEMBERS };
static const char *const member_names[MEMBERS] = {"name",
                                                  "pid",
                                                  "tid",
                                                  "processName",
                                                  "weightType",
                                                  "product",
                                                  "preprocessedProfileVersion",
                                                  "startTime",
                                                  "interval",
                                                  "threadCPUDelta",
                                                  "time",
                                                  "path",
                                                  "start",
                                                  "end",
                                                  "offset",
                                                  "codeId",
                                                  "breakpadId",
                                                  "debug_id"};

enum { PROCESS = 1, PROCESS_LIST, META, LIB_LIST, LIBRARY, THREAD_LIST, THREAD, SHARED, COUNTERS, EMBEDDED };
enum { MEMBER = EMBEDDED + 1, STRING_LIST, STRING, TABLE, LENGTH, COLUMN, ITEM, SCHEMA, POSITION, ROWS, ROW };
enum { CELL = ROW + 1, SYMBOL_LIST, SYMBOL, SYMBOL_NAME, PAIR_LIST, PAIR, HALF };
enum { SCALAR = SM_JSON_STRING | SM_JSON_NUMBER | SM_JSON_OR_SKIP };
static const sm_json_rule rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, PROCESS},
                                     {SM_JSON_TOP, NULL, SM_JSON_ARRAY, LIB_LIST},
                                     {PROCESS, "profile", SM_JSON_OBJECT, PROCESS},
                                     {PROCESS, "processes", SM_JSON_ARRAY, PROCESS_LIST},
                                     {PROCESS, "meta", SM_JSON_OBJECT, META},
                                     {PROCESS, "libs", SM_JSON_ARRAY, LIB_LIST},
                                     {PROCESS, "libs", SM_JSON_STRING, EMBEDDED},
                                     {PROCESS, "threads", SM_JSON_ARRAY, THREAD_LIST},
                                     {PROCESS, "shared", SM_JSON_OBJECT, SHARED},
                                     {PROCESS, "counters", SM_JSON_ARRAY, COUNTERS},
                                     {PROCESS, "string_table", SM_JSON_ARRAY, STRING_LIST},
                                     {PROCESS, "data", SM_JSON_ARRAY | SM_JSON_OR_SKIP, THREAD_LIST},
                                     {PROCESS_LIST, NULL, SM_JSON_OBJECT, PROCESS},
                                     {META, "sampleUnits", SM_JSON_OBJECT, META},
                                     {META, NULL, SCALAR, MEMBER},
                                     {LIB_LIST, NULL, SM_JSON_OBJECT, LIBRARY},
                                     {LIBRARY, NULL, SCALAR, MEMBER},
                                     {THREAD_LIST, NULL, SM_JSON_OBJECT, THREAD},
                                     {THREAD_LIST, NULL, SM_JSON_STRING, EMBEDDED},
                                     {SHARED, "stringArray", SM_JSON_ARRAY, STRING_LIST},
                                     {SHARED, NULL, SM_JSON_OBJECT | SM_JSON_OR_SKIP, TABLE},
                                     {THREAD, "stringArray", SM_JSON_ARRAY, STRING_LIST},
                                     {THREAD, "stringTable", SM_JSON_ARRAY, STRING_LIST},
                                     {THREAD, "libs", SM_JSON_ARRAY, LIB_LIST},
                                     {THREAD, "symbol_table", SM_JSON_ARRAY, SYMBOL_LIST},
                                     {THREAD, "known_addresses", SM_JSON_ARRAY, PAIR_LIST},
                                     {THREAD, "samples", SM_JSON_OBJECT, TABLE},
                                     {THREAD, NULL, SCALAR, MEMBER},
                                     {THREAD, NULL, SM_JSON_OBJECT, TABLE},
                                     {STRING_LIST, NULL, SM_JSON_STRING | SM_JSON_NULL, STRING},
                                     {TABLE, "schema", SM_JSON_OBJECT, SCHEMA},
                                     {TABLE, "data", SM_JSON_ARRAY, ROWS},
                                     {TABLE, "length", SM_JSON_NUMBER, LENGTH},
                                     {TABLE, "weightType", SM_JSON_STRING, MEMBER},
                                     {TABLE, NULL, SM_JSON_ARRAY | SM_JSON_OR_SKIP, COLUMN},
                                     {COLUMN, NULL, SM_JSON_ANY | SM_JSON_INTEGERS, ITEM},
                                     {SCHEMA, NULL, SM_JSON_NUMBER, POSITION},
                                     {ROWS, NULL, SM_JSON_ARRAY | SM_JSON_OR_SKIP, ROW},
                                     {ROW, NULL, SCALAR, CELL},
                                     {SYMBOL_LIST, NULL, SM_JSON_OBJECT, SYMBOL},
                                     {SYMBOL, "symbol", SM_JSON_NUMBER, SYMBOL_NAME},
                                     {PAIR_LIST, NULL, SM_JSON_ARRAY, PAIR},
                                     {PAIR, NULL, SM_JSON_NUMBER, HALF},
                                     {0}};

#define BAD INT64_MAX /* a cell that is no number, or too large */
enum { MILLION = 1000000, ROW_CELLS = 16, MAX_EMBEDDING = 2 };

typedef struct library {
    uint32_t members[MEMBERS];
    uint64_t start, end, offset;
} library;

/* A process or a thread. What a thread lacks, its process has. */
typedef struct part {
    struct part *outer, *next;
    uint64_t place;
    uint32_t members[MEMBERS]; /* rows of `texts` */
    sm_i64_vec columns[COLUMNS];
    SM_VEC(library) libs;
    bool has_samples; /* all of that table has been read */
    sm_stack_table stacks;
    sm_u32_vec frames;
} part;

typedef struct reader {
    sm_json_sink json;
    sm_json_parser *parser; /* that is calling */
    unsigned embedding;
    sm_pool texts; /* row 0 is empty */
    part *first, *last, *open, *sidecar;
    uint32_t *members; /* of the library in hand, or NULL */
    sm_slice table;    /* in hand; Gecko's rows wait in `cells` for a schema that may follow them */
    unsigned column, schema[ROW_CELLS];
    sm_i64_vec cells[ROW_CELLS];
    uint64_t row_count, length;

    part *thread, *process, *tables; /* whose samples are being reported */
    int64_t version, first_ns, last_ns;
    bool has_return_addresses; /* a caller's address is after its call */
} reader;

static int64_t cell_of(const sm_i64_vec *column, int64_t row)
{
    return (uint64_t)row < column->count ? column->at[row] : SM_NULL;
}

static int64_t cell(const reader *r, unsigned column, int64_t row)
{
    return cell_of(&(r->thread->columns[column].count ? r->thread : r->process)->columns[column], row);
}

/* `at` is NULL if there is no such string. */
static sm_slice string_at(const reader *r, int64_t index)
{
    return cell(r, STRINGS, index) == SM_NULL ? (sm_slice){0} : r->texts.at[cell(r, STRINGS, index)];
}

/* Without a shift, the whole part: samply calls the second user of an id "15104.1". */
static int64_t member_number(const reader *r, const part *p, unsigned member, int shift)
{
    sm_slice text = r->texts.at[p->members[member]];
    sm_decimal value;
    if (!shift)
        sm_slice_cut_last(&text, '.', &(sm_slice){0});
    return sm_parse_decimal(text, shift, 0, &value) ? SM_NULL : value.digits;
}

static bool cut_number(sm_slice *text, char separator, uint32_t *number)
{
    sm_slice before = *text, digits;
    uint64_t value;
    if (!text->size || !sm_slice_cut_last(&before, separator, &digits) || !sm_parse_u64(digits, &value))
        return false;
    *text = before;
    *number = (uint32_t)value;
    return true;
}

/* "NAME (in MODULE)", which more can follow; "NAME (URL:LINE:COLUMN)[SOURCE]"; a script's URL; or just a
 * name. */
static void split_location(sm_frame_text *text, uint32_t *column)
{
    sm_slice name = text->name, rest = sm_slice_head(name, name.size - 1);
    const char *in = sm_slice_find(name, " (in ");
    if (in && sm_slice_cut_last(&name, ')', &rest) && in < sm_slice_end(name)) {
        rest = sm_slice_between(in + strlen(" (in "), sm_slice_end(name));
        text->module =
            sm_slice_find(rest, ") (") ? sm_slice_between(rest.at, sm_slice_find(rest, ") (")) : rest;
        text->name.size = (size_t)(in - name.at);
        return;
    }
    uint32_t last, line;
    if (sm_slice_ends(text->name, "]") && cut_number(&rest, '[', &last) && sm_slice_find(rest, ":"))
        text->name = rest;
    bool has_group = sm_slice_ends(name = text->name, ")");
    name.size -= has_group;
    if (!cut_number(&name, ':', &last))
        return;
    bool has_column = cut_number(&name, ':', &line);
    for (rest = name; has_group && !sm_slice_ends(name, " ");) {
        if (!sm_slice_cut_last(&name, '(', &(sm_slice){0}))
            return;
    }
    text->file = sm_slice_from(rest, has_group ? name.size + 1 : 0);
    for (const char *arrow; (arrow = sm_slice_find(text->file, " -> "));) /* its loader comes first */
        text->file = sm_slice_between(arrow + strlen(" -> "), sm_slice_end(text->file));
    text->name = has_group && name.size > 1 ? sm_slice_trim_end(name) : text->file;
    text->start_line = has_column ? line : last;
    *column = has_column ? last : 0;
}

/* Gives the row of the frame's library, or SM_NULL. */
static int64_t describe_func(const reader *r, int64_t frame, sm_frame_text *text, uint32_t *column)
{
    int64_t func = cell(r, FUNC, frame), resource = cell(r, RESOURCE, func), file = cell(r, FILE_NAME, func);
    text->name = string_at(r, cell(r, NAME, func));
    text->file = string_at(r, file != SM_NULL ? file : cell(r, SOURCE_FILE, cell(r, SOURCE, func)));
    text->module = string_at(r, text->file.size ? SM_NULL : cell(r, RESOURCE_NAME, resource));
    text->address = (uint64_t)cell(r, ADDRESS, frame);
    text->is_inlined = cell(r, INLINE_DEPTH, frame) > 0;
    /* Python gives the line at which each thread first met the function. */
    if (!sm_slice_is(r->texts.at[r->process->members[PRODUCT]], "Python"))
        text->start_line = (uint32_t)sm_clamp(cell(r, START_LINE, func), 0, UINT32_MAX);
    *column = (uint32_t)sm_clamp(cell(r, START_COLUMN, func), 0, UINT32_MAX);
    if (r->version < 18 && text->start_line) /* a column pushed the line into the file's name */
        cut_number(&text->file, ':', &text->start_line);
    return cell(r, LIB, frame) != SM_NULL ? cell(r, LIB, frame) : cell(r, RESOURCE_LIB, resource);
}

static sm_status intern(const reader *r, sm_slice text, sm_string_id *id)
{
    SM_TRY(sm_sink_charge_text(r->json.sink, text.size));
    return text.size ? sm_profile_string(r->json.sink->profile, text, id) : SM_OK;
}

/* The sidecar has pairs of an address and a symbol, in order of address. */
static sm_status name_from_sidecar(const reader *r, const library *lib, int64_t address, sm_slice *name)
{
    for (const part *known = r->sidecar; known && !name->size; known = known->next) {
        SM_TRY(sm_sink_charge(r->json.sink, 1));
        const sm_i64_vec *pairs = &known->columns[PAIRS];
        size_t low = 0, high = known->members[DEBUG_ID] == lib->members[BREAKPAD_ID] ? pairs->count / 2 : 0;
        while (high - low > 1)
            *(pairs->at[(low + high) / 2 * 2] <= address ? &low : &high) = (low + high) / 2;
        int64_t symbol = high && pairs->at[2 * low] == address ? pairs->at[2 * low + 1] : SM_NULL;
        int64_t row = cell_of(&r->sidecar->columns[STRINGS], cell_of(&known->columns[SYMBOLS], symbol));
        *name = r->texts.at[row == SM_NULL ? 0 : row];
    }
    return SM_OK;
}

static sm_status place_in_library(const reader *r, const library *lib, sm_frame_text *text, sm_frame *frame)
{
    sm_slice path = r->texts.at[lib->members[PATH]], name = r->texts.at[lib->members[TITLE]];
    text->module = !name.size || sm_slice_equal(sm_slice_basename(path), name) ? path : name;
    if (text->address > UINT32_MAX)
        return SM_OK;
    sm_mapping mapping = {.end = UINT32_MAX, .load_bias = SM_BIAS_OF_FIRST_SEGMENT};
    frame->address = text->address;
    SM_TRY(name_from_sidecar(r, lib, (int64_t)text->address, &text->name));
    SM_TRY(intern(r, text->module, &mapping.path));
    SM_TRY(intern(r, r->texts.at[lib->members[BUILD_ID]], &mapping.build_id));
    return sm_profile_mapping(r->json.sink->profile, &mapping, &frame->mapping);
}

static sm_status build_frame(const reader *r, int64_t row, bool is_after_call, sm_frame_id *id)
{
    const part *owner = r->thread->libs.count ? r->thread : r->process;
    sm_frame_text text = {.name = string_at(r, cell(r, LOCATION, row))};
    sm_function function = {0};
    bool is_gecko = text.name.at;
    uint64_t lib = (uint64_t)(is_gecko ? SM_NULL : describe_func(r, row, &text, &function.column)), address;
    SM_TRY(text.name.at ? sm_sink_charge_text(r->json.sink, text.name.size + owner->libs.count)
                        : SM_ERR_NOT_FOUND);
    if (sm_slice_starts(text.name, "0x") && sm_parse_hex(sm_slice_from(text.name, 2), &address)) {
        text.name.size = 0;
        for (size_t i = 0; is_gecko && i < owner->libs.count; i++) {
            if (address >= owner->libs.at[i].start && address < owner->libs.at[i].end)
                lib = i;
        }
        text.address = is_gecko && lib < owner->libs.count
                           ? address - owner->libs.at[lib].start + owner->libs.at[lib].offset
                           : text.address;
    } else if (text.name.size && r->version < 4) {
        split_location(&text, &function.column);
    }
    text.address -= is_after_call && text.address;
    sm_frame frame = {.line = (uint32_t)sm_clamp(cell(r, LINE, row), 0, UINT32_MAX),
                      .inlined = text.is_inlined};
    if (lib < owner->libs.count)
        SM_TRY(place_in_library(r, &owner->libs.at[lib], &text, &frame));
    function.line = text.start_line;
    SM_TRY(intern(r, text.name, &function.name));
    SM_TRY(intern(r, text.file, &function.file));
    SM_TRY(intern(r, text.module, &function.module));
    return sm_sink_frame_in(r->json.sink, function, frame, id);
}

/* Each stack and frame of the file is two here: 2n as a caller, and 2n + 1 as a leaf, where that differs. */
static sm_status extend(void *context, uint32_t frame, sm_stack_id *stack)
{
    const reader *r = context;
    sm_frame_id id = {r->tables->frames.at[frame]};
    if (!id.row)
        SM_TRY(build_frame(r, frame / 2, r->has_return_addresses && frame % 2 == 0, &id));
    r->tables->frames.at[frame] = id.row;
    return sm_profile_stack(r->json.sink->profile, *stack, id, stack);
}

/* A row that refers to nothing gets no node. */
static sm_status index_stacks(reader *r, part *p)
{
    p->stacks = (sm_stack_table){.extend = extend, .context = r};
    SM_TRY(SM_VEC_COVER(&p->frames, 2 * (p->columns[FUNC].count + p->columns[LOCATION].count)));
    for (int64_t row = 0; row < (int64_t)p->columns[FRAME].count; row++) {
        int64_t offset = cell_of(&p->columns[PREFIX_OFFSET], row), frame = p->columns[FRAME].at[row];
        int64_t parent = offset > 0 ? row - offset : cell_of(&p->columns[PREFIX], row);
        bool is_root = !offset || (parent == SM_NULL && row < (int64_t)p->columns[PREFIX].count);
        bool is_sound = (is_root || (uint64_t)parent <= INT32_MAX) && (uint64_t)frame < p->frames.count / 2;
        for (int is_leaf = 0; is_sound && is_leaf <= r->has_return_addresses; is_leaf++) {
            sm_stack_node *node;
            SM_TRY(sm_stack_table_node(&p->stacks, (uint64_t)(2 * row + is_leaf), &node));
            *node = (sm_stack_node){is_root ? SM_NO_PARENT : 2 * (uint64_t)parent,
                                    (uint32_t)(2 * frame + is_leaf), 0};
        }
    }
    return SM_OK;
}

/* A sample's values are its weight and its CPU time. Millionths of a weight in ms are ns, and have no places.
 */
static sm_status declare(const reader *r, sm_sink *sink, sm_sample_type **type, unsigned *places)
{
    sm_slice weight = r->texts.at[r->thread->columns[WEIGHT].count ? r->thread->members[WEIGHT_TYPE] : 0];
    sm_slice unit = r->texts.at[r->process->members[CPU_UNIT]];
    bool is_time = sm_slice_is(weight, "tracing-ms"), is_cycles = sm_slice_ends(unit, "cycles");
    *places = is_time ? 0 : SM_MAX_PLACES;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, type));
    SM_TRY(sm_sink_type_metric(sink, *type,
                               is_time       ? SM_SLICE("wall")
                               : weight.size ? weight
                                             : SM_SLICE("samples"),
                               sm_slice_of(is_time                        ? "ns"
                                           : sm_slice_is(weight, "bytes") ? "bytes"
                                                                          : "count"),
                               is_time ? SM_ROLE_TIME : 0));
    unit = is_cycles ? SM_SLICE("count") : sm_slice_is(unit, "µs") ? SM_SLICE("us") : unit;
    if (!r->thread->columns[CPU].count || !(is_cycles || sm_unit_ns(unit)))
        return sm_sink_pass_over(sink, SM_SLICE("CPU times of unknown unit"), r->thread->columns[CPU].count);
    /* Profilers that tell the CPU time sample a thread whether or not it runs. */
    sm_sink_source(sink)->period = sm_clamp(member_number(r, r->process, INTERVAL, 6), 0, INT64_MAX);
    SM_TRY(intern(r, SM_SLICE("wall"), &sm_sink_source(sink)->period_name));
    SM_TRY(intern(r, SM_SLICE("ns"), &sm_sink_source(sink)->period_unit));
    return sm_sink_type_metric(sink, *type, sm_slice_of(is_cycles ? "cycles" : "cpu"), unit,
                               is_cycles ? 0 : SM_ROLE_CPU);
}

static sm_decimal amount(int64_t digits, unsigned places)
{
    for (; places && digits % 10 == 0; places--)
        digits /= 10;
    return (sm_decimal){digits, places};
}

/* `*ns` is the time of the sample before, or at first the start of the process. */
static void find_time(reader *r, int64_t row, int64_t start_ns, int64_t *ns)
{
    bool is_delta = r->thread->columns[TIME_DELTA].count;
    int64_t time = cell(r, is_delta ? TIME_DELTA : TIME, row), base = is_delta ? *ns : start_ns;
    if (time == SM_NULL || time == BAD || base == SM_NULL || __builtin_add_overflow(base, time, ns))
        *ns = SM_NULL;
    r->first_ns = *ns != SM_NULL && *ns < r->first_ns ? *ns : r->first_ns;
    r->last_ns = *ns > r->last_ns ? *ns : r->last_ns;
}

static sm_status report_thread(reader *r, sm_sink *sink, uint32_t index, int64_t start_ns)
{
    const part *t = r->thread;
    sm_sample_type *type;
    unsigned places;
    sm_event event = {start_ns, member_number(r, t, PID, 0), member_number(r, t, TID, 0),
                      .thread_index = index};
    sink->place = t->place;
    r->tables = t->columns[FRAME].count ? r->thread : r->process;
    r->version = member_number(r, r->process, VERSION, 0);
    r->has_return_addresses = sink->options->addresses && r->version < 38;
    SM_TRY(r->tables->stacks.extend ? SM_OK : index_stacks(r, r->tables));
    SM_TRY(declare(r, sink, &type, &places));
    SM_TRY(SM_SINK_LABELS(sink, &event.labels, SM_NUMBER_LABEL("pid", event.pid),
                          SM_NUMBER_LABEL("tid", event.tid),
                          SM_TEXT_LABEL("process", r->texts.at[t->members[PROCESS_NAME]]),
                          SM_TEXT_LABEL("thread", r->texts.at[t->members[TITLE]])));
    for (int64_t row = 0; row < (int64_t)t->columns[STACK].count; row++) {
        int64_t weight = t->columns[WEIGHT].count ? cell(r, WEIGHT, row) : MILLION, cpu = cell(r, CPU, row);
        if (weight == SM_NULL || weight == BAD || cpu == BAD)
            return sm_sink_fail(sink, SM_ERR_LIMIT,
                                "a weight or CPU time of this thread is no number, or too large");
        int64_t stack = cell(r, STACK, row);
        uint64_t node =
            (uint64_t)stack > INT32_MAX ? UINT64_MAX - 1 : 2 * (uint64_t)stack + r->has_return_addresses;
        SM_TRY(sm_stack_table_resolve(&r->tables->stacks, sink->profile,
                                      stack == SM_NULL ? SM_NO_PARENT : node, &event.stack));
        find_time(r, row, start_ns, &event.ts);
        SM_TRY(sm_sink_decimal_sample(sink, type, &event,
                                      (sm_decimal[]){amount(weight, places), amount(cpu, SM_MAX_PLACES)}));
    }
    return SM_OK;
}

/* Of a file that `is_cut`, the samples before the first whose stack is missing. */
static sm_status report(reader *r, sm_sink *sink, bool is_cut)
{
    int64_t origin_ns = SM_NULL, start_ns;
    uint32_t index = 0;
    sm_status status = SM_OK;
    r->first_ns = INT64_MAX;
    r->last_ns = SM_NULL;
    for (r->thread = r->first; r->thread && !status; r->thread = r->thread->next) {
        if (!r->thread->has_samples || !(r->process = r->thread->outer) || !r->thread->columns[STACK].count)
            continue;
        start_ns = member_number(r, r->process, START_TIME, 6);
        origin_ns = index ? origin_ns : start_ns;
        /* A profile of sizes has offsets in a file in place of times. */
        if (__builtin_sub_overflow(start_ns, origin_ns, &start_ns) ||
            sm_slice_is(r->texts.at[r->process->members[TIME_UNIT]], "bytes"))
            start_ns = SM_NULL;
        status = report_thread(r, sink, ++index, start_ns);
    }
    if (status == SM_ERR_FORMAT || (status == SM_ERR_NOT_FOUND && !is_cut))
        return sm_sink_fail(sink, SM_ERR_FORMAT, "a stack of this thread %s",
                            status == SM_ERR_FORMAT ? "is its own caller"
                                                    : "refers to a row that the tables lack");
    SM_TRY(status == SM_ERR_NOT_FOUND ? SM_OK : status);
    if (!sink->has_samples)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            is_cut ? "it is cut short before any thread is whole" : "no thread has samples");
    if (r->last_ns == SM_NULL || __builtin_sub_overflow(r->last_ns, r->first_ns, &start_ns))
        return SM_OK;
    sm_sink_source(sink)->duration_ns = start_ns;
    /* A start before 2001 counts from the machine's boot. */
    if (origin_ns >= sm_power_of_ten(18) && !__builtin_add_overflow(origin_ns, r->first_ns, &start_ns))
        sm_sink_source(sink)->start_ns = start_ns;
    return sm_sink_shift_times(sink, r->first_ns);
}

static unsigned find_column(const reader *r, sm_slice key)
{
    for (size_t t = 0; t < SM_COUNT(tables); t++) {
        for (unsigned i = 0; i < SM_COUNT(tables[t].keys) && tables[t].keys[i]; i++) {
            if (sm_slice_is(key, tables[t].keys[i]) && sm_slice_is(r->table, tables[t].name))
                return tables[t].first + i;
        }
    }
    return 0;
}

static int64_t number_of(const sm_json_event *event, int shift)
{
    sm_decimal value;
    if (event->type != SM_JSON_NUMBER)
        return event->type == SM_JSON_NULL ? SM_NULL : BAD;
    return sm_json_decimal(event->token, shift, 0, &value) ? BAD : value.digits;
}

static sm_status read_member(reader *r, sm_slice key, sm_slice text)
{
    unsigned member = 0;
    while (member < MEMBERS && !sm_slice_is(key, member_names[member]))
        member++;
    if (member == MEMBERS || (r->table.at && !sm_slice_is(r->table, "samples")))
        return SM_OK;
    /* The last two spell one UUID differently, and the first has an age after it. */
    char uuid[32];
    size_t count = 0;
    for (size_t i = 0; member >= BREAKPAD_ID && i < text.size && count < sizeof uuid; i++) {
        uuid[count] = (char)(text.at[i] | 0x20);
        count += text.at[i] != '-';
    }
    return sm_pool_intern(&r->texts, count ? (sm_slice){uuid, count} : text,
                          &(r->members ? r->members : r->open->members)[member]);
}

static sm_status pad(sm_i64_vec *column, size_t count)
{
    while (column->count < count)
        SM_TRY(SM_VEC_PUSH(column, SM_NULL));
    return SM_OK;
}

static sm_status end_table(reader *r)
{
    for (size_t position = 0; position < ROW_CELLS; position++) {
        unsigned column = r->schema[position];
        sm_i64_vec *cells = &r->cells[position];
        /* A short row has nulls at its end. Amounts that no row has are not offered. */
        SM_TRY(pad(cells, column > CPU ? r->row_count : 0));
        for (int64_t *at = cells->at; column && at && at < cells->at + cells->count; at++)
            SM_TRY(
                SM_VEC_PUSH(&r->open->columns[column], column > CPU && *at != SM_NULL ? *at / MILLION : *at));
        cells->count = r->schema[position] = 0;
    }
    sm_slice name = r->table;
    r->table.at = NULL;
    r->open->has_samples |= sm_slice_is(name, "samples");
    bool is_data =
        sm_slice_is(name, "markers") || sm_slice_is(name, "jsTracer") || sm_slice_ends(name, "Allocations");
    return is_data ? sm_sink_pass_over(r->json.sink, name, r->length ? r->length : r->row_count) : SM_OK;
}

static sm_status end(reader *r, const sm_json_event *event)
{
    if (event->node == LIBRARY) {
        library *lib = &r->open->libs.at[r->open->libs.count - 1];
        sm_parse_u64(r->texts.at[lib->members[START]], &lib->start);
        sm_parse_u64(r->texts.at[lib->members[END]], &lib->end);
        sm_parse_u64(r->texts.at[lib->members[OFFSET]], &lib->offset);
        r->members = NULL;
    }
    r->open = event->node == PROCESS || event->node == THREAD ? r->open->outer : r->open;
    r->row_count = event->node == ROWS ? event->index : r->row_count;
    if (event->node == COUNTERS)
        return sm_sink_pass_over(r->json.sink, SM_SLICE("counters"), event->index);
    return event->node == TABLE ? end_table(r) : SM_OK;
}

static sm_json_handler handle;

/* Reads a JSON text that is not the input's own. */
static sm_status read_text(reader *r, sm_slice text)
{
    sm_json_parser *outer = r->parser, *parser = calloc(1, sizeof *parser);
    if (!parser)
        return SM_ERR_MEMORY;
    uint64_t place = 0;
    bool is_cut = false;
    r->parser = parser;
    sm_status status = sm_json_parser_init(parser, rules, handle, r, &place);
    status = status                           ? status
             : ++r->embedding > MAX_EMBEDDING ? SM_ERR_FORMAT
                                              : sm_json_parser_feed(parser, text);
    status = status ? status : sm_json_parser_finish(parser, &is_cut);
    sm_json_parser_fini(parser);
    free(parser);
    r->embedding--;
    r->parser = outer;
    return is_cut || status == SM_ERR_FORMAT
               ? sm_sink_fail(r->json.sink, SM_ERR_FORMAT, "the JSON in this string is broken")
               : status;
}

static sm_status handle(void *context, const sm_json_event *event)
{
    reader *r = context;
    part *p = r->open;
    uint32_t row = 0;
    if (event->type == SM_JSON_END)
        return end(r, event);
    if (!p && event->node != PROCESS)
        return sm_sink_fail(r->json.sink, SM_ERR_FORMAT, "expected an object with `meta` and `threads`");
    switch (event->node) {
    case PROCESS:
    case THREAD:
        if (!(r->open = malloc(sizeof *p)))
            return SM_ERR_MEMORY;
        *r->open = (part){p, .place = r->json.sink->place};
        r->last = *(r->last ? &r->last->next : &r->first) = r->open;
        return sm_sink_charge(r->json.sink, sizeof *p / sizeof(uint64_t));
    case EMBEDDED:
        return read_text(r, event->text);
    case MEMBER:
        return read_member(r, event->key, event->text);
    case LIBRARY:
        SM_TRY(SM_VEC_PUSH(&p->libs, (library){0}));
        r->members = p->libs.at[p->libs.count - 1].members;
        break;
    case STRING:
        SM_TRY(event->type == SM_JSON_STRING ? sm_pool_intern(&r->texts, event->text, &row) : SM_OK);
        return SM_VEC_PUSH(&p->columns[STRINGS], row);
    case TABLE:
        SM_TRY(sm_pool_intern(&r->texts, event->key, &row));
        r->table = r->texts.at[row];
        r->row_count = r->length = 0;
        break;
    case LENGTH:
        r->length = (uint64_t)sm_clamp(number_of(event, 0), 0, UINT32_MAX);
        break;
    case COLUMN:
    case ROW:
        r->row_count = event->node == ROW ? event->index : r->row_count;
        if (event->node == ROW ? sm_slice_is(r->table, "markers") : !(r->column = find_column(r, event->key)))
            sm_json_parser_skip(r->parser);
        break;
    case ITEM:
        if (!(event->type & (SM_JSON_NUMBER | SM_JSON_NULL | SM_JSON_INTEGERS)))
            return sm_sink_fail(r->json.sink, SM_ERR_FORMAT, "expected a number in %s", r->table.at);
        for (size_t i = 0; event->type == SM_JSON_INTEGERS && i < event->integer_count; i++)
            SM_TRY(SM_VEC_PUSH(&p->columns[r->column],
                               event->integers[i].value * (r->column > CPU ? 1 : MILLION)));
        return event->type == SM_JSON_INTEGERS
                   ? SM_OK
                   : SM_VEC_PUSH(&p->columns[r->column], number_of(event, r->column > CPU ? 0 : 6));
    case POSITION:
        if ((uint64_t)number_of(event, 0) < ROW_CELLS)
            r->schema[number_of(event, 0)] = find_column(r, event->key);
        break;
    case CELL:
        SM_TRY(event->index < ROW_CELLS ? pad(&r->cells[event->index], r->row_count) : SM_OK);
        return event->index < ROW_CELLS ? SM_VEC_PUSH(&r->cells[event->index], number_of(event, 6)) : SM_OK;
    case SYMBOL_NAME:
    case HALF:
        return SM_VEC_PUSH(&p->columns[event->node == HALF ? PAIRS : SYMBOLS], number_of(event, 0));
    }
    return SM_OK;
}

/* samply replaces the last extension: "a.json.gz" has "a.json.syms.json". */
static sm_status read_sidecar(reader *r, sm_sink *sink)
{
    static const sm_damage_kind broken = {"bad_sidecar", "its .syms.json file is broken, and was not used",
                                          false};
    sm_slice stem = sm_slice_basename(sm_slice_of(sink->name));
    sm_slice_cut_last(&stem, '.', &(sm_slice){0});
    sm_buffer path = {0}, text = {0};
    sm_buffer_printf(&path, "%.*s.syms.json", (int)(sm_slice_end(stem) - sink->name), sink->name);
    part *last = r->last;
    sm_status status = path.status;
    if (last && access(sm_buffer_string(&path), F_OK) == 0) {
        r->open = NULL;
        r->members = NULL;
        r->table.at = NULL;
        status = sm_input_read_whole(sm_buffer_string(&path), &text, sink->error);
        status = status ? status : read_text(r, sm_buffer_slice(&text));
        r->sidecar = status ? NULL : last->next;
    }
    sm_buffer_fini(&path);
    sm_buffer_fini(&text);
    return status == SM_ERR_FORMAT ? sm_sink_damage(sink, &broken) : status;
}

static sm_evidence weigh(void *context, const sm_json_event *event)
{
    (void)context;
    bool is_ours = sm_slice_is(event->key, member_names[VERSION]) || sm_slice_is(event->key, "stackwalk") ||
                   sm_slice_is(event->key, "frameTable") || event->node == PAIR_LIST;
    return is_ours ? SM_YES : SM_NO;
}

static sm_evidence detect(sm_slice head)
{
    return sm_slice_starts(sm_slice_trim(head), "{") ? sm_json_evidence(head, rules, weigh, NULL) : SM_NO;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->parser = &r->json.parser;
    SM_TRY(sm_pool_intern(&r->texts, SM_SLICE(""), &(uint32_t){0}));
    return sm_json_sink_init(&r->json, sink, rules, handle, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    sm_sink_add_budget(sink, sink->place);
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    SM_TRY(is_cut ? sm_sink_cut(sink) : SM_OK);
    if (r->last && r->last->members[DEBUG_ID]) /* a sidecar in a folder is no run, and no mistake */
        return SM_OK;
    SM_TRY(read_sidecar(r, sink));
    return report(r, sink, is_cut);
}

static void reader_fini(void *state)
{
    reader *r = state;
    for (part *p; (p = r->first); free(p)) {
        r->first = p->next;
        for (size_t column = 0; column < COLUMNS; column++)
            SM_VEC_FINI(&p->columns[column]);
        SM_VEC_FINI(&p->libs);
        SM_VEC_FINI(&p->frames);
        sm_stack_table_fini(&p->stacks);
    }
    for (size_t position = 0; position < ROW_CELLS; position++)
        SM_VEC_FINI(&r->cells[position]);
    sm_pool_fini(&r->texts);
    sm_json_sink_fini(&r->json);
}

const sm_format sm_format_firefox = {
    .name = "firefox",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
};
