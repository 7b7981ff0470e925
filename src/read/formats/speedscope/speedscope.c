/* speedscope's own format:
 *
 *     {"shared": {"frames": [{"name": "main", "file": "a.c", "line": 3}, ...]},
 *      "profiles": [{"type": "sampled", "unit": "seconds", "samples": [[0, 1], [0]], "weights": [0.5, 2]},
 *                   {"type": "evented", "unit": "none",
 *                    "events": [{"type": "O", "frame": 0, "at": 7}, ...]}]}
 *
 * Stacks are root first, and each profile is a thread. Members come in any order, so a number that arrives
 * before its unit or its stack waits, as text, for the end of its profile. */
#include <inttypes.h>

#include "codec/caveats.h"
#include "model/labels.h"
#include "read/common/json_sink.h"
#include "read/format.h"
#include "read/formats/speedscope/frames.h"
#include "read/formats/speedscope/sums.h"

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
    {EVENTS,      NULL,       SM_JSON_OBJECT, EVENT},
    {EVENT,       "type",     SM_JSON_STRING, EVENT_TYPE},
    {EVENT,       "at",       SM_JSON_NUMBER, EVENT_AT},
    {EVENT,       "frame",    SM_JSON_NUMBER, EVENT_FRAME},
    {0}};
/* clang-format on */

static const sm_damage_kind unclosed_frames = {
    "unclosed_frames", "a profile ends with frames open; they end at its last event", false};

typedef enum step_kind { STEP_NONE, STEP_WEIGHT, STEP_OPEN, STEP_CLOSE } step_kind;

#define NO_INDEX UINT32_MAX

/* A weight or an event, less its number. */
typedef struct step {
    step_kind kind;
    uint32_t index; /* of the sample, or of the event's frame */
    uint64_t place;
} step;

typedef struct path_entry {
    uint32_t index;
    sm_stack_id stack;
} path_entry;

typedef struct reader {
    sm_json_sink json; /* first, for sm_json_sink_feed() */
    sm_sink *sink;
    sm_speedscope_frames frames;
    sm_speedscope_sums sums;
    sm_buffer caveats;
    SM_VEC(path_entry) path; /* of the latest sample, whose start the next one is likely to share */

    /* Of the current profile. */
    bool in_profile;
    sm_u32_vec stacks; /* by sample */
    uint32_t weight_count;
    step event;
    sm_buffer event_at;
    SM_VEC(step) waiting;
    sm_buffer waiting_numbers; /* each followed by a space */
} reader;

static sm_status take_step(reader *r, step s, sm_slice number)
{
    if (s.kind == STEP_WEIGHT)
        return s.index < r->stacks.count
                   ? sm_speedscope_sums_sample(&r->sums, (sm_stack_id){r->stacks.at[s.index]}, number)
                   : SM_OK;
    if (s.kind == STEP_CLOSE)
        return sm_speedscope_sums_close(&r->sums, number, s.index);
    sm_frame_id frame;
    SM_TRY(sm_speedscope_frames_find(&r->frames, r->sink, s.index, &frame));
    return sm_speedscope_sums_open(&r->sums, number, s.index, frame);
}

static sm_status offer_step(reader *r, step s, sm_slice number)
{
    bool is_ready = r->sums.unit && (r->sums.labels.row || !r->sink->options->labels) &&
                    (s.kind != STEP_WEIGHT || s.index < r->stacks.count);
    if (is_ready && !r->waiting.count)
        return take_step(r, s, number);
    s.place = r->sink->place;
    sm_buffer_add(&r->waiting_numbers, number);
    sm_buffer_char(&r->waiting_numbers, ' ');
    SM_TRY(r->waiting_numbers.status);
    return SM_VEC_PUSH(&r->waiting, s);
}

static sm_status take_waiting_steps(reader *r)
{
    uint64_t place = r->sink->place;
    sm_slice numbers = sm_buffer_slice(&r->waiting_numbers), number;
    for (size_t i = 0; i < r->waiting.count && sm_slice_next(&numbers, ' ', &number); i++) {
        r->sink->place = r->waiting.at[i].place;
        SM_TRY(take_step(r, r->waiting.at[i], number));
    }
    r->sink->place = place;
    return SM_OK;
}

static void begin_profile(reader *r)
{
    r->in_profile = true;
    r->stacks.count = r->path.count = r->waiting.count = r->waiting_numbers.count = r->weight_count = 0;
    sm_speedscope_sums_next_profile(&r->sums);
    if (r->sums.thread_index > 1)
        sm_sink_source(r->sink)->detail |= SM_DETAIL_LABELS;
}

