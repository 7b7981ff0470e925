/* Chrome's trace events: an array of these, bare or as an object's "traceEvents".
 *
 *     {"ph": "X", "name": "parse", "pid": 1, "tid": 2, "ts": 10.5, "dur": 3}      a slice; or a B and an E
 *     {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "main"}}
 *     {"ph": "P", "name": "ProfileChunk", "pid": 1, "id": "0x1", "args": {"data": {"cpuProfile": ...}}}
 *
 * Times are in microseconds. A bare array need not be closed, so that a writer can only ever append. Ids may
 * be strings, and other events keep anything at all in `args`. */
#include "codec/caveats.h"
#include "read/common/json_sink.h"
#include "read/format.h"
#include "read/formats/trace_event/trace.h"
#include "read/formats/v8/fields.h"

enum {
    DOCUMENT = SM_V8_FIELDS,
    METADATA,
    SOURCE,
    DISPLAY_UNIT,
    CAVEATS,
    EVENTS,
    BARE_EVENTS,
    EVENT,
    PHASE,
    NAME,
    PID,
    TID,
    ID,
    TS,
    DURATION,
    ARGS,
    ARGUMENT,
    DATA,
    PROFILE_START,
    PROFILE_END,
    CPU_PROFILE
};

#define NUMBER_OR_TEXT (SM_JSON_NUMBER | SM_JSON_STRING)
/* A key that means something else, or nothing, when its value has another type. */
#define IF_OF_TYPE(parent, key, types, node)     \
    {parent, key, types, node},                  \
    {                                            \
        parent, key, SM_JSON_ANY, SM_JSON_IGNORE \
    }

static const sm_json_rule rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
                                     {SM_JSON_TOP, NULL, SM_JSON_ARRAY, BARE_EVENTS},
                                     {DOCUMENT, "traceEvents", SM_JSON_ARRAY, EVENTS},
                                     IF_OF_TYPE(DOCUMENT, "displayTimeUnit", SM_JSON_STRING, DISPLAY_UNIT),
                                     {DOCUMENT, SM_CAVEATS_KEY, SM_JSON_STRING, CAVEATS},
                                     IF_OF_TYPE(DOCUMENT, "metadata", SM_JSON_OBJECT, METADATA),
                                     IF_OF_TYPE(METADATA, "source", SM_JSON_STRING, SOURCE),
                                     {EVENTS, NULL, SM_JSON_OBJECT, EVENT},
                                     {BARE_EVENTS, NULL, SM_JSON_OBJECT, EVENT},
                                     {EVENT, "ph", SM_JSON_STRING, PHASE},
                                     {EVENT, "name", NUMBER_OR_TEXT, NAME},
                                     {EVENT, "pid", NUMBER_OR_TEXT, PID},
                                     {EVENT, "tid", NUMBER_OR_TEXT, TID},
                                     {EVENT, "ts", NUMBER_OR_TEXT, TS},
                                     {EVENT, "dur", NUMBER_OR_TEXT, DURATION},
                                     IF_OF_TYPE(EVENT, "id", NUMBER_OR_TEXT, ID),
                                     IF_OF_TYPE(EVENT, "args", SM_JSON_OBJECT, ARGS),
                                     IF_OF_TYPE(ARGS, "name", NUMBER_OR_TEXT, ARGUMENT),
                                     IF_OF_TYPE(ARGS, "data", SM_JSON_OBJECT, DATA),
                                     IF_OF_TYPE(DATA, "startTime", SM_JSON_NUMBER, PROFILE_START),
                                     IF_OF_TYPE(DATA, "endTime", SM_JSON_NUMBER, PROFILE_END),
                                     IF_OF_TYPE(DATA, "cpuProfile", SM_JSON_OBJECT, CPU_PROFILE),
                                     IF_OF_TYPE(DATA, "timeDeltas", SM_JSON_ARRAY, SM_V8_TIMES),
                                     {CPU_PROFILE, "nodes", SM_JSON_ARRAY, SM_V8_NODES},
                                     {CPU_PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},
                                     SM_V8_CPU_RULES,
                                     SM_V8_FRAME_RULES(SM_V8_CALL_FRAME),
                                     {0}};

typedef struct reader {
    sm_json_sink json; /* first, for sm_json_sink_feed() */
    sm_sink *sink;
    sm_trace trace;
    sm_buffer caveats;
    bool has_events, is_bare;

    /* The event that is being read. */
    bool is_in_event;
    sm_trace_event event;
    sm_buffer name, argument, id;
    sm_v8_fields fields;
    sm_v8_profile chunk;
} reader;

/* DevTools can put megabytes of metadata before the events. An event that breaks off before its phase fits
 * too, so that the user hears what is wrong with it. */
