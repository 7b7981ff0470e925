/* Ruby's stackprof, as JSON or in the gem's default form, Marshal.
 *
 *     {"version": 1.2, "mode": "wall", "interval": 1000,
 *      "frames": {ID: {"name", "file", "line", "samples", "total_samples",
 *                      "edges": {CALLEE_ID: count}, "lines": {LINE: [total, self]}}},
 *      "raw": [depth, ID..., count, ...], "raw_lines": [depth, LINE..., count, ...],
 *      "raw_sample_timestamps": [us, ...], "raw_timestamp_deltas": [us, ...]}
 *
 * `raw` has whole stacks, root first; without it there is only the call graph. Ids are addresses, or digests
 * in profiles that the gem has merged. Several ids can stand for one function, such as a method and its
 * blocks. */
#include <inttypes.h>

#include "read/common/call_graph.h"
#include "read/common/json_sink.h"
#include "read/formats/stackprof/marshal.h"

enum { RAW, RAW_LINES, TIMES, DELTAS, LISTS };

/* Nodes: one for each of the lists, one for the items of each, the profile's others, and those of a frame. */
enum { LIST = 1, ITEM = LIST + LISTS };
enum { PROFILE = ITEM + LISTS, MODE, INTERVAL, GC_SAMPLES, FRAMES };
enum { FRAME = FRAMES + 1, NAME, FILE_NAME, START_LINE, SELF, TOTAL, EDGES, EDGE, LINES, LINE, LINE_COUNT };

static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, PROFILE},
    {PROFILE, "mode", SM_JSON_STRING, MODE},
    {PROFILE, "interval", SM_JSON_NUMBER, INTERVAL},
    {PROFILE, "gc_samples", SM_JSON_NUMBER, GC_SAMPLES},
    {PROFILE, "frames", SM_JSON_OBJECT, FRAMES},
    {PROFILE, "raw", SM_JSON_ARRAY, LIST + RAW},
    {PROFILE, "raw_lines", SM_JSON_ARRAY, LIST + RAW_LINES},
    {PROFILE, "raw_sample_timestamps", SM_JSON_ARRAY, LIST + TIMES},
    {PROFILE, "raw_timestamp_deltas", SM_JSON_ARRAY, LIST + DELTAS},
    {LIST + RAW, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS | SM_JSON_NULL, ITEM + RAW},
    {LIST + RAW_LINES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS | SM_JSON_NULL, ITEM + RAW_LINES},
    {LIST + TIMES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS | SM_JSON_NULL, ITEM + TIMES},
    {LIST + DELTAS, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS | SM_JSON_NULL, ITEM + DELTAS},
    {FRAMES, NULL, SM_JSON_OBJECT, FRAME},
    {FRAME, "name", SM_JSON_STRING, NAME},
    {FRAME, "file", SM_JSON_STRING, FILE_NAME},
    {FRAME, "line", SM_JSON_NUMBER, START_LINE},
    {FRAME, "samples", SM_JSON_NUMBER, SELF},
    {FRAME, "total_samples", SM_JSON_NUMBER, TOTAL},
    {FRAME, "edges", SM_JSON_OBJECT, EDGES},
    {FRAME, "lines", SM_JSON_OBJECT, LINES},
    {EDGES, NULL, SM_JSON_NUMBER, EDGE},
    {LINES, NULL, SM_JSON_ARRAY | SM_JSON_NUMBER, LINE},
    {LINE, NULL, SM_JSON_NUMBER, LINE_COUNT},
    {0},
};

static const sm_damage_kind summed_lines = {"summed_lines",
                                            "lines are known only as sums for each function, so which of its "
                                            "stacks and times has which line is estimated; "
                                            "newer versions of stackprof record them",
                                            true};

typedef struct frame {
    sm_function function;
    sm_frame_id id; /* at no line; none until it is needed */
    sm_frame_id last_leaf;
    int64_t self, total;
    __int128_t as_root;          /* its samples and those of its callees, less those of its callers */
    size_t next_line, lines_end; /* those with samples that are not yet reported */
} frame;

typedef struct edge {
    size_t caller;
    uint64_t callee_id;
    int64_t count;
} edge;

typedef struct line {
    uint32_t number;
    int64_t self;
} line;

typedef struct reader {
    sm_json_sink json;
    sm_sink *sink;
    bool is_open, has_summed_lines;

    /* Of the current profile. */
    sm_id_map frame_of; /* a position in `frames`, plus one */
    SM_VEC(frame) frames;
    SM_VEC(edge) edges;
    SM_VEC(line) lines;
    sm_i64_vec lists[LISTS];
    sm_call_graph graph;
} reader;