static sm_status end_profile(reader *r)
{
    r->in_profile = false;
    if (!r->sums.unit)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile has no unit");
    if (r->stacks.count != r->weight_count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile has %zu samples but %u weights",
                            r->stacks.count, r->weight_count);
    SM_TRY(take_waiting_steps(r));
    if (r->sums.open.count)
        SM_TRY(sm_sink_damage(r->sink, &unclosed_frames));
    return sm_speedscope_sums_close_all(&r->sums);
}

static sm_status name_profile(reader *r, sm_slice name)
{
    if (!r->sink->options->labels || !name.size)
        return SM_OK;
    sm_profile *profile = r->sink->profile;
    sm_label label = {0};
    SM_TRY(sm_label_set_text(&label, profile, SM_SLICE("thread"), name));
    return sm_profile_labels(profile, &label, 1, &r->sums.labels);
}

/* To JSON, 3.0 is as good as 3. */
static bool parse_whole(sm_slice text, uint64_t *number)
{
    if (sm_parse_u64(text, number))
        return true;
    sm_decimal decimal;
    if (sm_parse_decimal(text, 0, SM_MAX_PLACES, &decimal) || decimal.places || decimal.digits < 0)
        return false;
    *number = (uint64_t)decimal.digits;
    return true;
}

static sm_status parse_index(reader *r, const sm_json_event *e, uint32_t *index)
{
    uint64_t number = 0;
    if (!parse_whole(e->text, &number) || number >= NO_INDEX) {
        sm_slice shown = e->type == SM_JSON_NULL ? SM_SLICE("null") : sm_slice_head(e->text, 40);
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "%.*s is no index of a frame", SM_SLICE_ARGS(shown));
    }
    *index = (uint32_t)number;
    return SM_OK;
}

static sm_stack_id stack_at(const reader *r, size_t depth)
{
    return depth ? r->path.at[depth - 1].stack : SM_STACK_ROOT;
}

static inline sm_status extend_path(reader *r, size_t depth, uint32_t index)
{
    if (depth < r->path.count && r->path.at[depth].index == index)
        return SM_OK;
    path_entry entry = {.index = index};
    sm_frame_id frame;
    SM_TRY(sm_speedscope_frames_find(&r->frames, r->sink, entry.index, &frame));
    SM_TRY(sm_profile_stack(r->sink->profile, stack_at(r, depth), frame, &entry.stack));
    r->path.count = depth;
    return SM_VEC_PUSH(&r->path, entry);
}

static sm_status on_sample_frames(reader *r, const sm_json_event *e)
{
    if (e->type != SM_JSON_INTEGERS) {
        uint32_t index = 0;
        SM_TRY(parse_index(r, e, &index));
        return extend_path(r, e->index, index);
    }
    for (size_t i = 0; i < e->integer_count; i++) {
        int64_t index = e->integers[i].value;
        r->sink->place = e->integers[i].place;
        if (index >= NO_INDEX)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT, "%" PRId64 " is no index of a frame", index);
        SM_TRY(extend_path(r, e->index + i, (uint32_t)index));
    }
    return SM_OK;
}

static sm_status end_event(reader *r)
{
    SM_TRY(r->event_at.status);
    if (!r->event.kind || r->event.index == NO_INDEX || !r->event_at.count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "an event needs a type (O or C), a frame and an `at`");
    return offer_step(r, r->event, sm_buffer_slice(&r->event_at));
}

static sm_status on_event(reader *r, const sm_json_event *e)
{
    if (e->type == SM_JSON_END)
        return end_event(r);
    if (e->node == EVENT_FRAME)
        return parse_index(r, e, &r->event.index);
    if (e->node == EVENT_TYPE) {
        r->event.kind = sm_slice_is(e->text, "O") ? STEP_OPEN : STEP_NONE;
        r->event.kind = sm_slice_is(e->text, "C") ? STEP_CLOSE : r->event.kind;
        return SM_OK;
    }
    r->event_at.count = 0;
    if (e->node == EVENT_AT)
        sm_buffer_add(&r->event_at, e->text);
    else
        r->event = (step){.index = NO_INDEX};
    return SM_OK;
}

static sm_status on_frame_member(reader *r, const sm_json_event *e)
{
    sm_function *function = &r->frames.list.at[r->frames.list.count - 1].written;
    if (e->node == FRAME_NAME || e->node == FRAME_FILE)
        return sm_profile_string(r->sink->profile, e->text,
                                 e->node == FRAME_NAME ? &function->name : &function->file);
    /* Some producers write -1 for a line that they do not know. */
    uint64_t number;
    if (parse_whole(e->text, &number) && number <= UINT32_MAX)
        *(e->node == FRAME_LINE ? &function->line : &function->column) = (uint32_t)number;
    return SM_OK;
}

