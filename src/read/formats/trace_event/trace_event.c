/* Chrome's trace events: an array of these, bare or as an object's "traceEvents".
 *
 *     {"ph": "X", "name": "parse", "pid": 1, "tid": 2, "ts": 10.5, "dur": 3}      a slice; or a B and an E
 *     {"ph": "b", "name": "fetch", "cat": "net", "id": 7, "ts": 11}               asynchronous, until an e
 *     {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "main"}}
 *     {"ph": "P", "name": "ProfileChunk", "pid": 1, "id": "0x1", "args": {"data": {"cpuProfile": ...}}}
 *
 * The object can also have "samples", whose "sf" is a key of its "stackFrames". Times are in microseconds. A
 * bare array need not be closed, so that a writer can only ever append. Numbers may be written as strings,
 * and other events keep anything at all in `args`. A trace is in no order, so its slices and samples are
 * collected on tracks, and reported at its end. */
#include "codec/caveats.h"
#include "read/common/call_tracker.h"
#include "read/common/stable_sort.h"
#include "read/formats/v8/profile.h"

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
_Static_assert(NODES <= 64, "each has a bit in `seen`");

#define SCALAR (SM_JSON_NUMBER | SM_JSON_STRING)

/* With SM_JSON_OR_SKIP, a key means something else, or nothing, when its value has another type. */
static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
    {SM_JSON_TOP, NULL, SM_JSON_ARRAY, BARE_EVENTS},
    {DOCUMENT, "traceEvents", SM_JSON_ARRAY, EVENTS},
    {DOCUMENT, SM_CAVEATS_KEY, SM_JSON_STRING, CAVEATS},
    {DOCUMENT, "samples", SM_JSON_ARRAY | SM_JSON_OR_SKIP, SAMPLES},
    {DOCUMENT, "stackFrames", SM_JSON_OBJECT | SM_JSON_OR_SKIP, STACK_FRAMES},
    {DOCUMENT, "systemTraceEvents", SM_JSON_STRING | SM_JSON_OR_SKIP, SYSTEM_TRACE},
    {DOCUMENT, "metadata", SM_JSON_OBJECT | SM_JSON_OR_SKIP, METADATA},
    {METADATA, "source", SM_JSON_STRING | SM_JSON_OR_SKIP, SOURCE},
    {EVENTS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
    {BARE_EVENTS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
    {SAMPLES, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
    {EVENT, "ph", SM_JSON_STRING, PHASE},
    {EVENT, "name", SCALAR, NAME},
    {EVENT, "pid", SCALAR, PID},
    {EVENT, "tid", SCALAR, TID},
    {EVENT, "ts", SCALAR, TS},
    {EVENT, "dur", SCALAR, DURATION},
    {EVENT, "cat", SCALAR | SM_JSON_OR_SKIP, CATEGORY},
    {EVENT, "args", SM_JSON_OBJECT | SM_JSON_OR_SKIP, ARGS},
    {EVENT, "id", SCALAR | SM_JSON_OR_SKIP, ID},
    {EVENT, "id2", SM_JSON_OBJECT | SM_JSON_OR_SKIP, ID2},
    {EVENT, "scope", SCALAR | SM_JSON_OR_SKIP, SCOPE},
    {EVENT, "sf", SCALAR | SM_JSON_OR_SKIP, FRAME_ID},
    {EVENT, "weight", SCALAR | SM_JSON_OR_SKIP, WEIGHT},
    {ID2, "global", SCALAR | SM_JSON_OR_SKIP, ID},
    {ID2, "local", SCALAR | SM_JSON_OR_SKIP, LOCAL_ID},
    {ARGS, "name", SCALAR | SM_JSON_OR_SKIP, ARGUMENT},
    {ARGS, "filename", SM_JSON_STRING | SM_JSON_OR_SKIP, FILE_NAME},
    {ARGS, "line", SCALAR | SM_JSON_OR_SKIP, LINE},
    {ARGS, "data", SM_JSON_OBJECT | SM_JSON_OR_SKIP, DATA},
    {DATA, "startTime", SM_JSON_NUMBER | SM_JSON_OR_SKIP, SM_V8_START},
    {DATA, "endTime", SM_JSON_NUMBER | SM_JSON_OR_SKIP, SM_V8_END},
    {DATA, "cpuProfile", SM_JSON_OBJECT | SM_JSON_OR_SKIP, SM_V8_PROFILE},
    {DATA, "timeDeltas", SM_JSON_ARRAY | SM_JSON_OR_SKIP, SM_V8_TIMES},
    {DATA, "source", SM_JSON_STRING | SM_JSON_OR_SKIP, PROFILER},
    {DATA, "lines", SM_JSON_ARRAY | SM_JSON_OR_SKIP, LINES},
    {LINES, NULL, SM_JSON_NUMBER | SM_JSON_OR_SKIP, SM_V8_SAMPLE_LINE},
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

/* Within this bound on either side of 0, any two times have a difference. */
#define MAX_NS (INT64_MAX / 2)
/* In place of `end_ns`, for an event that only begins or only ends a slice. */
#define ONLY_BEGINS INT64_MAX
#define ONLY_ENDS INT64_MIN

typedef struct slice {
    int64_t start_ns, end_ns;
    uint32_t frame;  /* an end without one fits any beginning */
    uint32_t thread; /* its track */
} slice;

/* Kinds of track. */
enum {
    THREAD,
    PROCESS,      /* has only a name */
    THREAD_ASYNC, /* slices that are paired on their own, and then join their thread's */
    OPERATION     /* its `tid` is a row of `operations` */
};

typedef struct track_key {
    int64_t pid, tid, kind;
} track_key;

typedef struct track {
    SM_VEC(slice) slices;
    SM_VEC(slice) samples; /* with a weight for an end, and a node of `stack_frames` for a frame */
    int64_t last_ns;
    bool has_pairs;
    sm_string_id name;
    sm_event thread; /* what its rows have in common, once there is one */
} track;

/* A CPU profile, or what one event held of it. */
typedef struct part {
    sm_v8_profile v8;
    int64_t pid, id, ts_ns;
    uint64_t place;
    uint32_t thread;
    uint8_t rank; /* the lowest is the best of a thread's profiles */
    bool is_start;
} part;

typedef struct reader {
    sm_json_sink json; /* first, for SM_JSON_STREAM */
    SM_DICT(track_key) keys;
    SM_VEC(track) tracks;
    SM_VEC(part) chunks, profiles;
    sm_v8_profile stack_frames;
    sm_pool operations;
    sm_u32_vec frame_by_name;
    sm_buffer caveats, scratch;
    sm_u64_vec open; /* the slices that wait for an end */
    sm_call_tracker calls;
    uint32_t thread, thread_count; /* the last event's track, and how many threads have been reported */
    int64_t first_ns, last_ns;
    int list; /* the JSON node of the open array of events or samples; 0 before any, and DOCUMENT after one */
    bool has_slices, has_samples, has_operations; /* slices count only if they can take time */

    /* Of the current event, sample or stack frame. */
    const sm_json_event *end;
    uint64_t seen; /* a bit for each JSON node within it */
    sm_buffer texts[NODES];
    sm_v8_profile v8;
    int64_t pid, tid, ts_ns, duration_ns; /* or SM_NULL */
} reader;

static const sm_json_rule telling_rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
    {SM_JSON_TOP, NULL, SM_JSON_ARRAY, BARE_EVENTS},
    {DOCUMENT, "traceEvents", SM_JSON_ARRAY, EVENTS},
    {DOCUMENT, "samples", SM_JSON_ARRAY | SM_JSON_OR_SKIP, BARE_EVENTS},
    {DOCUMENT, "stackFrames", SM_JSON_OBJECT | SM_JSON_OR_SKIP, STACK_FRAMES},
    {DOCUMENT, "metadata", SM_JSON_OBJECT | SM_JSON_OR_SKIP, METADATA},
    {METADATA, "source", SM_JSON_STRING | SM_JSON_OR_SKIP, SOURCE},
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
    const sm_json_token *member = sm_json_member(r->end, node);
    if (member)
        return member->text;
    return r->seen >> node & 1 ? sm_buffer_slice(&r->texts[node]) : SM_SLICE("");
}

static sm_status take_text(reader *r, int node, sm_slice text)
{
    sm_buffer *buffer = &r->texts[node];
    r->seen |= UINT64_C(1) << node;
    buffer->count = 0;
    sm_buffer_add(buffer, text);
    return buffer->status;
}

/* An id is a number. One that is text is SM_NULL plus a row of the profile's strings, so none is SM_NULL. */
static bool is_text(int64_t id)
{
    return id <= SM_NULL + UINT32_MAX;
}

/* Some writers have only floating-point numbers. */
static sm_slice less_point(sm_slice id)
{
    return sm_slice_ends(id, ".0") ? sm_slice_head(id, id.size - 2) : id;
}

__attribute__((always_inline)) static inline sm_status take_id(reader *r, int node, int64_t *id)
{
    const sm_json_token *member = sm_json_member(r->end, node);
    if (((member && sm_json_i64(member, id)) || sm_parse_i64(less_point(text_of(r, node)), id)) &&
        !is_text(*id))
        return SM_OK;
    sm_string_id string;
    SM_TRY(sm_profile_string(r->json.sink->profile, text_of(r, node), &string));
    *id = SM_NULL + string.row;
    return SM_OK;
}

static inline sm_status take_time(reader *r, int node, int64_t *time_ns)
{
    const sm_json_token *member = sm_json_member(r->end, node);
    sm_decimal time = {.digits = SM_NULL};
    if (member && member->text.size &&
        SM_UNLIKELY(sm_json_decimal(member, 3, 0, &time) || sm_magnitude(time.digits) > MAX_NS)) {
        r->json.sink->place = sm_json_parser_member_place(&r->json.parser, node);
        return sm_sink_fail(r->json.sink, SM_ERR_FORMAT,
                            "expected microseconds, within 146 years, for \"%s\", but found %.*s",
                            node == TS ? "ts" : "dur", SM_SLICE_ARGS(sm_slice_head(member->text, 40)));
    }
    *time_ns = time.digits;
    return SM_OK;
}

/* Adds the track if it is new. */
static sm_status find_track(reader *r, track_key key, uint32_t *row)
{
    SM_TRY(SM_DICT_INTERN(&r->keys, &key, row));
    return *row == r->tracks.count ? SM_VEC_PUSH(&r->tracks, (track){.last_ns = INT64_MIN}) : SM_OK;
}

/* Hot. Sets `r->thread`. */
static inline sm_status find_thread(reader *r)
{
    const track_key *last = r->thread < r->keys.count ? &r->keys.at[r->thread] : NULL;
    bool is_same = last && last->pid == r->pid && last->tid == r->tid && last->kind == THREAD;
    return is_same ? SM_OK : find_track(r, (track_key){r->pid, r->tid, THREAD}, &r->thread);
}

static void cover(reader *r, int64_t start_ns, int64_t end_ns)
{
    r->first_ns = start_ns < r->first_ns ? start_ns : r->first_ns;
    r->last_ns = end_ns > r->last_ns ? end_ns : r->last_ns;
}

static int64_t to_us(int64_t time_ns)
{
    return time_ns == SM_NULL ? 0 : (int64_t)sm_divide_rounded(time_ns, 1000);
}

static uint32_t position_of(const reader *r, int node)
{
    return sm_v8_position(text_of(r, node), false);
}

static sm_status intern_frame(reader *r, sm_sink *sink, sm_slice name, sm_slice file, sm_frame_id *id)
{
    sm_function function = {.line = position_of(r, START_LINE), .column = position_of(r, START_COLUMN)};
    sm_frame frame = {.line = file.size ? position_of(r, LINE) : 0};
    sm_sink_source(sink)->detail |= frame.line ? SM_DETAIL_LINES : 0;
    SM_TRY(sm_profile_string(sink->profile, name, &function.name));
    SM_TRY(sm_profile_string(sink->profile, file, &function.file));
    return sm_sink_frame_in(sink, function, frame, id);
}

/* py-spy gives the file and the line that was running. A file alone is more often what a slice works on.
 */
static inline sm_status slice_frame(reader *r, sm_sink *sink, sm_slice file, sm_frame_id *frame)
{
    if (file.size && (text_of(r, LINE).size || sm_slice_is(text_of(r, CATEGORY), "py-spy")))
        return intern_frame(r, sink, text_of(r, NAME), file, frame);
    sm_string_id name;
    SM_TRY(sm_profile_string(sink->profile, text_of(r, NAME), &name));
    SM_TRY(SM_VEC_COVER(&r->frame_by_name, (size_t)name.row + 1));
    if (SM_UNLIKELY(!(frame->row = r->frame_by_name.at[name.row])))
        SM_TRY(sm_sink_frame_in(sink, (sm_function){.name = name}, (sm_frame){0}, frame));
    r->frame_by_name.at[name.row] = frame->row;
    return SM_OK;
}

/* What the phase of a slice's event says. An operation of the old kind is also known by its name. */
enum { BEGINS = 1, ENDS = 2, WHOLE = BEGINS | ENDS, ASYNC = 4, OLD_ASYNC = 8 };
static const uint8_t slice_phases[UINT8_MAX + 1] = {
    ['X'] = WHOLE,           ['B'] = BEGINS,       ['E'] = ENDS,
    ['b'] = BEGINS | ASYNC,  ['e'] = ENDS | ASYNC, ['S'] = BEGINS | OLD_ASYNC,
    ['F'] = ENDS | OLD_ASYNC};

/* An operation is known by its category, scope and id. */
static sm_status find_operation(reader *r, unsigned phase, uint32_t *row)
{
    /* Clang's "Source" is the thread's own work. It is asynchronous only because it need not nest. */
    if (sm_slice_is(less_point(text_of(r, ID)), "0") &&
        sm_slice_equal(text_of(r, CATEGORY), text_of(r, NAME))) {
        r->has_slices = true;
        return find_track(r, (track_key){r->pid, r->tid, THREAD_ASYNC}, row);
    }
    r->has_operations |= phase & BEGINS;
    r->scratch.count = 0;
    for (int node = phase & OLD_ASYNC ? NAME : CATEGORY; node <= SCOPE; node++) {
        sm_buffer_add(&r->scratch, text_of(r, node));
        sm_buffer_char(&r->scratch, '\0');
    }
    SM_TRY(r->scratch.status);
    SM_TRY(sm_pool_intern(&r->operations, sm_buffer_slice(&r->scratch), row));
    return find_track(r, (track_key){text_of(r, ID).size ? SM_NULL : r->pid, *row, OPERATION}, row);
}

static sm_status add_slice(reader *r, sm_sink *sink, unsigned phase)
{
    int64_t duration_ns = phase == WHOLE && r->duration_ns != SM_NULL ? r->duration_ns : 0;
    if (r->ts_ns == SM_NULL || duration_ns < 0)
        return sm_sink_damage(sink, &bad_event);
    int64_t end_ns = r->ts_ns + duration_ns;
    if (end_ns > MAX_NS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the event ends at a time that is out of range");
    SM_TRY(find_thread(r));
    bool is_async = phase & (ASYNC | OLD_ASYNC);
    sm_frame_id frame = {0};
    uint32_t row = r->thread;
    if (phase & BEGINS || (is_async && text_of(r, NAME).size))
        SM_TRY(slice_frame(r, sink, is_async ? SM_SLICE("") : text_of(r, FILE_NAME), &frame));
    SM_TRY(is_async ? find_operation(r, phase, &row) : SM_OK);
    r->has_slices |= phase == BEGINS || duration_ns;
    track *t = &r->tracks.at[row];
    t->has_pairs |= phase != WHOLE;
    t->last_ns = end_ns > t->last_ns ? end_ns : t->last_ns;
    cover(r, r->ts_ns, end_ns);
    end_ns = phase == WHOLE ? end_ns : phase & ENDS ? ONLY_ENDS : ONLY_BEGINS;
    return SM_VEC_PUSH(&t->slices, (slice){r->ts_ns, end_ns, frame.row, r->thread});
}

static sm_status add_sample(reader *r, sm_sink *sink)
{
    if (!text_of(r, FRAME_ID).size)
        return sm_sink_pass_over(sink, SM_SLICE("samples without a stack frame"), 1);
    if (r->ts_ns == SM_NULL)
        return sm_sink_damage(sink, &bad_event);
    sm_decimal weight = {.digits = 1};
    if (text_of(r, WEIGHT).size && (sm_parse_decimal(text_of(r, WEIGHT), 0, 0, &weight) || weight.digits < 0))
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "expected a count as the \"weight\" of the sample that ends here");
    slice sample = {r->ts_ns, .end_ns = weight.digits};
    int64_t id;
    SM_TRY(take_id(r, FRAME_ID, &id));
    SM_TRY(sm_v8_mention(&r->stack_frames, id, sink->place, &sample.frame));
    SM_TRY(find_thread(r));
    r->has_samples = true;
    cover(r, r->ts_ns, r->ts_ns);
    return SM_VEC_PUSH(&r->tracks.at[r->thread].samples, sample);
}

/* Hermes calls a frame "name(file:line:column)", and repeats those numbers as members. */
static sm_status add_stack_frame(reader *r, sm_sink *sink)
{
    sm_slice name = text_of(r, NAME), file = SM_SLICE("");
    r->scratch.count = 0;
    sm_buffer_printf(&r->scratch, ":%u:%u)", position_of(r, LINE), position_of(r, COLUMN));
    const char *bracket = memchr(name.at, '(', name.size), *place = sm_buffer_string(&r->scratch);
    SM_TRY(r->scratch.status);
    if (bracket && sm_slice_ends(name, place)) {
        file = sm_slice_between(bracket + 1, sm_slice_end(name) - r->scratch.count);
        name = bracket > name.at ? sm_slice_between(name.at, bracket) : SM_SLICE("(anonymous)");
    }
    sm_v8_node node = {.place = sink->place};
    sm_frame_id frame;
    int64_t parent;
    SM_TRY(intern_frame(r, sink, name, file, &frame));
    SM_TRY(take_id(r, FRAME_ID, &node.id));
    SM_TRY(sm_v8_define(&r->stack_frames, sink, &node, frame));
    SM_TRY(take_id(r, PARENT_ID, &parent));
    return parent == SM_NULL ? SM_OK : sm_v8_link(&r->stack_frames, sink, parent, node.id, sink->place);
}

static sm_status add_name(reader *r, sm_sink *sink)
{
    bool is_process = sm_slice_is(text_of(r, NAME), "process_name");
    if (!is_process && !sm_slice_is(text_of(r, NAME), "thread_name"))
        return SM_OK;
    uint32_t row;
    SM_TRY(find_track(r, (track_key){r->pid, is_process ? SM_NULL : r->tid, is_process ? PROCESS : THREAD},
                      &row));
    return sm_profile_string(sink->profile, text_of(r, ARGUMENT), &r->tracks.at[row].name);
}

/* As in DevTools, the profiler of the trace itself is preferred to the console's, and that to a page's own.
 */
static sm_status add_part(reader *r, sm_sink *sink, bool is_whole)
{
    sm_slice profiler = text_of(r, PROFILER);
    SM_TRY(find_thread(r));
    part p = {r->v8, r->pid, .ts_ns = r->ts_ns, .place = sink->place, .thread = r->thread};
    p.rank = sm_slice_is(profiler, "Internal") ? 0 : sm_slice_is(profiler, "SelfProfiling") ? 2 : 1;
    p.is_start = sm_slice_is(text_of(r, NAME), "Profile");
    if (!is_whole && !(r->seen >> SM_V8_START & 1))
        p.v8.start_us = to_us(r->ts_ns);
    sm_sink_source(sink)->detail |= r->seen >> SM_V8_SAMPLE_LINE & 1 ? SM_DETAIL_LINES : 0;
    SM_TRY(take_id(r, text_of(r, ID).size ? ID : LOCAL_ID, &p.id));
    SM_TRY(SM_VEC_PUSH(is_whole ? &r->profiles : &r->chunks, p));
    r->v8 = (sm_v8_profile){0};
    return SM_OK;
}

static sm_status pass_over(sm_sink *sink, uint8_t phase)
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
    const sm_json_token *member = sm_json_member(r->end, PHASE);
    uint8_t phase = member && member->text.size == 1 ? (uint8_t)member->text.at[0] : 0;
    SM_TRY(take_id(r, PID, &r->pid));
    SM_TRY(take_id(r, TID, &r->tid));
    SM_TRY(take_time(r, TS, &r->ts_ns));
    SM_TRY(take_time(r, DURATION, &r->duration_ns));
    /* Old versions of Chrome put a whole profile in one event. */
    if ((r->v8.has_nodes || r->v8.has_head) && sm_slice_is(text_of(r, NAME), "CpuProfile"))
        return add_part(r, sink, true);
    if (r->list == SAMPLES)
        return add_sample(r, sink);
    if (slice_phases[phase])
        return add_slice(r, sink, slice_phases[phase]);
    if (phase == 'P')
        return sm_slice_is(text_of(r, NAME), "Profile") || sm_slice_is(text_of(r, NAME), "ProfileChunk")
                   ? add_part(r, sink, false)
                   : add_sample(r, sink);
    /* Some writers end the array with an empty object, so that every event can have a comma. */
    if (!phase)
        return r->ts_ns == SM_NULL ? SM_OK : sm_sink_damage(sink, &bad_event);
    return phase == 'M' ? add_name(r, sink) : pass_over(sink, phase);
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
        r->end = event;
        SM_TRY(event->node == EVENT ? add_event(r, sink) : add_stack_frame(r, sink));
        if (r->seen % (UINT64_C(1) << SM_V8_FIELDS))
            sm_v8_profile_fini(&r->v8);
        r->seen = 0;
        return SM_OK;
    case EVENTS:
    case BARE_EVENTS:
    case SAMPLES:
        r->list = is_end ? DOCUMENT : event->node;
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
        r->seen |= UINT64_C(1) << event->node;
        return sm_v8_take(&r->v8, &r->json, event);
    }
}