static uint32_t line_number(int64_t number)
{
    return number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

static sm_status frame_at(reader *r, frame *f, uint32_t number, sm_frame_id *id)
{
    if (number && r->sink->options->lines)
        return sm_sink_frame_in(r->sink, f->function, (sm_frame){.line = number}, id);
    if (!f->id.row)
        SM_TRY(sm_sink_frame_in(r->sink, f->function, (sm_frame){0}, &f->id));
    *id = f->id;
    return SM_OK;
}

static sm_status find_frame(reader *r, uint64_t id, frame **found)
{
    uint32_t position = sm_id_map_get(&r->frame_of, id);
    if (!position)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "`frames` lacks the frame %" PRIu64, id);
    *found = &r->frames.at[position - 1];
    return SM_OK;
}

/* Takes up to `*count` of a frame's own samples off the sums of its lines, all from one line. */
static sm_status take_line(reader *r, frame *f, int64_t *count, sm_frame_id *id)
{
    while (f->next_line < f->lines_end && !r->lines.at[f->next_line].self)
        f->next_line++;
    if (f->next_line == f->lines_end || !r->sink->options->lines)
        return frame_at(r, f, 0, id);
    line *l = &r->lines.at[f->next_line];
    *count = *count < l->self ? *count : l->self;
    l->self -= *count;
    return frame_at(r, f, l->number, id);
}

static sm_status report_graph(reader *r, const sm_sample_type *type, bool is_cut)
{
    for (size_t i = 0; i < r->edges.count; i++) {
        const edge *e = &r->edges.at[i];
        frame *callee;
        sm_frame_id from, to;
        if (is_cut && !sm_id_map_get(&r->frame_of, e->callee_id))
            continue;
        SM_TRY(find_frame(r, e->callee_id, &callee));
        callee->as_root -= e->count;
        r->frames.at[e->caller].as_root += e->count;
        SM_TRY(frame_at(r, &r->frames.at[e->caller], 0, &from));
        SM_TRY(frame_at(r, callee, 0, &to));
        SM_TRY(sm_call_graph_add_edge(&r->graph, from, to, (sm_call_cost){e->count, 0}));
    }
    for (size_t i = 0; i < r->frames.count; i++) {
        frame *f = &r->frames.at[i];
        sm_frame_id id;
        for (int64_t left = f->self, count; (count = left); left -= count) {
            SM_TRY(take_line(r, f, &count, &id));
            SM_TRY(sm_sink_self_cost(r->sink, type, id, SM_NO_LABELS, &count));
        }
        SM_TRY(frame_at(r, f, 0, &id));
        SM_TRY(sm_call_graph_add_function(&r->graph, id, (sm_call_cost){f->total, 0}));
        f->as_root += f->self;
        if (f->as_root > 0)
            SM_TRY(sm_call_graph_add_edge(
                &r->graph, (sm_frame_id){0}, id,
                (sm_call_cost){f->as_root < f->total ? (int64_t)f->as_root : f->total, 0}));
    }
    return sm_call_graph_report(&r->graph, r->sink, type);
}

/* Turns the list of times into ns since the start. It is left empty unless each sample has one. */
static sm_status prepare_times(reader *r, __int128_t samples)
{
    sm_i64_vec *times = &r->lists[TIMES], *deltas = &r->lists[DELTAS];
    bool has_times = times->count == samples, has_deltas = deltas->count == samples;
    if (!samples || (!has_times && !has_deltas)) {
        size_t count = times->count ? times->count : deltas->count;
        times->count = 0;
        return sm_sink_pass_over(r->sink, SM_SLICE("times that do not match the samples"), count);
    }
    SM_TRY(SM_VEC_COVER(times, (size_t)samples));
    times->count = (size_t)samples;
    __int128_t us = 0, start_us = (__int128_t)times->at[0] - (has_deltas ? deltas->at[0] : 0);
    for (size_t i = 0; i < times->count; i++) {
        us = has_times ? times->at[i] - start_us : us + deltas->at[i];
        if (__builtin_mul_overflow(us, 1000, &times->at[i]))
            return sm_sink_overflow(r->sink);
    }
    return SM_OK;
}

