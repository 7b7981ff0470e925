/* XHProf's map of edges, as PHP's serialize() or as JSON, in a form that xhprof_lib accepts: it has a
 * main(), wt or samples, times in microseconds, and no edge from a function to itself. Keys are sorted. */
#include "codec/json/writer.h"
#include "write/writer.h"

enum { NS_PER_US = 1000 };

/* One key of an edge's values. What is written is the stored value * factor / divisor. */
typedef struct field {
    sm_slice key;
    sm_metric_id metric; /* SM_NO_METRIC: always 0 */
    int64_t factor, divisor;
} field;

typedef struct writing {
    const sm_write_job *job;
    const sm_profile *profile;
    SM_VEC(field) fields;
    bool adds_main;
    bool has_self_edges;
    sm_pool keys;
    sm_i64_vec values; /* by key, then by field */
    sm_buffer text;
} writing;

static const field *find_field(const writing *w, sm_slice key)
{
    for (size_t i = 0; i < w->fields.count; i++) {
        if (sm_slice_equal(w->fields.at[i].key, key))
            return &w->fields.at[i];
    }
    return NULL;
}

static sm_status add_field(writing *w, sm_slice key, sm_metric_id metric)
{
    field added = {key, metric, 1, 1};
    if (find_field(w, key))
        return SM_OK;
    if (metric.row != SM_NO_METRIC.row) {
        sm_measure measure = sm_metric_measure(w->profile, metric);
        int64_t ns = sm_unit_ns(measure.unit);
        added.factor = ns > NS_PER_US ? ns / NS_PER_US : 1;
        if (__builtin_mul_overflow(measure.divisor, ns && ns < NS_PER_US ? NS_PER_US / ns : 1,
                                   &added.divisor))
            return sm_fail(w->job->error, SM_ERR_LIMIT, "the weights are too large to give microseconds");
    }
    return SM_VEC_PUSH(&w->fields, added);
}

static sm_slice key_for(const sm_profile *profile, sm_metric_id id)
{
    const sm_metric *metric = &profile->metrics.at[id.row];
    sm_slice unit = sm_profile_text(profile, metric->unit);
    if (metric->roles & SM_ROLE_CALLS)
        return SM_SLICE("ct");
    if (metric->roles & (SM_ROLE_TIME | SM_ROLE_CPU) && sm_unit_ns(unit))
        return metric->roles & SM_ROLE_TIME ? SM_SLICE("wt") : SM_SLICE("cpu");
    if (metric->roles & SM_ROLE_MEMORY && sm_slice_is(unit, "bytes"))
        return SM_SLICE("mu");
    return sm_profile_text(profile, metric->name);
}

/* xhprof_lib needs wt or samples, and with wt it needs ct. */
static sm_status add_required_fields(writing *w)
{
    sm_measure chosen = sm_metric_measure(w->profile, w->job->metric);
    if (!find_field(w, SM_SLICE("wt")) && !find_field(w, SM_SLICE("samples"))) {
        const char *key = sm_unit_ns(chosen.unit) ? "wt" : "samples";
        sm_write_note(w->job, "XHProf needs wt or samples, so '%s' is also written as %s", chosen.name.at,
                      key);
        SM_TRY(add_field(w, sm_slice_of(key), w->job->metric));
    }
    if (find_field(w, SM_SLICE("wt")) && !find_field(w, SM_SLICE("ct"))) {
        sm_write_note(w->job, "the input does not count calls, so every ct is 0");
        SM_TRY(add_field(w, SM_SLICE("ct"), SM_NO_METRIC));
    }
    return SM_OK;
}

/* Where two metrics want one key, the chosen one has it. */
static sm_status choose_fields(writing *w)
{
    sm_metric_id calls = sm_metric_calls(w->profile);
    if (calls.row != SM_NO_METRIC.row)
        SM_TRY(add_field(w, SM_SLICE("ct"), calls));
    SM_TRY(add_field(w, key_for(w->profile, w->job->metric), w->job->metric));
    for (sm_metric_id metric = {0}; metric.row < w->profile->metrics.count; metric.row++) {
        if (!(w->profile->metrics.at[metric.row].roles & SM_ROLE_CALLS))
            SM_TRY(add_field(w, key_for(w->profile, metric), metric));
    }
    return add_required_fields(w);
}