static bool starts_earlier(const void *a, const void *b)
{
    return ((const slice *)a)->start_ns < ((const slice *)b)->start_ns;
}

static bool opens_earlier(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    return a->start_ns < b->start_ns || (a->start_ns == b->start_ns && a->end_ns > b->end_ns);
}

/* Joins each end with the latest open beginning that it fits. What stays open lasts until `last_ns`. */
static sm_status pair_slices(reader *r, sm_sink *sink, track *t, int64_t last_ns)
{
    slice *slices = t->slices.at;
    size_t kept = 0;
    SM_TRY(sm_stable_sort(slices, t->slices.count, sizeof(slice), starts_earlier));
    r->open.count = 0;
    for (size_t i = 0; i < t->slices.count; i++) {
        slice s = slices[i];
        if (s.end_ns == ONLY_BEGINS) {
            s.end_ns = last_ns;
            SM_TRY(SM_VEC_PUSH(&r->open, kept));
        }
        if (s.end_ns != ONLY_ENDS) {
            slices[kept++] = s;
            continue;
        }
        size_t at = r->open.count;
        while (at && s.frame && slices[r->open.at[at - 1]].frame != s.frame)
            at--;
        SM_TRY(sm_sink_charge(sink, r->open.count - at));
        if (!at) {
            SM_TRY(sm_sink_pass_over(sink, SM_SLICE("ends of slices that never began"), 1));
            continue;
        }
        slices[r->open.at[at - 1]].end_ns = s.start_ns;
        memmove(&r->open.at[at - 1], &r->open.at[at], (r->open.count-- - at) * sizeof *r->open.at);
    }
    t->slices.count = kept;
    return SM_OK;
}

