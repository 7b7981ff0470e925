/* speedscope's own format:
 *
 *     {"shared": {"frames": [{"name": "main", "file": "a.c", "line": 3}, ...]},
 *      "profiles": [{"type": "sampled", "unit": "seconds", "samples": [[0, 1], [0]], "weights": [0.5, 2]},
 *                   {"type": "evented", "unit": "none",
 *                    "events": [{"type": "O", "frame": 0, "at": 7}, ...]}]}
 *
 * Stacks are root first, and each profile is a thread. Members come in any order, so a number that arrives
 * before its unit or its stack waits, as text, for the end of its profile. */
#include "codec/caveats.h"
#include "read/common/call_tracker.h"
#include "read/common/function_list.h"
#include "read/common/json_sink.h"

/* clang-format off */
enum {
    DOCUMENT = 1, SCHEMA, EXPORTER, TITLE, CAVEATS, SHARED, FRAMES, FRAME, FRAME_NAME, FRAME_FILE, FRAME_LINE,
    FRAME_COLUMN, PROFILES, PROFILE, TYPE, NAME, UNIT, SAMPLES, SAMPLE, SAMPLE_FRAME, WEIGHTS, WEIGHT, EVENTS,
    EVENT, EVENT_TYPE, EVENT_AT, EVENT_FRAME
};

static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL,       SM_JSON_OBJECT, DOCUMENT},
    {DOCUMENT,    "$schema",  SM_JSON_STRING, SCHEMA},
    {DOCUMENT,    "exporter", SM_JSON_STRING, EXPORTER},
    {DOCUMENT,    "name",     SM_JSON_STRING, TITLE},
    {DOCUMENT,    SM_CAVEATS_KEY, SM_JSON_STRING, CAVEATS},
    {DOCUMENT,    "shared",   SM_JSON_OBJECT, SHARED},
    {DOCUMENT,    "profiles", SM_JSON_ARRAY,  PROFILES},
    {SHARED,      "frames",   SM_JSON_ARRAY,  FRAMES},
    {FRAMES,      NULL,       SM_JSON_OBJECT | SM_JSON_NULL, FRAME},
    {FRAME,       "name",     SM_JSON_STRING, FRAME_NAME},
    {FRAME,       "file",     SM_JSON_STRING, FRAME_FILE},
    {FRAME,       "line",     SM_JSON_NUMBER | SM_JSON_STRING, FRAME_LINE},
    {FRAME,       "col",      SM_JSON_NUMBER | SM_JSON_STRING, FRAME_COLUMN},
    {PROFILES,    NULL,       SM_JSON_OBJECT, PROFILE},
    {PROFILE,     "type",     SM_JSON_STRING, TYPE},
    {PROFILE,     "name",     SM_JSON_STRING | SM_JSON_NUMBER, NAME},
    {PROFILE,     "unit",     SM_JSON_STRING, UNIT},
    {PROFILE,     "samples",  SM_JSON_ARRAY,  SAMPLES},
    {PROFILE,     "weights",  SM_JSON_ARRAY,  WEIGHTS},
    {PROFILE,     "events",   SM_JSON_ARRAY,  EVENTS},
    {SAMPLES,     NULL,       SM_JSON_ARRAY,  SAMPLE},
    {SAMPLE,      NULL,       SM_JSON_NUMBER | SM_JSON_NULL | SM_JSON_INTEGERS, SAMPLE_FRAME},
    {WEIGHTS,     NULL,       SM_JSON_NUMBER, WEIGHT},
    {EVENTS,      NULL,       SM_JSON_OBJECT | SM_JSON_RECORD, EVENT},
    {EVENT,       "type",     SM_JSON_STRING, EVENT_TYPE},
    {EVENT,       "at",       SM_JSON_NUMBER, EVENT_AT},
    {EVENT,       "frame",    SM_JSON_NUMBER, EVENT_FRAME},
    {0}};
/* clang-format on */

