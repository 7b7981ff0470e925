/* Chrome's trace events: an array of these, bare or as an object's "traceEvents".
 *
 *     {"ph": "X", "name": "parse", "pid": 1, "tid": 2, "ts": 10.5, "dur": 3}      a slice; or a B and an E
 *     {"ph": "b", "name": "fetch", "cat": "net", "id": 7, "ts": 11}               asynchronous, until an e
 *     {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "main"}}
 *     {"ph": "P", "name": "ProfileChunk", "pid": 1, "id": "0x1", "args": {"data": {"cpuProfile": ...}}}
 *
 * The object can also have "samples", whose "sf" is a key of its "stackFrames". Times are in microseconds. A
 * bare array need not be closed, so that a writer can only ever append. Numbers may be written as strings,
 * and other events keep anything at all in `args`. */
#include <inttypes.h>

#include "codec/caveats.h"
#include "read/common/json_sink.h"
#include "read/formats/trace_event/trace.h"
#include "read/formats/v8/fields.h"

enum {
    DOCUMENT = SM_V8_FIELDS,
    METADATA,
    SOURCE,
    CAVEATS,
    SYSTEM_TRACE,
    EVENTS,
    BARE_EVENTS,
    SAMPLES,
    STACK_FRAMES,
    EVENT,
    STACK_FRAME,
    ARGS,
    DATA,
    LINES,
    ID2,
    PHASE,
    PID,
    TID,
    TS,
    DURATION,
    /* The rest are copied as text, unless they are members of the event itself. */
    NAME,
    CATEGORY,
    ID,
    LOCAL_ID,
    SCOPE,
    FRAME_ID,
    PARENT_ID,
    WEIGHT,
    ARGUMENT,
    FILE_NAME,
    LINE,
    COLUMN,
    START_LINE,
    START_COLUMN,
    PROFILER,
    NODES
};

#define SCALAR (SM_JSON_NUMBER | SM_JSON_STRING)
/* A key that means something else, or nothing, when its value has another type. */
#define IF_OF_TYPE(parent, key, types, node)         \
    {                                                \
        parent, key, (types) | SM_JSON_OR_SKIP, node \
    }