static sm_label_text id_label(const sm_profile *profile, const char *key, int64_t id)
{
    return is_text(id)
               ? SM_TEXT_LABEL(key, sm_profile_text(profile, (sm_string_id){(uint32_t)(id - SM_NULL)}))
               : SM_NUMBER_LABEL(key, id);
}

/* Fills in a track's `thread`. Threads are numbered as they are first reported. */
static sm_status describe_thread(reader *r, sm_sink *sink, uint32_t row)
{
    track *t = &r->tracks.at[row];
    if (t->thread.thread_index)
        return SM_OK;
    const sm_profile *profile = sink->profile;
    track_key key = r->keys.at[row], process_key = {key.pid, SM_NULL, PROCESS};
    uint32_t process = SM_DICT_FIND(&r->keys, &process_key);
    sm_string_id process_name = process == SM_DICT_MISSING ? (sm_string_id){0} : r->tracks.at[process].name;
    sm_label_text pid = id_label(profile, "pid", key.pid), tid = id_label(profile, "tid", key.tid);
    t->thread = (sm_event){SM_NULL, pid.number, tid.number, .thread_index = ++r->thread_count};
    return SM_SINK_LABELS(sink, &t->thread.labels, pid, tid,
                          SM_TEXT_LABEL("process", sm_profile_text(profile, process_name)),
                          SM_TEXT_LABEL("thread", sm_profile_text(profile, t->name)));
}