static const sm_damage_kind unclosed_frames = {
    "unclosed_frames", "a profile ends with frames open; they end at its last event", false};

/* By the dimension of a profile's unit. */
static const struct {
    const char *name, *unit;
    unsigned roles;
} metrics[] = {[SM_NO_DIMENSION] = {"samples", "count", 0},
               [SM_TIME] = {"wall", "ns", SM_ROLE_TIME},
               [SM_SIZE] = {"bytes", "bytes", SM_ROLE_MEMORY}};

#define METRIC(dimension) \
    sm_slice_of(metrics[dimension].name), sm_slice_of(metrics[dimension].unit), metrics[dimension].roles

typedef enum step_kind { STEP_WEIGHT, STEP_OPEN, STEP_CLOSE } step_kind;

/* A weight or an event that waits. */
typedef struct waiting_step {
    step_kind kind;
    uint32_t index; /* of the sample, or of the event's frame */
    uint64_t place;
    const char *number; /* in `numbers` */
} waiting_step;

/* What starts afresh with each profile. */
typedef struct thread {
    bool must_wait;
    const sm_unit *unit; /* NULL until it is known */
    int shift;           /* the power of ten that gives the metric's unit */
    uint32_t weight_count;
    int64_t weighed_ns;
} thread;

typedef struct reader {
    sm_json_sink json; /* first, for SM_JSON_STREAM */
    sm_sink *sink;
    sm_function_list frames;
    sm_buffer caveats;
    /* Each is declared when it is first needed, so that no table stays empty. */
    sm_sample_type *sample_types[SM_COUNT(metrics)];
    sm_call_type call_types[SM_COUNT(metrics)];
    int64_t first_call_ns;

    /* Of the current profile. */
    thread thread;
    sm_call_tracker calls; /* it has no type before the first event; samples use its `thread` too */
    sm_u32_vec stacks;     /* by sample */
    SM_VEC(waiting_step) waiting;
    sm_arena numbers;
} reader;

static sm_status take_weight(reader *r, uint32_t index, const sm_decimal *weight)
{
    sm_dimension dimension = r->thread.unit->dimension;
    sm_sample_type **type = &r->sample_types[dimension];
    if (index >= r->stacks.count)
        return SM_OK;
    if (!*type) {
        SM_TRY(sm_sink_type(r->sink, SM_TABLE_SAMPLES, type));
        SM_TRY(sm_sink_type_metric(r->sink, *type, METRIC(dimension)));
    }
    sm_event event = r->calls.thread;
    event.stack.row = r->stacks.at[index];
    event.ts = dimension == SM_TIME ? r->thread.weighed_ns : SM_NULL;
    SM_TRY(sm_sink_decimal_sample(r->sink, *type, &event, weight));
    r->thread.weighed_ns += dimension == SM_TIME ? weight->digits : 0; /* the sink bounds the sum */
    return SM_OK;
}

static sm_status begin_events(reader *r, sm_decimal at)
{
    sm_dimension dimension = r->thread.unit->dimension;
    sm_call_type *type = &r->call_types[dimension];
    if (dimension == SM_TIME && (!type->sink || at.digits < r->first_call_ns))
        r->first_call_ns = at.digits;
    r->calls.type = type;
    if (type->sink)
        return SM_OK;
    SM_TRY(sm_call_type_init(type, r->sink));
    return sm_call_type_total(type, METRIC(dimension),
                              dimension == SM_TIME ? SM_TOTAL_CLOCK : SM_TOTAL_FRACTIONS);
}

static bool is_less(sm_decimal a, sm_decimal b)
{
    return a.places == b.places ? a.digits < b.digits
                                : (__int128_t)a.digits * sm_power_of_ten(b.places) <
                                      (__int128_t)b.digits * sm_power_of_ten(a.places);
}