/* Reports the group of `raw` that starts at `at`. `*sample` counts those that got a time. */
static sm_status report_group(reader *r, const sm_sample_type *type, size_t at, size_t *sample)
{
    sm_sink *sink = r->sink;
    const int64_t *raw = r->lists[RAW].at;
    const int64_t *lines = r->lists[RAW_LINES].count == r->lists[RAW].count ? r->lists[RAW_LINES].at : NULL;
    size_t leaf = at + (size_t)raw[at];
    bool has_events = r->lists[TIMES].count && sink->options->events;
    frame *f = NULL;
    sm_frame_id id;
    sm_stack_id callers;
    for (size_t i = at + 1; i <= leaf; i++) {
        SM_TRY(find_frame(r, (uint64_t)raw[i], &f));
        SM_TRY(frame_at(r, f, lines ? line_number(lines[i]) : 0, &id));
        SM_TRY(i < leaf ? sm_sink_push(sink, id) : SM_OK);
    }
    SM_TRY(sm_sink_take_stack(sink, SM_ROOT_FIRST, &callers));
    for (int64_t left = raw[leaf + 1], count; left; left -= count) {
        sm_event event = sm_event_of(callers);
        count = has_events ? 1 : left;
        if (f && !lines) {
            SM_TRY(take_line(r, f, &count, &id));
            r->has_summed_lines |= f->last_leaf.row && f->last_leaf.row != id.row;
            f->last_leaf = id;
        }
        if (f)
            SM_TRY(sm_profile_stack(sink->profile, callers, id, &event.stack));
        event.ts = has_events ? r->lists[TIMES].at[(*sample)++] : SM_NULL;
        SM_TRY(sm_sink_sample(sink, type, &event, &count));
    }
    return SM_OK;
}

/* Finds how much of `raw` is whole groups, and their samples. */
static sm_status measure_raw(reader *r, bool is_cut, size_t *size, __int128_t *samples)
{
    const sm_i64_vec *raw = &r->lists[RAW];
    for (; *size < raw->count; *size += (size_t)raw->at[*size] + 2) {
        bool is_whole = raw->count - *size >= 2 && (uint64_t)raw->at[*size] <= raw->count - *size - 2;
        if (!is_whole && is_cut)
            break;
        if (!is_whole || raw->at[*size + (size_t)raw->at[*size] + 1] < 0)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                                "expected a depth, that many frames and a count at item %zu of `raw`", *size);
        *samples += raw->at[*size + (size_t)raw->at[*size] + 1];
    }
    return SM_OK;
}

static void forget_profile(reader *r)
{
    sm_id_map_fini(&r->frame_of);
    SM_VEC_FINI(&r->frames);
    SM_VEC_FINI(&r->edges);
    SM_VEC_FINI(&r->lines);
    for (size_t i = 0; i < LISTS; i++)
        SM_VEC_FINI(&r->lists[i]);
    sm_call_graph_fini(&r->graph);
    r->is_open = r->has_summed_lines = false;
}