static void add_name(sm_buffer *text, sm_slice name, int64_t depth)
{
    if (!name.size)
        name = SM_SLICE("[unknown]");
    for (const char *arrow; (arrow = sm_slice_find(name, "==>"));) {
        sm_buffer_add(text, sm_slice_between(name.at, arrow + 2));
        sm_buffer_char(text, ' ');
        name = sm_slice_between(arrow + 2, sm_slice_end(name));
    }
    sm_buffer_add(text, name);
    if (depth) {
        sm_buffer_char(text, '@');
        sm_buffer_i64(text, depth);
    }
}

static sm_status find_values(writing *w, sm_slice key, int64_t **values)
{
    uint32_t row;
    SM_TRY(sm_pool_intern(&w->keys, key, &row));
    SM_TRY(SM_VEC_COVER(&w->values, w->keys.count * w->fields.count));
    *values = &w->values.at[row * w->fields.count];
    return SM_OK;
}

static sm_status add_values(writing *w, sm_slice key, uint32_t edge, bool with_calls, bool with_costs)
{
    int64_t *values;
    SM_TRY(find_values(w, key, &values));
    for (size_t i = 0; i < w->fields.count; i++) {
        if (sm_slice_is(w->fields.at[i].key, "ct") ? with_calls : with_costs)
            values[i] += sm_sums_value(&w->profile->parts[SM_PART_EDGES], w->fields.at[i].metric, edge);
    }
    return SM_OK;
}

static sm_stack stack_of(const writing *w, uint32_t edge)
{
    return w->profile->stacks.at[w->profile->parts[SM_PART_EDGES].keys.at[edge].stack.row];
}

/* A call of f from f becomes one of f@1 that costs nothing, which keeps f's self cost, total and calls. */
static sm_status collect_edge(writing *w, uint32_t edge)
{
    sm_stack stack = stack_of(w, edge);
    sm_slice callee = sm_profile_frame_name(w->profile, stack.frame);
    int64_t depth = sm_frame_recursion(w->profile, &w->profile->frames.at[stack.frame.row]);
    bool is_self_edge = false;
    w->text.count = 0;
    if (stack.parent.row) {
        sm_frame_id frame = w->profile->stacks.at[stack.parent.row].frame;
        sm_slice caller = sm_profile_frame_name(w->profile, frame);
        int64_t caller_depth = sm_frame_recursion(w->profile, &w->profile->frames.at[frame.row]);
        is_self_edge = sm_slice_equal(caller, callee) && caller_depth == depth;
        add_name(&w->text, caller, caller_depth);
        sm_buffer_text(&w->text, "==>");
    } else if (w->adds_main) {
        sm_buffer_text(&w->text, "main()==>");
        SM_TRY(add_values(w, SM_SLICE("main()"), edge, false, true));
    }
    add_name(&w->text, callee, depth + is_self_edge);
    SM_TRY(w->text.status);
    w->has_self_edges |= is_self_edge;
    return add_values(w, sm_buffer_slice(&w->text), edge, true, !is_self_edge);
}

static sm_status collect(writing *w)
{
    uint32_t count = w->profile->parts[SM_PART_EDGES].keys.count;
    w->adds_main = true;
    for (uint32_t edge = 0; edge < count; edge++)
        w->adds_main &= !sm_slice_is(sm_profile_frame_name(w->profile, stack_of(w, edge).frame), "main()");
    int64_t *main_values;
    SM_TRY(find_values(w, SM_SLICE("main()"), &main_values));
    const field *calls = find_field(w, SM_SLICE("ct"));
    if (w->adds_main && calls && calls->metric.row != SM_NO_METRIC.row)
        main_values[calls - w->fields.at] = calls->divisor;
    for (uint32_t edge = 0; edge < count; edge++)
        SM_TRY(collect_edge(w, edge));
    if (w->has_self_edges)
        sm_write_note(
            w->job,
            "xhprof_lib refuses an edge from a function to itself, so such calls go to f@1, without cost");
    return SM_OK;
}

/* Whatever reads the file would leave such a run out. */
static void note_if_invalid(const writing *w)
{
    const field *time = find_field(w, SM_SLICE("wt"));
    time = time ? time : find_field(w, SM_SLICE("samples"));
    const __int128_t day_us = 86400000000;
    for (size_t i = (size_t)(time - w->fields.at); i < w->values.count; i += w->fields.count) {
        if (w->values.at[i] < 0 || (__int128_t)w->values.at[i] * time->factor > day_us * time->divisor) {
            sm_write_note(
                w->job,
                "a time is negative or more than a day, which makes an XHProf run invalid; for many runs, "
                "try --mean");
            return;
        }
    }
}

