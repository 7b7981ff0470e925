/* Parsing a run's JSON. XHGui wraps each map in a document, one to a line or all in an array:
 *
 *     {"profile": MAP, "meta": {"url": "/a?b=1", "request_ts": {"sec": 1700000000}, "env": {...}, ...}}
 *
 * Only what the rules name is ever looked at, which keeps the secrets in `env` and `SERVER` out.
 * PHP writes an empty map as []. The rules let null in so that it is refused, not skipped. */
#include "read/common/json_sink.h"
#include "read/formats/xhprof/meta.h"
#include "read/formats/xhprof/run.h"

typedef struct reader {
    sm_json_sink text; /* first */
    sm_xhprof_run run;
    sm_xhgui_meta meta;
    sm_xhgui_clock clock; /* the field that is being read */
} reader;

enum {
    TEXT = 1,                          /* a node for each sm_xhgui_text */
    CLOCK = TEXT + SM_XHGUI_TEXTS,     /* and for each sm_xhgui_clock */
    SECONDS = CLOCK + SM_XHGUI_CLOCKS, /* these three in the order of sm_xhgui_spelling */
    MICROSECONDS,
    MILLISECONDS,
    SERVER,
    META,
    DOCUMENTS,
    DOCUMENT,
    PROFILE,
    MAP,
    EDGE,
    VALUE,
    SAMPLE
};

enum { MAP_HEAD_BYTES = 16 * 1024 };

static const sm_json_rule map_rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT | SM_JSON_ARRAY, MAP},
    {MAP, NULL, SM_JSON_OBJECT | SM_JSON_ARRAY, EDGE},
    {MAP, NULL, SM_JSON_STRING | SM_JSON_NULL, SAMPLE},
    {EDGE, NULL, SM_JSON_NUMBER | SM_JSON_NULL, VALUE},
    {0},
};

/* PHP's MongoDate, PHP's UTCDateTime and MongoDB's extended JSON. */
#define TIME_RULES(node)                                                            \
    {node, "sec", SM_JSON_ANY, SECONDS}, {node, "usec", SM_JSON_ANY, MICROSECONDS}, \
        {node, "milliseconds", SM_JSON_ANY, MILLISECONDS},                          \
    {                                                                               \
        node, "$date", SM_JSON_ANY, MILLISECONDS                                    \
    }

static const sm_json_rule document_rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
    {SM_JSON_TOP, NULL, SM_JSON_ARRAY, DOCUMENTS},
    {DOCUMENTS, NULL, SM_JSON_OBJECT, DOCUMENT},
    {DOCUMENT, "profile", SM_JSON_OBJECT | SM_JSON_ARRAY, PROFILE},
    {DOCUMENT, "meta", SM_JSON_OBJECT | SM_JSON_ARRAY, META},
    {PROFILE, NULL, SM_JSON_OBJECT | SM_JSON_ARRAY, EDGE},
    {PROFILE, NULL, SM_JSON_STRING | SM_JSON_NULL, SAMPLE},
    {EDGE, NULL, SM_JSON_NUMBER | SM_JSON_NULL, VALUE},
    {META, "url", SM_JSON_ANY, TEXT + SM_XHGUI_URL},
    {META, "simple_url", SM_JSON_ANY, TEXT + SM_XHGUI_SIMPLE_URL},
    {META, "request_date", SM_JSON_ANY, TEXT + SM_XHGUI_DATE},
    {META, "request_ts", SM_JSON_ANY, CLOCK + SM_XHGUI_TS},
    {META, "request_ts_micro", SM_JSON_ANY, CLOCK + SM_XHGUI_TS_MICRO},
    {META, "SERVER", SM_JSON_ANY, SERVER},
    {SERVER, "REQUEST_TIME", SM_JSON_ANY, CLOCK + SM_XHGUI_SERVER_TIME},
    {SERVER, "REQUEST_TIME_FLOAT", SM_JSON_ANY, CLOCK + SM_XHGUI_SERVER_FLOAT},
    TIME_RULES(CLOCK + SM_XHGUI_TS),
    TIME_RULES(CLOCK + SM_XHGUI_TS_MICRO),
    {SECONDS, NULL, SM_JSON_ANY, SECONDS}, /* as in {"$numberLong": "1700000000"} */
    {MICROSECONDS, NULL, SM_JSON_ANY, MICROSECONDS},
    {MILLISECONDS, NULL, SM_JSON_ANY, MILLISECONDS},
    {0},
};

static sm_status take_meta(reader *json, const sm_json_event *event)
{
    if (event->node < CLOCK)
        return sm_xhgui_set_text(&json->meta, json->run.sink, (sm_xhgui_text)(event->node - TEXT),
                                 event->text);
    if (event->node < SECONDS)
        json->clock = (sm_xhgui_clock)(event->node - CLOCK);
    if (event->type & (SM_JSON_NUMBER | SM_JSON_STRING))
        sm_xhgui_set_time(&json->meta, json->clock,
                          event->node < SECONDS ? SM_XHGUI_BARE : (sm_xhgui_spelling)(event->node - SECONDS),
                          event->text);
    return SM_OK;
}

static sm_status begin_run(reader *json)
{
    json->run.sink->place--; /* back to the bracket */
    sm_xhgui_begin(&json->meta);
    return sm_xhprof_begin(&json->run, 0);
}