static sm_status leave(sm_call_tracker *calls)
{
    SM_TRY(sm_calls_advance(calls, &sm_calls_innermost(calls)->tag));
    return sm_calls_leave(calls);
}

/* A slice goes into the innermost open one that holds all of it and has that much time to spare. Slices that
 * overlap thus become siblings: the clock goes back from the end of one to the start of the next, and each
 * keeps its length. Only what can come from rounding, up to 1 us and 1%, is cut off to make a slice fit. It
 * counts for the thread of the outermost slice around it. */
static sm_status enter(sm_call_tracker *calls, slice s, const track *tracks)
{
    while (calls->open.count) {
        int64_t end_ns = sm_calls_innermost(calls)->tag;
        if (end_ns > s.start_ns) {
            SM_TRY(sm_calls_advance(calls, &s.start_ns));
            int64_t self_ns = sm_calls_self(calls, 0), limit_ns = self_ns < 0 ? end_ns + self_ns : end_ns;
            int64_t excess_ns = s.end_ns - limit_ns;
            if (excess_ns <= 0 || (excess_ns <= 1000 && excess_ns * 100 <= s.end_ns - s.start_ns))
                return sm_calls_enter(calls, (sm_frame_id){s.frame}, excess_ns > 0 ? limit_ns : s.end_ns);
        }
        SM_TRY(leave(calls));
    }
    calls->thread = tracks[s.thread].thread;
    SM_TRY(sm_calls_advance(calls, &s.start_ns));
    return sm_calls_enter(calls, (sm_frame_id){s.frame}, s.end_ns);
}