static bool is_profile_type(sm_slice text)
{
    return sm_slice_is(text, "sampled") || sm_slice_is(text, "evented");
}

static sm_status end_document(reader *r)
{
    SM_TRY(sm_speedscope_frames_settle(&r->frames, r->sink));
    sm_speedscope_frames_fini(&r->frames);
    return SM_OK;
}

static sm_status on_end(reader *r, const sm_json_event *e)
{
    switch (e->node) {
    case SAMPLE:
        return SM_VEC_PUSH(&r->stacks, stack_at(r, e->index).row);
    case PROFILE:
        return end_profile(r);
    case FRAMES:
        r->frames.is_whole = true;
        return SM_OK;
    case DOCUMENT:
        return end_document(r);
    default:
        return SM_OK;
    }
}

static sm_status on_value(void *context, const sm_json_event *e)
{
    reader *r = context;
    if (e->node >= EVENT)
        return on_event(r, e);
    if (e->type == SM_JSON_END)
        return on_end(r, e);
    switch (e->node) {
    case SAMPLE_FRAME:
        return on_sample_frames(r, e);
    case WEIGHT:
        return offer_step(r, (step){.kind = STEP_WEIGHT, .index = r->weight_count++}, e->text);
    case FRAME:
        return SM_VEC_PUSH(&r->frames.list, (sm_speedscope_frame){0});
    case FRAME_NAME:
    case FRAME_FILE:
    case FRAME_LINE:
    case FRAME_COLUMN:
        return on_frame_member(r, e);
    case PROFILE:
        begin_profile(r);
        return SM_OK;
    case TYPE:
        return is_profile_type(e->text)
                   ? SM_OK
                   : sm_sink_fail(r->sink, SM_ERR_FORMAT, "a profile's type must be sampled or evented");
    case NAME:
        return name_profile(r, e->text);
    case UNIT:
        return sm_speedscope_sums_unit(&r->sums, e->text);
    case TITLE:
        return sm_sink_property(r->sink, "name", e->text);
    case CAVEATS:
        sm_buffer_add(&r->caveats, e->text);
        return SM_OK;
    case EXPORTER:
        /* These write a frame for each line that was running. */
        r->frames.lines_are_places = sm_slice_starts(e->text, "py-spy") || sm_slice_starts(e->text, "rbspy");
        return sm_profile_string(r->sink->profile, e->text, &sm_sink_source(r->sink)->producer);
    default:
        return SM_OK;
    }
}

static sm_status on_probed(void *context, const sm_json_event *e)
{
    bool *fits = context;
    *fits = e->node == FRAMES || e->node == SAMPLE_FRAME || e->node == WEIGHT || e->node == EVENT_AT ||
            (e->node == SCHEMA && sm_slice_find(e->text, "speedscope")) ||
            (e->node == TYPE && is_profile_type(e->text));
    return *fits || (e->node == DOCUMENT && e->type == SM_JSON_END) ? SM_ERR_NOT_FOUND : SM_OK;
}

static bool detect(sm_slice head)
{
    bool fits = false;
    sm_json_probe(head, rules, on_probed, &fits);
    return fits;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = r->sums.sink = sink;
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status salvage(reader *r)
{
    if (r->in_profile && r->sums.unit) {
        SM_TRY(take_waiting_steps(r));
        SM_TRY(sm_speedscope_sums_close_all(&r->sums));
    }
    SM_TRY(end_document(r));
    if (!r->sink->profile->parts[SM_PART_SAMPLES].keys.count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "the JSON stops before any stack has a value; is the file cut short?");
    return sm_sink_cut(r->sink);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (is_cut)
        SM_TRY(salvage(r));
    SM_TRY(sm_sink_caveats(sink, &r->caveats));
    return sm_speedscope_sums_finish(&r->sums);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    sm_speedscope_frames_fini(&r->frames);
    sm_speedscope_sums_fini(&r->sums);
    SM_VEC_FINI(&r->path);
    SM_VEC_FINI(&r->stacks);
    SM_VEC_FINI(&r->waiting);
    sm_buffer_fini(&r->caveats);
    sm_buffer_fini(&r->event_at);
    sm_buffer_fini(&r->waiting_numbers);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_speedscope = {
    .name = "speedscope",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_TIMES,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = sm_json_sink_feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