/* Leaves the number in `w->text`. */
static sm_status format_value(writing *w, uint32_t row, size_t column)
{
    const field *f = &w->fields.at[column];
    int64_t value;
    if (__builtin_mul_overflow(w->values.at[row * w->fields.count + column], f->factor, &value))
        return sm_fail(w->job->error, SM_ERR_LIMIT, "a time does not fit in 64 bits as microseconds");
    w->text.count = 0;
    sm_buffer_quotient(&w->text, value, f->divisor);
    return w->text.status;
}

static void add_serialized_key(sm_buffer *out, sm_slice key)
{
    sm_buffer_printf(out, "s:%zu:\"", key.size);
    sm_buffer_add(out, key);
    sm_buffer_text(out, "\";");
}

static sm_status write_serialized(writing *w, const uint32_t *order)
{
    sm_buffer *out = &w->job->output->text;
    sm_buffer_printf(out, "a:%u:{", w->keys.count);
    for (uint32_t i = 0; i < w->keys.count; i++) {
        add_serialized_key(out, w->keys.at[order[i]]);
        sm_buffer_printf(out, "a:%zu:{", w->fields.count);
        for (size_t column = 0; column < w->fields.count; column++) {
            SM_TRY(format_value(w, order[i], column));
            add_serialized_key(out, w->fields.at[column].key);
            sm_buffer_text(out, sm_slice_find(sm_buffer_slice(&w->text), ".") ? "d:" : "i:");
            sm_buffer_add(out, sm_buffer_slice(&w->text));
            sm_buffer_char(out, ';');
        }
        sm_buffer_char(out, '}');
        SM_TRY(sm_output_spill(w->job->output, w->job->error));
    }
    /* No newline: unserialize() warns of anything after the value. */
    sm_buffer_char(out, '}');
    return out->status;
}

/* The writer's own keys end at a NUL, and the name of an anonymous class holds one. */
static void put_key(sm_json_writer *json, sm_slice key)
{
    sm_json_put_text(json, NULL, key);
    sm_buffer_text(json->text, ": ");
    json->follows_value = false;
}

static sm_status write_json(writing *w, const uint32_t *order)
{
    sm_json_writer json = {&w->job->output->text, .is_spaced = true};
    sm_json_open(&json, NULL, '{');
    for (uint32_t i = 0; i < w->keys.count; i++) {
        json.starts_line = true;
        put_key(&json, w->keys.at[order[i]]);
        sm_json_open(&json, NULL, '{');
        for (size_t column = 0; column < w->fields.count; column++) {
            SM_TRY(format_value(w, order[i], column));
            put_key(&json, w->fields.at[column].key);
            sm_json_put_raw(&json, NULL, sm_buffer_slice(&w->text));
        }
        sm_json_close(&json, '}');
        SM_TRY(sm_output_spill(w->job->output, w->job->error));
    }
    json.starts_line = true;
    sm_json_close(&json, '}');
    sm_buffer_char(json.text, '\n');
    return json.text->status;
}

static int compare_keys(const void *left, const void *right, void *keys)
{
    const sm_slice *at = keys;
    return sm_slice_compare(at[*(const uint32_t *)left], at[*(const uint32_t *)right]);
}

static sm_status write_map(const sm_write_job *job, sm_status (*write_syntax)(writing *, const uint32_t *))
{
    writing w = {.job = job, .profile = job->profile};
    uint32_t *order = NULL;
    sm_status status = choose_fields(&w);
    if (!status)
        status = collect(&w);
    if (!status && !(order = SM_NEW_ARRAY(uint32_t, w.keys.count)))
        status = SM_ERR_MEMORY;
    if (!status) {
        note_if_invalid(&w);
        for (uint32_t row = 0; row < w.keys.count; row++)
            order[row] = row;
        qsort_r(order, w.keys.count, sizeof *order, compare_keys, w.keys.at);
        status = write_syntax(&w, order);
    }
    free(order);
    SM_VEC_FINI(&w.fields);
    sm_pool_fini(&w.keys);
    SM_VEC_FINI(&w.values);
    sm_buffer_fini(&w.text);
    return status;
}

static sm_status write_xhprof(const sm_write_job *job)
{
    return write_map(job, write_serialized);
}

static sm_status write_xhprof_json(const sm_write_job *job)
{
    return write_map(job, write_json);
}

const sm_writer sm_writer_xhprof = {"xhprof", SM_PATTERNS("*.xhprof"), SM_HOLDS_METRICS, write_xhprof};
const sm_writer sm_writer_xhprof_json = {"xhprof-json", SM_PATTERNS("*.xhprof.json"), SM_HOLDS_METRICS,
                                         write_xhprof_json};