/* Operations wait and run at once, so their time is no thread's. It is `wall` only if there is no other. */
static sm_status report_slices(reader *r, sm_sink *sink, int64_t kind, bool is_wall)
{
    sm_call_type type;
    SM_TRY(is_wall ? sm_call_type_init(&type, sink) : sm_call_type_init_in(&type, sink, SM_SLICE("async")));
    SM_TRY(sm_call_type_total(&type, sm_slice_of(is_wall ? "wall" : "async_wall"), SM_SLICE("ns"),
                              is_wall ? SM_ROLE_TIME : 0, SM_TOTAL_CLOCK));
    r->calls.type = &type;
    for (uint32_t row = 0; row < r->tracks.count; row++) {
        track *t = &r->tracks.at[row];
        if (r->keys.at[row].kind != kind)
            continue;
        for (size_t i = 0; i < t->slices.count && (!i || kind != THREAD); i++)
            SM_TRY(describe_thread(r, sink, t->slices.at[i].thread));
        SM_TRY(sm_stable_sort(t->slices.at, t->slices.count, sizeof(slice), opens_earlier));
        for (size_t i = 0; i < t->slices.count; i++)
            SM_TRY(enter(&r->calls, t->slices.at[i], r->tracks.at));
        while (r->calls.open.count)
            SM_TRY(leave(&r->calls));
        SM_VEC_FINI(&t->slices);
    }
    return SM_OK;
}