static sm_status on_probed(void *context, const sm_json_event *event)
{
    bool *fits = context;
    bool is_sure = event->node == EVENTS || event->node == PHASE || event->node == DISPLAY_UNIT ||
                   (event->node == SOURCE && sm_slice_is(event->text, "DevTools"));
    *fits = is_sure || event->node == TS || event->node == DURATION || event->node == TID ||
            (*fits && event->node != EVENT);
    return is_sure || (event->node == DOCUMENT && event->type == SM_JSON_END) ? SM_ERR_NOT_FOUND : SM_OK;
}

static bool detect(sm_slice head)
{
    bool fits = false;
    sm_json_probe(head, rules, on_probed, &fits);
    return fits;
}

static sm_status take_text(sm_buffer *buffer, sm_slice text)
{
    buffer->count = 0;
    sm_buffer_add(buffer, text);
    return buffer->status;
}

static sm_status take_id(sm_sink *sink, sm_slice text, sm_trace_id *id)
{
    *id = SM_TRACE_NO_ID;
    if (sm_parse_i64(text, &id->number) && id->number != SM_NULL)
        return SM_OK;
    sm_string_id string;
    SM_TRY(sm_profile_string(sink->profile, text, &string));
    id->text = string.row;
    return SM_OK;
}

/* SM_NULL unless it is a time that we can hold. */
static int64_t parse_time(sm_slice text)
{
    sm_decimal time;
    return sm_parse_decimal(text, 3, 0, &time) || sm_magnitude(time.digits) > SM_TRACE_MAX_NS ? SM_NULL
                                                                                              : time.digits;
}

static sm_status take_time(sm_sink *sink, const sm_json_event *event, int64_t *time_ns)
{
    enum { SHOWN_BYTES = 40 };
    *time_ns = parse_time(event->text);
    if (*time_ns != SM_NULL || !event->text.size)
        return SM_OK;
    return sm_sink_fail(sink, SM_ERR_FORMAT,
                        "expected microseconds, within 146 years, for \"%.*s\", but found %.*s",
                        SM_SLICE_ARGS(event->key), SM_SLICE_ARGS(sm_slice_head(event->text, SHOWN_BYTES)));
}

static sm_status begin_event(reader *r)
{
    r->is_in_event = true;
    r->name.count = r->argument.count = r->id.count = 0;
    r->event = (sm_trace_event){.pid = SM_TRACE_NO_ID,
                                .tid = SM_TRACE_NO_ID,
                                .ts_ns = SM_NULL,
                                .duration_ns = SM_NULL,
                                .profile_start_ns = SM_NULL,
                                .profile_end_ns = SM_NULL,
                                .chunk = &r->chunk};
    return SM_OK;
}

static sm_status end_event(reader *r)
{
    r->is_in_event = false;
    r->event.name = sm_buffer_slice(&r->name);
    r->event.argument = sm_buffer_slice(&r->argument);
    /* The ids of other events are many, and of no use. */
    if (r->event.phase == 'P')
        SM_TRY(take_id(r->sink, sm_buffer_slice(&r->id), &r->event.id));
    SM_TRY(sm_trace_add(&r->trace, r->sink, &r->event));
    if (r->chunk.tree.nodes.count || r->chunk.times_us.count)
        sm_v8_profile_fini(&r->chunk);
    return SM_OK;
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    bool is_end = event->type == SM_JSON_END;
    switch (event->node) {
    case EVENTS:
    case BARE_EVENTS:
        r->has_events = true;
        r->is_bare = event->node == BARE_EVENTS && !is_end;
        return SM_OK;
    case EVENT:
        return is_end ? end_event(r) : begin_event(r);
    case PHASE:
        if (event->text.size == 1)
            r->event.phase = event->text.at[0];
        return SM_OK;
    case NAME:
        return take_text(&r->name, event->text);
    case ARGUMENT:
        return take_text(&r->argument, event->text);
    case ID:
        return take_text(&r->id, event->text);
    case PID:
        return take_id(r->sink, event->text, &r->event.pid);
    case TID:
        return take_id(r->sink, event->text, &r->event.tid);
    case TS:
        return take_time(r->sink, event, &r->event.ts_ns);
    case DURATION:
        return take_time(r->sink, event, &r->event.duration_ns);
    case PROFILE_START:
        r->event.profile_start_ns = parse_time(event->text);
        return SM_OK;
    case PROFILE_END:
        r->event.profile_end_ns = parse_time(event->text);
        return SM_OK;
    case CAVEATS:
        sm_buffer_add(&r->caveats, event->text);
        return SM_OK;
    case SOURCE:
        return sm_profile_string(r->sink->profile, event->text, &sm_sink_source(r->sink)->producer);
    default:
        return event->node < SM_V8_FIELDS ? sm_v8_fields_take(&r->fields, r->sink, &r->chunk, event) : SM_OK;
    }
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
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
    if (is_cut && (r->is_in_event || !r->is_bare))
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
    sm_buffer_fini(&r->name);
    sm_buffer_fini(&r->argument);
    sm_buffer_fini(&r->id);
    sm_v8_fields_fini(&r->fields);
    sm_v8_profile_fini(&r->chunk);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_trace_event = {
    .name = "trace-event",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = sm_json_sink_feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