static sm_status take_event(reader *r, step_kind kind, uint32_t index, const sm_decimal *at)
{
    if (SM_UNLIKELY(!r->calls.type))
        SM_TRY(begin_events(r, *at));
    else if (is_less(*at, (sm_decimal){r->calls.totals[0], r->calls.places}))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "this event is earlier than the one before it");
    SM_TRY(r->calls.type->has_fractions ? sm_calls_advance_decimal(&r->calls, at)
                                        : sm_calls_advance(&r->calls, &at->digits));
    if (kind == STEP_OPEN) {
        sm_frame_id frame;
        SM_TRY(sm_function_list_frame(&r->frames, r->sink, index, &frame));
        return sm_calls_enter(&r->calls, frame, index);
    }
    const sm_open_call *call = sm_calls_innermost(&r->calls);
    if (!call)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "an event closes frame %u, but none is open", index);
    if (call->tag != index)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "an event closes frame %u, but the innermost is %u",
                            index, (unsigned)call->tag);
    return sm_calls_leave(&r->calls);
}

__attribute__((always_inline)) static inline sm_status take_step(reader *r, step_kind kind, uint32_t index,
                                                                 const sm_json_token *number)
{
    if (SM_UNLIKELY(r->thread.must_wait)) {
        waiting_step step = {kind, index, r->sink->place, sm_arena_copy(&r->numbers, number->text)};
        return step.number ? SM_VEC_PUSH(&r->waiting, step) : SM_ERR_MEMORY;
    }
    sm_decimal value; /* in the metric's unit */
    unsigned places = r->thread.unit->dimension == SM_TIME ? 0 : SM_MAX_PLACES;
    sm_status status = sm_json_decimal(number, r->thread.shift, places, &value);
    if (SM_UNLIKELY(status == SM_ERR_FORMAT))
        return sm_sink_fail(r->sink, status, "%.*s is no number",
                            SM_SLICE_ARGS(sm_slice_head(number->text, 40)));
    SM_TRY(status ? sm_sink_overflow(r->sink) : SM_OK);
    return kind == STEP_WEIGHT ? take_weight(r, index, &value) : take_event(r, kind, index, &value);
}

static sm_status take_waiting_steps(reader *r)
{
    uint64_t place = r->sink->place;
    r->thread.must_wait = false;
    for (size_t i = 0; r->thread.unit && i < r->waiting.count; i++) {
        const waiting_step *s = &r->waiting.at[i];
        r->sink->place = s->place;
        sm_json_token number = {sm_slice_of(s->number), .places = SM_JSON_UNPARSED};
        SM_TRY(take_step(r, s->kind, s->index, &number));
    }
    r->sink->place = place;
    r->waiting.count = 0;
    sm_arena_fini(&r->numbers);
    return SM_OK;
}

static sm_status begin_profile(reader *r)
{
    r->thread = (thread){0};
    r->stacks.count = 0;
    r->calls.type = NULL;
    r->calls.thread = (sm_event){SM_NULL, SM_NULL, SM_NULL, .thread_index = r->calls.thread.thread_index + 1};
    if (r->calls.thread.thread_index > 1)
        sm_sink_source(r->sink)->detail |= SM_DETAIL_LABELS;
    return SM_OK;
}

static sm_status end_profile(reader *r)
{
    if (!r->thread.unit)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile has no unit");
    if (r->stacks.count != r->thread.weight_count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile has %zu samples but %u weights",
                            r->stacks.count, r->thread.weight_count);
    SM_TRY(take_waiting_steps(r));
    if (r->calls.open.count)
        SM_TRY(sm_sink_damage(r->sink, &unclosed_frames));
    return sm_calls_leave_all(&r->calls);
}