/* Samples that refer to `stackFrames`. Each lasts until its thread's next. */
static sm_status report_samples(reader *r, sm_sink *sink)
{
    sm_sample_type *type;
    SM_TRY(sm_v8_resolve(&r->stack_frames, sink, true));
    SM_TRY(sm_v8_sample_type(sink, 2, r->has_slices, &type));
    for (uint32_t row = 0; row < r->tracks.count; row++) {
        track *t = &r->tracks.at[row];
        SM_TRY(sm_stable_sort(t->samples.at, t->samples.count, sizeof(slice), starts_earlier));
        for (size_t i = 0; i < t->samples.count; i++) {
            SM_TRY(describe_thread(r, sink, row));
            const slice *sample = &t->samples.at[i], *next = sample + (i + 1 < t->samples.count);
            sm_event event = t->thread;
            event.ts = sample->start_ns;
            event.stack = r->stack_frames.nodes.at[sample->frame - 1].stack;
            SM_TRY(sm_sink_sample(sink, type, &event,
                                  (int64_t[]){sample->end_ns, to_us(next->start_ns) - to_us(event.ts)}));
        }
    }
    return SM_OK;
}

/* Each time counts from the one before, so a profile's chunks must be in the order of their writing. */
static int compare_chunks(const void *left, const void *right)
{
    const part *a = left, *b = right;
    int order = a->pid != b->pid ? SM_ORDER(a->pid, b->pid) : SM_ORDER(a->id, b->id);
    order = order ? order : SM_ORDER(b->is_start, a->is_start);
    return order ? order : a->ts_ns != b->ts_ns ? SM_ORDER(a->ts_ns, b->ts_ns) : SM_ORDER(a->place, b->place);
}