static sm_status end_profile(reader *r, bool is_cut)
{
    sm_sink *sink = r->sink;
    size_t size = 0, sample = 0;
    __int128_t samples = 0;
    SM_TRY(measure_raw(r, is_cut, &size, &samples));
    SM_TRY(prepare_times(r, samples));
    bool has_times = r->lists[TIMES].count;
    sm_sample_type *type;
    SM_TRY(has_times ? sm_sink_type(sink, SM_TABLE_SAMPLES, &type)
                     : sm_sink_type_without_events(sink, &type));
    SM_TRY(sm_sink_type_metric(sink, type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    sm_sink_source(sink)->detail |= has_times ? SM_DETAIL_TIMES : 0;
    sm_sink_next_run(sink);
    if (!size)
        SM_TRY(report_graph(r, type, is_cut));
    for (size_t at = 0; at < size; at += (size_t)r->lists[RAW].at[at] + 2)
        SM_TRY(report_group(r, type, at, &sample));
    if (r->has_summed_lines)
        SM_TRY(sm_sink_damage(sink, &summed_lines));
    forget_profile(r);
    return SM_OK;
}

static uint64_t id_of(sm_slice key)
{
    uint64_t id;
    return sm_parse_u64(key, &id) ? id : sm_hash_bytes(key.at, key.size);
}

static sm_status add_items(reader *r, const sm_json_event *event)
{
    sm_i64_vec *list = &r->lists[event->node - ITEM];
    int64_t value;
    if (event->type == SM_JSON_INTEGERS) {
        for (size_t i = 0; i < event->integer_count; i++)
            SM_TRY(SM_VEC_PUSH(list, event->integers[i].value));
        return SM_OK;
    }
    if (!sm_parse_i64(event->text, &value) && !sm_parse_u64(event->text, (uint64_t *)&value))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a whole number");
    return SM_VEC_PUSH(list, value);
}

/* Says what a sample stands for: so many microseconds or allocations. */
static sm_status set_mode(sm_sink *sink, sm_slice mode)
{
    sm_source *source = sm_sink_source(sink);
    bool is_object = sm_slice_is(mode, "object"),
         is_time = sm_slice_is(mode, "wall") || sm_slice_is(mode, "cpu");
    sm_string_id earlier = source->period_name;
    SM_TRY(
        sm_profile_string(sink->profile, is_object ? SM_SLICE("alloc_objects") : mode, &source->period_name));
    if (earlier.row && earlier.row != source->period_name.row)
        return sm_sink_fail(
            sink, SM_ERR_FORMAT,
            "this profile has another mode than the one before it; keep them in separate files");
    return sm_profile_string(sink->profile, sm_slice_of(is_time ? "us" : "count"), &source->period_unit);
}

static sm_status take_in_frame(reader *r, frame *f, const sm_json_event *event, int64_t number)
{
    if (event->node == NAME || (event->node == FILE_NAME && !sm_slice_is(event->text, "<cfunc>")))
        return sm_profile_string(r->sink->profile, event->text,
                                 event->node == NAME ? &f->function.name : &f->function.file);
    if (event->node == START_LINE)
        f->function.line = line_number(number);
    else if (event->node == SELF || event->node == TOTAL)
        *(event->node == SELF ? &f->self : &f->total) = number;
    else if (event->node == EDGE)
        SM_TRY(SM_VEC_PUSH(&r->edges, (edge){r->frames.count - 1, id_of(event->key), number}));
    else if (event->node == LINE) /* early versions have only the line's own samples */
        SM_TRY(SM_VEC_PUSH(&r->lines, (line){line_number((int64_t)id_of(event->key)), number}));
    else if (event->node == LINE_COUNT && event->index == 1)
        r->lines.at[r->lines.count - 1].self = number;
    f->lines_end = r->lines.count;
    return SM_OK;
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    int64_t number = 0;
    if (event->node < PROFILE)
        return event->node >= ITEM ? add_items(r, event) : SM_OK;
    if (event->type == SM_JSON_END)
        return event->node == PROFILE ? end_profile(r, false) : SM_OK;
    if (event->type == SM_JSON_NUMBER &&
        (!sm_parse_i64(event->text, &number) || (number < 0 && event->node != START_LINE)))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a count, as a whole number");
    r->is_open = true;
    if (event->node == INTERVAL)
        sm_sink_source(r->sink)->period = number;
    if (event->node == MODE)
        return set_mode(r->sink, event->text);
    if (event->node == FRAME) {
        SM_TRY(SM_VEC_PUSH(&r->frames, (frame){.next_line = r->lines.count}));
        SM_TRY(sm_id_map_set(&r->frame_of, id_of(event->key), (uint32_t)r->frames.count));
    }
    return event->node >= FRAME ? take_in_frame(r, &r->frames.at[r->frames.count - 1], event, number) : SM_OK;
}

static sm_status end_cut_profile(reader *r)
{
    SM_TRY(sm_sink_cut(r->sink));
    return r->is_open ? end_profile(r, true) : SM_OK;
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    forget_profile(r);
}

static sm_evidence weigh(void *context, const sm_json_event *event)
{
    (void)context;
    return event->node == GC_SAMPLES || event->node == TOTAL ? SM_YES : SM_NO;
}

static sm_evidence detect_json(sm_slice head)
{
    return sm_json_evidence(head, rules, weigh, NULL);
}

static sm_status start_json(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish_json(void *state, sm_sink *sink)
{
    (void)sink;
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    return is_cut ? end_cut_profile(r) : SM_OK;
}

const sm_format sm_format_stackprof_json = {
    .name = "stackprof",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_LINES,
    .detect = detect_json,
    .reader_size = sizeof(reader),
    .start = start_json,
    .finish = finish_json,
    .reader_fini = reader_fini,
};

/* A hash with the gem's keys. */
static sm_evidence detect_marshal(sm_slice head)
{
    return sm_slice_starts(head, SM_RUBY_MAGIC "{") && sm_slice_find(head, "gc_samples") ? SM_YES : SM_NO;
}

static sm_status read_marshal(void *state, sm_sink *sink, const sm_file *file)
{
    reader *r = state;
    r->sink = sink;
    sm_status status = sm_ruby_read(sink, file, rules, on_value, r);
    return status == SM_ERR_NOT_FOUND ? end_cut_profile(r) : status;
}

const sm_format sm_format_stackprof_marshal = {
    .name = "stackprof",
    .kind = SM_RANDOM_ACCESS,
    .detail = SM_DETAIL_LINES,
    .detect = detect_marshal,
    .reader_size = sizeof(reader),
    .read_file = read_marshal,
    .reader_fini = reader_fini,
};