static sm_status take_unit(reader *r, sm_slice name)
{
    const sm_unit *unit = sm_unit_find(name);
    bool is_known = unit->is_step && (unit->dimension == SM_TIME || unit->size == 1);
    if (!sm_slice_is(name, is_known ? unit->word : "none"))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "the unit '%.*s' is not one of none, bytes, nanoseconds, microseconds, "
                            "milliseconds and seconds",
                            SM_SLICE_ARGS(sm_slice_head(name, 40)));
    if (r->thread.unit && r->thread.unit != unit)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile has two units");
    r->thread.unit = unit;
    while (sm_power_of_ten((unsigned)r->thread.shift) < unit->size)
        r->thread.shift++;
    return sm_sink_metric(r->sink, METRIC(unit->dimension), &(sm_metric_id){0});
}

/* To JSON, 3.0 is as good as 3. */
static inline bool parse_whole(const sm_json_token *token, uint32_t *number)
{
    sm_decimal decimal;
    if (sm_json_decimal(token, 0, SM_MAX_PLACES, &decimal) || decimal.places ||
        (uint64_t)decimal.digits >= UINT32_MAX)
        return false;
    *number = (uint32_t)decimal.digits;
    return true;
}

static sm_status fail_index(reader *r, const sm_json_token *token)
{
    sm_slice shown = token->type == SM_JSON_NULL ? SM_SLICE("null") : sm_slice_head(token->text, 40);
    return sm_sink_fail(r->sink, SM_ERR_FORMAT, "%.*s is no index of a frame", SM_SLICE_ARGS(shown));
}

static sm_status on_sample_frames(reader *r, const sm_json_event *e)
{
    bool is_batch = e->type == SM_JSON_INTEGERS;
    uint32_t index = 0;
    if (!is_batch && !parse_whole(e->token, &index))
        return fail_index(r, e->token);
    const sm_json_integer one = {index, r->sink->place}, *indices = is_batch ? e->integers : &one;
    for (size_t i = 0, count = is_batch ? e->integer_count : 1; i < count; i++) {
        sm_frame_id frame;
        r->sink->place = indices[i].place;
        SM_TRY(sm_function_list_frame(&r->frames, r->sink, (uint32_t)indices[i].value, &frame));
        SM_TRY(sm_sink_push(r->sink, frame));
    }
    return SM_OK;
}

static sm_status end_sample(reader *r)
{
    sm_stack_id stack;
    SM_TRY(sm_sink_take_stack(r->sink, SM_ROOT_FIRST, &stack));
    return SM_VEC_PUSH(&r->stacks, stack.row);
}

static sm_status on_frame_member(reader *r, const sm_json_event *e)
{
    sm_function *function = &r->frames.functions.at[r->frames.functions.count - 1];
    if (e->node == FRAME_NAME || e->node == FRAME_FILE)
        return sm_profile_string(r->sink->profile, e->text,
                                 e->node == FRAME_NAME ? &function->name : &function->file);
    /* Some producers write -1 for a line that they do not know. */
    parse_whole(e->token, e->node == FRAME_LINE ? &function->line : &function->column);
    return SM_OK;
}

static bool is_profile_type(sm_slice text)
{
    return sm_slice_is(text, "sampled") || sm_slice_is(text, "evented");
}

static sm_status end_document(reader *r)
{
    if (r->frames.needed && !r->frames.is_whole)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "shared.frames, which names the frames, is missing or not whole; is the file "
                            "cut short?");
    SM_TRY(sm_function_list_settle(&r->frames, r->sink));
    sm_function_list_fini(&r->frames);
    return SM_OK;
}