static sm_status end_run(reader *json)
{
    sm_labels_id labels;
    int64_t start_ns;
    SM_TRY(sm_xhgui_end(&json->meta, json->run.sink, &labels, &start_ns));
    json->run.start_ns = start_ns ? start_ns : json->run.start_ns;
    return sm_xhprof_end(&json->run, labels);
}

static sm_status add_value(sm_xhprof_run *run, const sm_json_event *event)
{
    if (!event->key.size)
        return sm_sink_fail(run->sink, SM_ERR_FORMAT,
                            "expected named values, such as {\"ct\": 1, \"wt\": 20}");
    /* Every edge has its keys in the same order. */
    unsigned column = (unsigned)event->index;
    if (event->index >= run->column_count || !sm_slice_equal(run->columns[column].key, event->key))
        SM_TRY(sm_xhprof_column_of(run, event->key, &column));
    sm_decimal value;
    if (event->type != SM_JSON_NUMBER || sm_json_decimal(event->token, 0, SM_MAX_PLACES, &value))
        SM_TRY(sm_xhprof_parse_value(run, event->text, &value));
    return sm_xhprof_set_value(run, column, value);
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *json = context;
    switch (event->node) {
    case MAP:
    case DOCUMENT:
        return event->type == SM_JSON_END ? end_run(json) : begin_run(json);
    case EDGE:
        return event->type == SM_JSON_END ? SM_OK : sm_xhprof_add_edge(&json->run, event->key);
    case VALUE:
        return add_value(&json->run, event);
    case SAMPLE:
        if (!sm_xhprof_is_timestamp(event->key))
            return sm_sink_fail(json->run.sink, SM_ERR_FORMAT, "expected an object of values");
        return sm_xhprof_add_sample(&json->run, event->key, event->text);
    default:
        return event->node < SERVER ? take_meta(json, event) : SM_OK;
    }
}

/* The first edge or sample decides, or a key that only XHGui's `meta` has. `context` says that one has come.
 */
static sm_evidence weigh(void *context, const sm_json_event *event)
{
    bool *is_decided = context, fits;
    if (*is_decided)
        return SM_NO;
    if (event->node == EDGE)
        fits = sm_slice_find(event->key, "==>") || sm_slice_is(event->key, "main()");
    else if (event->node == VALUE)
        fits = sm_slice_is(event->key, "ct") || sm_slice_is(event->key, "wt");
    else if (event->node == SAMPLE)
        fits = sm_xhprof_is_timestamp(event->key) && sm_slice_starts(event->text, "main()");
    else
        fits = event->node == TEXT + SM_XHGUI_SIMPLE_URL || event->node == CLOCK + SM_XHGUI_TS ||
               event->node == CLOCK + SM_XHGUI_TS_MICRO;
    *is_decided = event->node == SAMPLE || (event->node == EDGE && event->type == SM_JSON_END);
    return fits ? SM_YES : SM_NO;
}

/* A map tells at once, whereas a document's `meta` can be long. */
static sm_evidence examine(sm_slice head, bool *is_xhgui)
{
    bool is_decided = false;
    sm_evidence evidence =
        sm_json_evidence(sm_slice_head(head, MAP_HEAD_BYTES), map_rules, weigh, &(bool){false});
    if (evidence == SM_YES || evidence == SM_NO_MEMORY)
        return evidence;
    evidence = sm_json_evidence(head, document_rules, weigh, &is_decided);
    *is_xhgui = evidence == SM_YES;
    return evidence == SM_NEED_MORE && is_decided ? SM_NO : evidence;
}

static sm_evidence detect(sm_slice head)
{
    return examine(head, &(bool){false});
}

/* Not so for an array of documents, or if the first line is just `{` or `{"key":`. */
static bool has_lines(sm_slice head)
{
    sm_slice line = head;
    return sm_slice_next(&head, '\n', &line) && sm_slice_skip(&line, "{") && sm_slice_trim(line).size &&
           (sm_slice_find(line, "{") || !sm_slice_ends(sm_slice_trim(line), ":"));
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *json = state;
    bool is_xhgui = false;
    if (examine(head, &is_xhgui) == SM_NO_MEMORY)
        return SM_ERR_MEMORY;
    SM_TRY(sm_xhprof_init(&json->run, sink));
    if (is_xhgui)
        SM_TRY(sm_profile_string(sink->profile, SM_SLICE("XHGui"), &sm_sink_source(sink)->producer));
    json->text.has_lines = has_lines(sm_slice_trim(head));
    return sm_json_sink_init(&json->text, sink, is_xhgui ? document_rules : map_rules, on_value, json);
}

/* Part of a call graph gives wrong self costs, so a cut run is of no use; whole ones before it are. */
static sm_status finish(void *state, sm_sink *sink)
{
    reader *json = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&json->text, &is_cut));
    if (json->text.first_error.message[0] && !json->run.ended)
        return sm_fail(sink->error, SM_ERR_FORMAT, "%s", json->text.first_error.message);
    if (is_cut && !json->run.ended)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "the JSON stops before the run's end; is the file cut short?");
    return is_cut ? sm_sink_cut(sink) : SM_OK;
}

static void reader_fini(void *state)
{
    reader *json = state;
    sm_json_sink_fini(&json->text);
    sm_xhgui_fini(&json->meta);
    sm_xhprof_fini(&json->run);
}

const sm_format sm_format_xhprof = {
    .name = "xhprof",
    SM_JSON_STREAM,
    .request_labels = SM_MAY_HAVE_PATH,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
};