static const sm_json_rule rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
                                     {SM_JSON_TOP, NULL, SM_JSON_ARRAY, BARE_EVENTS},
                                     {DOCUMENT, "traceEvents", SM_JSON_ARRAY, EVENTS},
                                     {DOCUMENT, SM_CAVEATS_KEY, SM_JSON_STRING, CAVEATS},
                                     IF_OF_TYPE(DOCUMENT, "samples", SM_JSON_ARRAY, SAMPLES),
                                     IF_OF_TYPE(DOCUMENT, "stackFrames", SM_JSON_OBJECT, STACK_FRAMES),
                                     IF_OF_TYPE(DOCUMENT, "systemTraceEvents", SM_JSON_STRING, SYSTEM_TRACE),
                                     IF_OF_TYPE(DOCUMENT, "metadata", SM_JSON_OBJECT, METADATA),
                                     IF_OF_TYPE(METADATA, "source", SM_JSON_STRING, SOURCE),
                                     {EVENTS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
                                     {BARE_EVENTS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
                                     {SAMPLES, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
                                     {EVENT, "ph", SM_JSON_STRING, PHASE},
                                     {EVENT, "name", SCALAR, NAME},
                                     {EVENT, "pid", SCALAR, PID},
                                     {EVENT, "tid", SCALAR, TID},
                                     {EVENT, "ts", SCALAR, TS},
                                     {EVENT, "dur", SCALAR, DURATION},
                                     IF_OF_TYPE(EVENT, "cat", SCALAR, CATEGORY),
                                     IF_OF_TYPE(EVENT, "args", SM_JSON_OBJECT, ARGS),
                                     IF_OF_TYPE(EVENT, "id", SCALAR, ID),
                                     IF_OF_TYPE(EVENT, "id2", SM_JSON_OBJECT, ID2),
                                     IF_OF_TYPE(EVENT, "scope", SCALAR, SCOPE),
                                     IF_OF_TYPE(EVENT, "sf", SCALAR, FRAME_ID),
                                     IF_OF_TYPE(EVENT, "weight", SCALAR, WEIGHT),
                                     IF_OF_TYPE(ID2, "global", SCALAR, ID),
                                     IF_OF_TYPE(ID2, "local", SCALAR, LOCAL_ID),
                                     IF_OF_TYPE(ARGS, "name", SCALAR, ARGUMENT),
                                     IF_OF_TYPE(ARGS, "filename", SM_JSON_STRING, FILE_NAME),
                                     IF_OF_TYPE(ARGS, "line", SCALAR, LINE),
                                     IF_OF_TYPE(ARGS, "data", SM_JSON_OBJECT, DATA),
                                     IF_OF_TYPE(DATA, "startTime", SM_JSON_NUMBER, SM_V8_START),
                                     IF_OF_TYPE(DATA, "endTime", SM_JSON_NUMBER, SM_V8_END),
                                     IF_OF_TYPE(DATA, "cpuProfile", SM_JSON_OBJECT, SM_V8_PROFILE),
                                     IF_OF_TYPE(DATA, "timeDeltas", SM_JSON_ARRAY, SM_V8_TIMES),
                                     IF_OF_TYPE(DATA, "source", SM_JSON_STRING, PROFILER),
                                     IF_OF_TYPE(DATA, "lines", SM_JSON_ARRAY, LINES),
                                     IF_OF_TYPE(LINES, NULL, SM_JSON_NUMBER, SM_V8_SAMPLE_LINE),
                                     {STACK_FRAMES, NULL, SM_JSON_OBJECT, STACK_FRAME},
                                     {STACK_FRAME, "name", SCALAR, NAME},
                                     {STACK_FRAME, "parent", SCALAR, PARENT_ID},
                                     {STACK_FRAME, "line", SCALAR, LINE},
                                     {STACK_FRAME, "column", SCALAR, COLUMN},
                                     {STACK_FRAME, "funcLine", SCALAR, START_LINE},
                                     {STACK_FRAME, "funcColumn", SCALAR, START_COLUMN},
                                     SM_V8_CPU_RULES,
                                     {0}};

static const sm_damage_kind bad_event = {
    "bad_event", "the event that ends here has no \"ph\" or no \"ts\", or a negative \"dur\"; it was skipped",
    false};

/* An event, a sample or a stack frame. Times that it lacks are SM_NULL. */
typedef struct draft {
    const sm_json_event *end;
    int64_t pid, tid, ts_ns, duration_ns;
    uint32_t nodes; /* a bit for each text that it has */
    char phase;
    bool has_v8, has_start, has_lines;
} draft;

typedef struct reader {
    sm_json_sink json; /* first, for SM_JSON_STREAM */
    sm_trace trace;
    sm_buffer caveats;
    bool has_events, is_bare, is_in_samples;
    draft draft;
    sm_buffer texts[NODES - NAME], key;
    sm_v8_fields fields;
    sm_pool names, operations;
    sm_u32_vec frame_by_name;
    uint32_t thread; /* of the last event */
} reader;

static const sm_json_rule telling_rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
    {SM_JSON_TOP, NULL, SM_JSON_ARRAY, BARE_EVENTS},
    {DOCUMENT, "traceEvents", SM_JSON_ARRAY, EVENTS},
    IF_OF_TYPE(DOCUMENT, "samples", SM_JSON_ARRAY, BARE_EVENTS),
    IF_OF_TYPE(DOCUMENT, "stackFrames", SM_JSON_OBJECT, STACK_FRAMES),
    IF_OF_TYPE(DOCUMENT, "metadata", SM_JSON_OBJECT, METADATA),
    IF_OF_TYPE(METADATA, "source", SM_JSON_STRING, SOURCE),
    {STACK_FRAMES, NULL, SM_JSON_OBJECT, STACK_FRAME},
    {BARE_EVENTS, NULL, SM_JSON_OBJECT, EVENT},
    {EVENT, "ph", SM_JSON_STRING, PHASE},
    {EVENT, "tid", SCALAR, TS},
    {EVENT, "ts", SCALAR, TS},
    {EVENT, "dur", SCALAR, TS},
    {0}};

static sm_evidence weigh(void *context, const sm_json_event *event)
{
    bool *is_in_event = context;
    *is_in_event = event->node == TS || (*is_in_event && event->node != EVENT);
    bool is_sure = event->node == EVENTS || event->node == PHASE || event->node == STACK_FRAME ||
                   (event->node == SOURCE && sm_slice_is(event->text, "DevTools"));
    return is_sure ? SM_YES : SM_NO;
}

/* An event that breaks off before its phase fits too, so that the user hears what is wrong with it. */
static sm_evidence detect(sm_slice head)
{
    bool is_in_event = false;
    sm_evidence evidence = sm_json_evidence(head, telling_rules, weigh, &is_in_event);
    return evidence == SM_NO && is_in_event ? SM_MAYBE : evidence;
}

static inline sm_slice text_of(const reader *r, int node)
{
    const sm_json_token *member = sm_json_member(r->draft.end, node);
    if (member)
        return member->text;
    return r->draft.nodes >> (node - NAME) & 1 ? sm_buffer_slice(&r->texts[node - NAME]) : SM_SLICE("");
}

static sm_status take_text(reader *r, int node, sm_slice text)
{
    sm_buffer *buffer = &r->texts[node - NAME];
    r->draft.nodes |= 1U << (node - NAME);
    buffer->count = 0;
    sm_buffer_add(buffer, text);
    return buffer->status;
}

/* Some writers have only floating-point numbers. */
static sm_slice less_point(sm_slice id)
{
    return sm_slice_ends(id, ".0") ? sm_slice_head(id, id.size - 2) : id;
}

static sm_status take_id(sm_sink *sink, sm_slice text, int64_t *id)
{
    if (sm_parse_i64(less_point(text), id) && !sm_trace_id_is_text(*id))
        return SM_OK;
    sm_string_id string;
    SM_TRY(sm_profile_string(sink->profile, text, &string));
    *id = SM_NULL + string.row;
    return SM_OK;
}

static inline sm_status take_member_id(reader *r, int node, int64_t *id)
{
    const sm_json_token *member = sm_json_member(r->draft.end, node);
    *id = SM_NULL;
    if (!member || (sm_json_i64(member, id) && !sm_trace_id_is_text(*id)))
        return SM_OK;
    return take_id(r->json.sink, member->text, id);
}

static inline sm_status take_time(reader *r, int node, int64_t *time_ns)
{
    enum { SHOWN_BYTES = 40 };
    const sm_json_token *member = sm_json_member(r->draft.end, node);
    sm_decimal time = {.digits = SM_NULL};
    if (member && member->text.size &&
        SM_UNLIKELY(sm_json_decimal(member, 3, 0, &time) || sm_magnitude(time.digits) > SM_TRACE_MAX_NS)) {
        r->json.sink->place = sm_json_parser_member_place(&r->json.parser, node);
        return sm_sink_fail(r->json.sink, SM_ERR_FORMAT,
                            "expected microseconds, within 146 years, for \"%s\", but found %.*s",
                            node == TS ? "ts" : "dur",
                            SM_SLICE_ARGS(sm_slice_head(member->text, SHOWN_BYTES)));
    }
    *time_ns = time.digits;
    return SM_OK;
}

/* Hot. Sets `r->thread`. */
static inline sm_status find_thread(reader *r)
{
    sm_trace_key key = {r->draft.pid, r->draft.tid, SM_TRACE_THREAD};
    const sm_trace_key *last = r->thread < r->trace.keys.count ? &r->trace.keys.at[r->thread] : NULL;
    bool is_same = last && last->pid == key.pid && last->tid == key.tid && last->kind == key.kind;
    return is_same ? SM_OK : sm_trace_find(&r->trace, key, &r->thread);
}

static uint32_t position_of(const reader *r, int node)
{
    return sm_v8_position(text_of(r, node), false);
}

static sm_status intern_frame(reader *r, sm_sink *sink, sm_slice name, sm_slice file, uint32_t *row)
{
    sm_function function = {.line = position_of(r, START_LINE), .column = position_of(r, START_COLUMN)};
    sm_frame frame = {.line = file.size ? position_of(r, LINE) : 0};
    sm_frame_id id;
    sm_sink_source(sink)->detail |= frame.line ? SM_DETAIL_LINES : 0;
    SM_TRY(sm_profile_string(sink->profile, name, &function.name));
    SM_TRY(sm_profile_string(sink->profile, file, &function.file));
    SM_TRY(sm_sink_frame_in(sink, function, frame, &id));
    *row = id.row;
    return SM_OK;
}

/* Hot. */
static inline sm_status name_frame(reader *r, sm_sink *sink, uint32_t *row)
{
    uint32_t name;
    SM_TRY(sm_pool_intern(&r->names, text_of(r, NAME), &name));
    SM_TRY(SM_VEC_COVER(&r->frame_by_name, (size_t)name + 1));
    uint32_t *known = &r->frame_by_name.at[name];
    SM_TRY(*known ? SM_OK : intern_frame(r, sink, text_of(r, NAME), SM_SLICE(""), known));
    *row = *known;
    return SM_OK;
}

/* py-spy gives the file and the line that was running. A file alone is more often what a slice works on. */
static sm_status slice_frame(reader *r, sm_sink *sink, uint32_t *row)
{
    sm_slice file = text_of(r, FILE_NAME);
    if (!file.size || !(text_of(r, LINE).size || sm_slice_is(text_of(r, CATEGORY), "py-spy")))
        return name_frame(r, sink, row);
    return intern_frame(r, sink, text_of(r, NAME), file, row);
}

/* An operation is known by its category, scope and id; one of the old kind, S and F, also by its name. */
static sm_status find_operation(reader *r, uint32_t *track)
{
    const draft *d = &r->draft;
    /* Clang's "Source" is the thread's own work. It is asynchronous only because it need not nest. */
    if (sm_slice_is(less_point(text_of(r, ID)), "0") &&
        sm_slice_equal(text_of(r, CATEGORY), text_of(r, NAME))) {
        r->trace.has_slices = true;
        return sm_trace_find(&r->trace, (sm_trace_key){d->pid, d->tid, SM_TRACE_THREAD_ASYNC}, track);
    }
    r->key.count = 0;
    for (int node = CATEGORY; node <= SCOPE; node++) {
        sm_buffer_add(&r->key, text_of(r, node));
        sm_buffer_char(&r->key, '\0');
    }
    sm_buffer_add(&r->key, d->phase == 'S' || d->phase == 'F' ? text_of(r, NAME) : SM_SLICE(""));
    SM_TRY(r->key.status);
    uint32_t row;
    SM_TRY(sm_pool_intern(&r->operations, sm_buffer_slice(&r->key), &row));
    int64_t pid = text_of(r, ID).size ? SM_NULL : d->pid;
    return sm_trace_find(&r->trace, (sm_trace_key){pid, SM_NULL, SM_TRACE_OPERATIONS + (int64_t)row}, track);
}

static sm_status add_slice(reader *r, sm_sink *sink)
{
    const draft *d = &r->draft;
    int64_t duration_ns = d->phase == 'X' && d->duration_ns != SM_NULL ? d->duration_ns : 0;
    if (d->ts_ns == SM_NULL || duration_ns < 0)
        return sm_sink_damage(sink, &bad_event);
    int64_t end_ns = d->ts_ns + duration_ns;
    if (end_ns > SM_TRACE_MAX_NS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the event ends at a time that is out of range");
    SM_TRY(find_thread(r));
    bool is_end = d->phase == 'E' || d->phase == 'e' || d->phase == 'F';
    uint32_t frame = 0;
    uint32_t row = r->thread;
    if (d->phase == 'X' || d->phase == 'B') {
        SM_TRY(slice_frame(r, sink, &frame));
        r->trace.has_slices |= d->phase == 'B' || duration_ns;
    } else if (d->phase != 'E') {
        SM_TRY(is_end && !text_of(r, NAME).size ? SM_OK : name_frame(r, sink, &frame));
        SM_TRY(find_operation(r, &row));
        r->trace.has_operations |= !is_end && r->trace.keys.at[row].kind >= SM_TRACE_OPERATIONS;
    }
    sm_trace_track *track = &r->trace.tracks.at[row];
    track->has_pairs |= d->phase != 'X';
    track->last_ns = end_ns > track->last_ns ? end_ns : track->last_ns;
    sm_trace_cover(&r->trace, d->ts_ns, end_ns);
    end_ns = d->phase == 'X' ? end_ns : is_end ? SM_TRACE_END : SM_TRACE_BEGIN;
    return SM_VEC_PUSH(&track->slices, (sm_trace_slice){d->ts_ns, end_ns, frame, r->thread});
}

static sm_status add_sample(reader *r, sm_sink *sink)
{
    if (!text_of(r, FRAME_ID).size)
        return sm_sink_pass_over(sink, SM_SLICE("samples without a stack frame"), 1);
    if (r->draft.ts_ns == SM_NULL)
        return sm_sink_damage(sink, &bad_event);
    sm_decimal weight = {.digits = 1};
    if (text_of(r, WEIGHT).size && (sm_parse_decimal(text_of(r, WEIGHT), 0, 0, &weight) || weight.digits < 0))
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "expected a count as the \"weight\" of the sample that ends here");
    sm_trace_slice sample = {r->draft.ts_ns, .end_ns = weight.digits};
    sm_json_integer id = {.place = sink->place};
    SM_TRY(take_id(sink, text_of(r, FRAME_ID), &id.value));
    SM_TRY(sm_v8_mention(&r->trace.frames, id, &sample.frame));
    SM_TRY(find_thread(r));
    r->trace.has_samples = true;
    sm_trace_cover(&r->trace, sample.start_ns, sample.start_ns);
    return SM_VEC_PUSH(&r->trace.tracks.at[r->thread].samples, sample);
}

/* Hermes calls a frame "name(file:line:column)", and repeats those numbers as members. */
static sm_status add_stack_frame(reader *r, sm_sink *sink)
{
    sm_slice name = text_of(r, NAME), file = SM_SLICE("");
    r->key.count = 0;
    sm_buffer_printf(&r->key, ":%" PRIu32 ":%" PRIu32 ")", position_of(r, LINE), position_of(r, COLUMN));
    const char *bracket = memchr(name.at, '(', name.size), *place = sm_buffer_string(&r->key);
    SM_TRY(r->key.status);
    if (bracket && sm_slice_ends(name, place)) {
        file = sm_slice_between(bracket + 1, sm_slice_end(name) - r->key.count);
        name = bracket > name.at ? sm_slice_between(name.at, bracket) : SM_SLICE("(anonymous)");
    }
    sm_v8_node node = {.place = sink->place};
    sm_frame_id frame;
    int64_t parent;
    SM_TRY(intern_frame(r, sink, name, file, &frame.row));
    SM_TRY(take_id(sink, text_of(r, FRAME_ID), &node.id));
    SM_TRY(sm_v8_define(&r->trace.frames, sink, &node, frame));
    SM_TRY(take_id(sink, text_of(r, PARENT_ID), &parent));
    return parent == SM_NULL ? SM_OK : sm_v8_link(&r->trace.frames, sink, parent, node.id, sink->place);
}

static sm_status add_name(reader *r, sm_sink *sink)
{
    bool is_process = sm_slice_is(text_of(r, NAME), "process_name");
    if (!is_process && !sm_slice_is(text_of(r, NAME), "thread_name"))
        return SM_OK;
    sm_trace_key key = {r->draft.pid, is_process ? SM_NULL : r->draft.tid,
                        is_process ? SM_TRACE_PROCESS : SM_TRACE_THREAD};
    uint32_t row;
    SM_TRY(sm_trace_find(&r->trace, key, &row));
    return sm_profile_string(sink->profile, text_of(r, ARGUMENT), &r->trace.tracks.at[row].name);
}

/* As in DevTools, the profiler of the trace itself is preferred to the console's, and that to a page's own.
 */
static sm_status add_part(reader *r, sm_sink *sink, bool is_whole)
{
    const draft *d = &r->draft;
    sm_slice profiler = text_of(r, PROFILER);
    sm_trace_part part = {.pid = d->pid,
                          .ts_ns = d->ts_ns,
                          .place = sink->place,
                          .rank = sm_slice_is(profiler, "Internal")        ? 0
                                  : sm_slice_is(profiler, "SelfProfiling") ? 2
                                                                           : 1,
                          .is_whole = is_whole,
                          .is_start = sm_slice_is(text_of(r, NAME), "Profile"),
                          .has_start = d->has_start};
    sm_sink_source(sink)->detail |= d->has_lines ? SM_DETAIL_LINES : 0;
    SM_TRY(take_id(sink, is_whole ? SM_SLICE("whole") : text_of(r, text_of(r, ID).size ? ID : LOCAL_ID),
                   &part.id));
    SM_TRY(find_thread(r));
    part.thread = r->thread;
    SM_TRY(SM_VEC_PUSH(&r->trace.parts, part));
    return sm_v8_fields_end(&r->fields, sink, &r->trace.parts.at[r->trace.parts.count - 1].v8);
}

static sm_status pass_over(sm_sink *sink, char phase)
{
    static const char *const kinds[][2] = {{"iIR", "instant events"}, {"C", "counter events"},
                                           {"stf", "flow events"},    {"NOD", "object events"},
                                           {"vV", "memory dumps"},    {"nTp", "steps of async slices"}};
    for (size_t i = 0; i < SM_COUNT(kinds); i++) {
        if (strchr(kinds[i][0], phase))
            return sm_sink_pass_over(sink, sm_slice_of(kinds[i][1]), 1);
    }
    return sm_sink_pass_over(sink, SM_SLICE("events of other phases"), 1);
}

static sm_status add_event(reader *r, sm_sink *sink)
{
    if (r->is_in_samples)
        return add_sample(r, sink);
    switch (r->draft.phase) {
    case 'X':
    case 'B':
    case 'E':
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        return add_slice(r, sink);
    case 'M':
        return add_name(r, sink);
    case 'P':
        return sm_slice_is(text_of(r, NAME), "Profile") || sm_slice_is(text_of(r, NAME), "ProfileChunk")
                   ? add_part(r, sink, false)
                   : add_sample(r, sink);
    case '\0':
        /* Some writers end the array with an empty object, so that every event can have a comma. */
        return r->draft.ts_ns == SM_NULL ? SM_OK : sm_sink_damage(sink, &bad_event);
    default:
        return pass_over(sink, r->draft.phase);
    }
}

static sm_status end_event(reader *r, sm_sink *sink)
{
    draft *d = &r->draft;
    const sm_json_token *phase = sm_json_member(d->end, PHASE);
    if (phase && phase->text.size == 1)
        d->phase = phase->text.at[0];
    SM_TRY(take_member_id(r, PID, &d->pid));
    SM_TRY(take_member_id(r, TID, &d->tid));
    SM_TRY(take_time(r, TS, &d->ts_ns));
    SM_TRY(take_time(r, DURATION, &d->duration_ns));
    /* Old versions of Chrome put a whole profile in one event. */
    if ((r->fields.has_nodes || r->fields.has_head) && sm_slice_is(text_of(r, NAME), "CpuProfile"))
        return add_part(r, sink, true);
    SM_TRY(add_event(r, sink));
    if (!r->draft.has_v8)
        return SM_OK;
    sm_v8_profile unused = {0};
    sm_status status = sm_v8_fields_end(&r->fields, sink, &unused);
    sm_v8_profile_fini(&unused);
    return status;
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    sm_sink *sink = r->json.sink;
    bool is_end = event->type == SM_JSON_END;
    switch (event->node) {
    case EVENT:
    case STACK_FRAME:
        if (!is_end)
            return take_text(r, FRAME_ID, event->key);
        r->draft.end = event;
        SM_TRY(event->node == EVENT ? end_event(r, sink) : add_stack_frame(r, sink));
        r->draft = (draft){0};
        return SM_OK;
    case EVENTS:
    case BARE_EVENTS:
    case SAMPLES:
        r->has_events = true;
        r->is_bare = event->node == BARE_EVENTS && !is_end;
        r->is_in_samples = event->node == SAMPLES && !is_end;
        return SM_OK;
    case CAVEATS:
        sm_buffer_add(&r->caveats, event->text);
        return SM_OK;
    case SOURCE:
        return sm_profile_string(sink->profile, event->text, &sm_sink_source(sink)->producer);
    case SYSTEM_TRACE:
        return sm_sink_pass_over(sink, SM_SLICE("kernel traces in systemTraceEvents"), event->text.size > 0);
    default:
        if (event->node >= SM_V8_FIELDS)
            return event->node >= NAME ? take_text(r, event->node, event->text) : SM_OK;
        r->draft.has_v8 = true;
        r->draft.has_start |= event->node == SM_V8_START;
        r->draft.has_lines |= event->node == SM_V8_SAMPLE_LINE;
        return sm_v8_fields_take(&r->fields, sink, event);
    }
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->trace.first_ns = INT64_MAX;
    r->trace.last_ns = INT64_MIN;
    SM_TRY(sm_profile_string(sink->profile,
                             SM_SLICE("a trace has samples and cpu only if it was recorded "
                                      "with the category disabled-by-default-v8.cpu_profiler"),
                             &sm_sink_source(sink)->hint));
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (!r->has_events)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected \"traceEvents\" before the end");
    if (is_cut && (sm_json_parser_is_in_record(&r->json.parser) || !r->is_bare))
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_trace_report(&r->trace, sink));
    return sm_sink_caveats(sink, &r->caveats);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    sm_trace_fini(&r->trace);
    sm_buffer_fini(&r->caveats);
    for (size_t i = 0; i < SM_COUNT(r->texts); i++)
        sm_buffer_fini(&r->texts[i]);
    sm_buffer_fini(&r->key);
    sm_v8_fields_fini(&r->fields);
    sm_pool_fini(&r->names);
    sm_pool_fini(&r->operations);
    SM_VEC_FINI(&r->frame_by_name);
}

const sm_format sm_format_trace_event = {
    .name = "trace-event",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
};