static sm_status on_other(reader *r, const sm_json_event *e)
{
    bool is_end = e->type == SM_JSON_END;
    switch (e->node) {
    case SAMPLE:
        return is_end ? end_sample(r) : SM_OK;
    case SAMPLE_FRAME:
        return on_sample_frames(r, e);
    case WEIGHT:
        return take_step(r, STEP_WEIGHT, r->thread.weight_count++, e->token);
    case EVENTS:
    case WEIGHTS:
        r->thread.must_wait |= !r->thread.unit || (r->sink->options->labels && !r->calls.thread.labels.row) ||
                               (e->node == WEIGHTS && !r->stacks.count);
        return SM_OK;
    case FRAMES:
        r->frames.is_whole |= is_end;
        return SM_OK;
    case FRAME:
        return is_end ? SM_OK : SM_VEC_PUSH(&r->frames.functions, (sm_function){0});
    case FRAME_NAME:
    case FRAME_FILE:
    case FRAME_LINE:
    case FRAME_COLUMN:
        return on_frame_member(r, e);
    case PROFILE:
        return is_end ? end_profile(r) : begin_profile(r);
    case TYPE:
        return is_profile_type(e->text)
                   ? SM_OK
                   : sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile's type must be sampled or evented");
    case NAME:
        return SM_SINK_LABELS(r->sink, &r->calls.thread.labels, SM_TEXT_LABEL("thread", e->text));
    case UNIT:
        return take_unit(r, e->text);
    case TITLE:
        return sm_sink_property(r->sink, "name", e->text);
    case CAVEATS:
        sm_buffer_add(&r->caveats, e->text);
        return SM_OK;
    case EXPORTER:
        /* These write a frame for each line that was running. */
        r->frames.lines_are_running = sm_slice_starts(e->text, "py-spy") || sm_slice_starts(e->text, "rbspy");
        return sm_profile_string(r->sink->profile, e->text, &sm_sink_source(r->sink)->producer);
    default:
        return e->node == DOCUMENT && is_end ? end_document(r) : SM_OK;
    }
}

static sm_status on_value(void *context, const sm_json_event *e)
{
    reader *r = context;
    if (e->node != EVENT)
        return on_other(r, e);
    const sm_json_token *type = sm_json_member(e, EVENT_TYPE), *frame = sm_json_member(e, EVENT_FRAME),
                        *at = sm_json_member(e, EVENT_AT);
    int letter = type && type->text.size == 1 ? (uint8_t)type->text.at[0] : 0;
    if (!frame || !at || (letter == 'O') == (letter == 'C'))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "an event needs a type (O or C), a frame and an `at`");
    uint32_t index;
    if (parse_whole(frame, &index))
        return take_step(r, letter == 'O' ? STEP_OPEN : STEP_CLOSE, index, at);
    r->sink->place = sm_json_parser_member_place(&r->json.parser, EVENT_FRAME);
    return fail_index(r, frame);
}

static sm_evidence weigh(void *context, const sm_json_event *e)
{
    (void)context;
    bool is_ours = e->node == FRAME_NAME || e->node == SAMPLE_FRAME || e->node == WEIGHT ||
                   (e->node == EVENT && sm_json_member(e, EVENT_AT)) ||
                   (e->node == SCHEMA && sm_slice_find(e->text, "speedscope")) ||
                   (e->node == TYPE && is_profile_type(e->text));
    return is_ours ? SM_YES : e->node == FRAMES ? SM_MAYBE : SM_NO;
}

static sm_evidence detect(sm_slice head)
{
    return sm_json_evidence(head, rules, weigh, NULL);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (is_cut) {
        SM_TRY(take_waiting_steps(r));
        SM_TRY(sm_calls_leave_all(&r->calls));
        SM_TRY(end_document(r));
        if (!sink->has_samples)
            return sm_sink_fail(sink, SM_ERR_FORMAT,
                                "the JSON stops before any stack has a value; is the file cut short?");
        SM_TRY(sm_sink_cut(sink));
    }
    SM_TRY(sm_sink_caveats(sink, &r->caveats));
    /* Samples count from 0 already. */
    return sm_call_type_shift_times(&r->call_types[SM_TIME], r->first_call_ns);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    sm_function_list_fini(&r->frames);
    sm_calls_fini(&r->calls);
    SM_VEC_FINI(&r->stacks);
    SM_VEC_FINI(&r->waiting);
    sm_buffer_fini(&r->caveats);
    sm_arena_fini(&r->numbers);
}

const sm_format sm_format_speedscope = {
    .name = "speedscope",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
};