/* A profile's first chunk names the thread that was sampled; the others have the profiler's. */
static sm_status join_chunks(reader *r, sm_sink *sink)
{
    uint64_t end = sink->place;
    qsort(r->chunks.at, r->chunks.count, sizeof(part), compare_chunks);
    for (size_t i = 0; i < r->chunks.count; i++) {
        part *chunk = &r->chunks.at[i], profile = *chunk;
        profile.v8 = (sm_v8_profile){.start_us = chunk->v8.start_us};
        if (!i || chunk[-1].pid != chunk->pid || chunk[-1].id != chunk->id)
            SM_TRY(SM_VEC_PUSH(&r->profiles, profile));
        sink->place = chunk->place;
        SM_TRY(sm_v8_append(&r->profiles.at[r->profiles.count - 1].v8, sink, &chunk->v8));
        sm_v8_profile_fini(&chunk->v8);
    }
    sink->place = end;
    return SM_OK;
}

/* A thread's best profile comes first: that of the preferred profiler, or else the one with more samples. */
static int compare_profiles(const void *left, const void *right)
{
    const part *a = left, *b = right;
    int order = a->thread != b->thread ? SM_ORDER(a->thread, b->thread) : SM_ORDER(a->rank, b->rank);
    order = order ? order : SM_ORDER(b->v8.samples.count, a->v8.samples.count);
    return order ? order : SM_ORDER(a->place, b->place);
}

static int64_t last_time_us(const sm_v8_profile *profile)
{
    return profile->time_count ? profile->samples.at[profile->time_count - 1].time_us : profile->start_us;
}

/* Leaves out the samples that were taken while a better profiler ran on the same thread. */
static sm_status give_way(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *better)
{
    uint64_t count = 0;
    SM_TRY(sm_sink_charge(sink, profile->time_count + 1));
    for (size_t i = 0; better->time_count && i < profile->time_count; i++) {
        sm_v8_sample *sample = &profile->samples.at[i];
        if (sample->time_us >= better->samples.at[0].time_us && sample->time_us <= last_time_us(better)) {
            count += sample->node != 0;
            sample->node = 0;
        }
    }
    return sm_sink_pass_over(sink, SM_SLICE("samples of a second profiler on one thread"), count);
}

static sm_status report_profiles(reader *r, sm_sink *sink)
{
    part *parts = r->profiles.at;
    qsort(parts, r->profiles.count, sizeof(part), compare_profiles);
    for (size_t i = 0; i < r->profiles.count; i++) {
        sm_v8_profile *profile = &parts[i].v8;
        /* A trace's buffer can overflow and lose nodes. */
        SM_TRY(sm_v8_resolve(profile, sink, true));
        for (size_t better = i; better-- && parts[better].thread == parts[i].thread;)
            SM_TRY(give_way(profile, sink, &parts[better].v8));
        SM_TRY(describe_thread(r, sink, parts[i].thread));
        SM_TRY(sm_v8_report_samples(profile, sink, r->tracks.at[parts[i].thread].thread, 0, r->has_slices));
        cover(r, profile->start_us * 1000, last_time_us(profile) * 1000);
    }
    return SM_OK;
}

static sm_status report(reader *r, sm_sink *sink)
{
    for (uint32_t row = 0; row < r->tracks.count; row++) {
        track *t = &r->tracks.at[row];
        int64_t kind = r->keys.at[row].kind;
        SM_TRY(t->has_pairs ? pair_slices(r, sink, t, kind == THREAD ? t->last_ns : r->last_ns) : SM_OK);
        /* Its thread has an earlier track, which is paired already. */
        for (size_t i = 0; kind == THREAD_ASYNC && i < t->slices.count; i++)
            SM_TRY(SM_VEC_PUSH(&r->tracks.at[t->slices.at[i].thread].slices, t->slices.at[i]));
    }
    SM_TRY(r->chunks.count ? join_chunks(r, sink) : SM_OK);
    bool is_sampled = r->has_samples || r->profiles.count;
    bool is_async = r->has_operations && !r->has_slices && !is_sampled;
    SM_TRY(r->has_slices || !(is_sampled || is_async) ? report_slices(r, sink, THREAD, true) : SM_OK);
    SM_TRY(r->profiles.count ? report_profiles(r, sink) : SM_OK);
    SM_TRY(r->has_samples ? report_samples(r, sink) : SM_OK);
    SM_TRY(r->has_operations ? report_slices(r, sink, OPERATION, is_async) : SM_OK);
    /* Slices that take no time must not hide the rest. */
    if (r->has_slices && sink->profile->metrics.count > 1 && !sink->profile->metrics.at[0].magnitude)
        sink->profile->default_metric.row = 1;
    sm_sink_source(sink)->duration_ns = r->first_ns < r->last_ns ? r->last_ns - r->first_ns : 0;
    return sm_sink_shift_times(sink, r->first_ns);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->first_ns = INT64_MAX;
    r->last_ns = INT64_MIN;
    SM_TRY(sm_sink_hint(sink, "a trace has samples and cpu only if it was recorded with the category "
                              "disabled-by-default-v8.cpu_profiler"));
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (!r->list)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected \"traceEvents\" before the end");
    if (is_cut && (sm_json_parser_is_in_record(&r->json.parser) || r->list != BARE_EVENTS))
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(report(r, sink));
    return sm_sink_caveats(sink, &r->caveats);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    for (size_t i = 0; i < r->tracks.count; i++) {
        SM_VEC_FINI(&r->tracks.at[i].slices);
        SM_VEC_FINI(&r->tracks.at[i].samples);
    }
    for (size_t i = 0; i < r->chunks.count; i++)
        sm_v8_profile_fini(&r->chunks.at[i].v8);
    for (size_t i = 0; i < r->profiles.count; i++)
        sm_v8_profile_fini(&r->profiles.at[i].v8);
    for (size_t i = 0; i < SM_COUNT(r->texts); i++)
        sm_buffer_fini(&r->texts[i]);
    SM_DICT_FINI(&r->keys);
    SM_VEC_FINI(&r->tracks);
    SM_VEC_FINI(&r->chunks);
    SM_VEC_FINI(&r->profiles);
    sm_v8_profile_fini(&r->stack_frames);
    sm_pool_fini(&r->operations);
    SM_VEC_FINI(&r->frame_by_name);
    sm_buffer_fini(&r->caveats);
    sm_buffer_fini(&r->scratch);
    SM_VEC_FINI(&r->open);
    sm_calls_fini(&r->calls);
    sm_v8_profile_fini(&r->v8);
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
