/* A speedscope file. From sums it has one sampled profile, with a sample for each stack of functions; they
 * are in order of names, so its "time order" view is a flame graph. From events it has a profile for each
 * track: an evented one for calls, and otherwise a sampled one, which has no gaps but can hold samples
 * without a stack. */
#include "analysis/stacks.h"
#include "analysis/timeline.h"
#include "codec/caveats.h"
#include "model/event_sums.h"
#include "write/writer.h"

typedef struct visit {
    uint32_t node;
    size_t prefix_size; /* of the parent's path */
    sm_tree_mark mark;  /* all that has been split since it was queued has been written */
} visit;

typedef struct open_frame {
    int64_t end;
    uint32_t index;
    size_t prefix_size; /* of the path without it */
} open_frame;

typedef struct writer {
    const sm_write_job *job;
    const sm_profile *profile;
    sm_json_writer json;
    const char *unit;
    int64_t factor, divisor;           /* from a stored value to that unit */
    SM_DICT(sm_function_id) functions; /* numbered on first use, and listed at the end */
    sm_buffer path;                    /* the current stack: those numbers, root first, with commas between */
    sm_i64_vec weights;                /* of the current profile */

    /* For sums. */
    sm_tree tree;
    int64_t *gains; /* see sm_tree_gains(); NULL if no cost is negative, since totals then say the same */
    SM_VEC(visit) pending;

    /* For events. */
    sm_timeline timeline;
    bool is_evented;
    sm_pool heads; /* for each function, the members that start its closing and its opening events */
    SM_VEC(open_frame) open;
    int64_t now;
} writer;

static sm_status spill(const writer *w)
{
    return sm_output_spill(w->job->output, w->job->error);
}

/* speedscope knows the times from nanoseconds to seconds, and bytes. */
static void choose_unit(writer *w)
{
    sm_measure measure = sm_metric_measure(w->profile, w->job->metric);
    const sm_unit *unit = sm_unit_find(measure.unit);
    bool is_known = unit->dimension == SM_TIME && unit->is_step;
    w->unit = is_known                     ? unit->word
              : unit->dimension == SM_TIME ? "nanoseconds"
              : unit->dimension            ? "bytes"
                                           : "none";
    w->factor = is_known || !unit->dimension ? 1 : unit->size;
    w->divisor = measure.divisor;
    if (!unit->dimension && !sm_slice_is(measure.unit, "count"))
        sm_write_note(w->job, "speedscope cannot hold this metric's unit; the values are plain numbers");
}

/* No value or time of the profile is above `end`. */
static sm_status begin_profile(writer *w, sm_slice name, int64_t end)
{
    if (__builtin_mul_overflow(end, w->factor, &end))
        return sm_fail(w->job->error, SM_ERR_LIMIT, "the total is too large to write in %s", w->unit);
    w->json.starts_line = true;
    sm_json_open(&w->json, NULL, '{');
    sm_json_put_text(&w->json, "type", w->is_evented ? SM_SLICE("evented") : SM_SLICE("sampled"));
    sm_json_put_text(&w->json, "name", name);
    sm_json_put_text(&w->json, "unit", sm_slice_of(w->unit));
    sm_json_put_integer(&w->json, "startValue", 0);
    sm_json_put_quotient(&w->json, "endValue", end, w->divisor);
    sm_json_open(&w->json, w->is_evented ? "events" : "samples", '[');
    w->weights.count = w->path.count = 0;
    w->now = 0;
    return SM_OK;
}

static sm_status end_profile(writer *w)
{
    sm_json_close(&w->json, ']');
    if (!w->is_evented) {
        w->json.starts_line = true;
        sm_json_open(&w->json, "weights", '[');
        for (size_t i = 0; i < w->weights.count; i++) {
            sm_json_put_quotient(&w->json, NULL, w->weights.at[i] * w->factor, w->divisor);
            SM_TRY(spill(w));
        }
        sm_json_close(&w->json, ']');
    }
    sm_json_close(&w->json, '}');
    return SM_OK;
}

static sm_status extend_path(writer *w, uint32_t index)
{
    sm_json_put_integer(&(sm_json_writer){&w->path, .follows_value = w->path.count > 0}, NULL, index);
    return w->path.status;
}

static sm_status write_sample(writer *w, int64_t weight)
{
    w->json.starts_line = true;
    sm_json_open(&w->json, NULL, '[');
    sm_json_put_raw(&w->json, NULL, sm_buffer_slice(&w->path));
    sm_json_close(&w->json, ']');
    SM_TRY(SM_VEC_PUSH(&w->weights, weight));
    return spill(w);
}

static sm_function_id function_of(const writer *w, uint32_t node)
{
    /* A stored profile can have a frame of which nothing is known, and that is in no group. */
    uint32_t group = sm_tree_function(&w->tree, node);
    return group ? w->tree.costs->keys->functions->rows.at[group].function : (sm_function_id){0};
}

static int compare_reversed(const void *left, const void *right, void *context)
{
    const writer *w = context;
    const sm_function *functions = w->profile->functions.at;
    const sm_function *a = &functions[function_of(w, ((const visit *)right)->node).row],
                      *b = &functions[function_of(w, ((const visit *)left)->node).row];
    int order = sm_profile_compare_texts(w->profile, a->name, b->name);
    order = order ? order : sm_profile_compare_texts(w->profile, a->file, b->file);
    order = order ? order : SM_ORDER(a->line, b->line);
    order = order ? order : SM_ORDER(a->column, b->column);
    order = order ? order : sm_profile_compare_texts(w->profile, a->module, b->module);
    return order ? order : sm_profile_compare_texts(w->profile, a->link_name, b->link_name);
}

static int64_t gain_of(const writer *w, uint32_t node)
{
    return w->gains ? w->gains[node] : w->tree.nodes.at[node].total;
}

static sm_status write_node(writer *w, visit v)
{
    sm_tree_forget(&w->tree, v.mark);
    SM_TRY(sm_tree_split(&w->tree, v.node, w->job->error));
    const sm_tree_node *node = &w->tree.nodes.at[v.node];
    w->path.count = v.prefix_size;
    if (v.node) {
        sm_function_id function = function_of(w, v.node);
        uint32_t index;
        SM_TRY(SM_DICT_INTERN(&w->functions, &function, &index));
        SM_TRY(extend_path(w, index));
    }
    if (node->self > 0)
        SM_TRY(write_sample(w, node->self));
    size_t first = w->pending.count;
    for (uint32_t child = node->first_child; child < node->first_child + node->child_count; child++) {
        if (gain_of(w, child))
            SM_TRY(SM_VEC_PUSH(&w->pending, (visit){child, w->path.count, sm_tree_mark_end(&w->tree)}));
    }
    if (w->pending.count > first + 1)
        qsort_r(w->pending.at + first, w->pending.count - first, sizeof(visit), compare_reversed, w);
    return SM_OK;
}

static sm_status write_sums(writer *w)
{
    SM_TRY(sm_stacks_check_size(w->profile, w->job->error));
    SM_TRY(sm_query_tree(w->job->query, false, false, &w->tree));
    if (w->tree.costs->has_negative) {
        SM_TRY(sm_tree_grow(&w->tree, 0, 0, w->job->error));
        if (!(w->gains = sm_tree_gains(&w->tree)))
            return SM_ERR_MEMORY;
    }
    int64_t total = gain_of(w, 0);
    if (total != sm_metric_total(w->profile, w->job->metric))
        sm_write_note(w->job, "speedscope cannot hold negative values; those stacks are left out");
    SM_TRY(begin_profile(w, sm_metric_measure(w->profile, w->job->metric).name, total));
    SM_TRY(write_node(w, (visit){.mark = sm_tree_mark_end(&w->tree)}));
    while (w->pending.count)
        SM_TRY(write_node(w, w->pending.at[--w->pending.count]));
    return end_profile(w);
}

/* Opens or closes a frame. In a sampled profile, that ends a sample. */
static sm_status change(writer *w, bool opens, uint32_t index, int64_t at)
{
    int64_t weight = at - w->now;
    w->now = at;
    if (!w->is_evented)
        return weight ? write_sample(w, weight) : SM_OK;
    w->json.starts_line = true;
    sm_json_open(&w->json, NULL, '{');
    sm_json_put_raw(&w->json, NULL, w->heads.at[2 * index + opens]);
    sm_json_put_quotient(&w->json, "at", at * w->factor, w->divisor);
    sm_json_close(&w->json, '}');
    return spill(w);
}

static sm_status close_frames(writer *w, size_t depth)
{
    while (w->open.count > depth) {
        open_frame frame = w->open.at[--w->open.count];
        SM_TRY(change(w, false, frame.index, frame.end));
        w->path.count = frame.prefix_size;
    }
    return SM_OK;
}

/* Spelling these anew for each event takes an eighth longer. */
static sm_status spell_heads(writer *w)
{
    for (uint32_t row; w->heads.count < 2 * w->functions.count;) {
        sm_json_writer head = {.text = &w->path};
        w->path.count = 0;
        sm_json_put_text(&head, "type", sm_slice_of(w->heads.count % 2 ? "O" : "C"));
        sm_json_put_integer(&head, "frame", w->heads.count / 2);
        SM_TRY(w->path.status);
        SM_TRY(sm_pool_intern(&w->heads, sm_buffer_slice(&w->path), &row));
    }
    return SM_OK;
}

static sm_status open_span(writer *w, const sm_span *span)
{
    SM_TRY(close_frames(w, span->depth));
    open_frame frame = {.end = span->start + span->width, .prefix_size = w->path.count};
    SM_TRY(SM_DICT_INTERN(&w->functions, &span->function, &frame.index));
    if (w->is_evented)
        SM_TRY(spell_heads(w));
    SM_TRY(change(w, true, frame.index, span->start));
    if (!w->is_evented)
        SM_TRY(extend_path(w, frame.index));
    return SM_VEC_PUSH(&w->open, frame);
}

static sm_status write_track(writer *w, const sm_track *track)
{
    sm_track_name(w->profile, track, &w->path);
    SM_TRY(w->path.status);
    SM_TRY(begin_profile(w, sm_buffer_slice(&w->path), track->end));
    for (size_t i = 0; i < track->count; i++)
        SM_TRY(open_span(w, &w->timeline.spans.at[track->first + i]));
    SM_TRY(close_frames(w, 0));
    if (!w->is_evented)
        SM_TRY(change(w, false, 0, track->end));
    return end_profile(w);
}

static sm_status build_timeline(writer *w)
{
    sm_timeline_fini(&w->timeline);
    return sm_timeline_add_all(&w->timeline, w->profile, w->job->metric,
                               &(sm_timeline_options){.packed = !w->is_evented}, w->job->threads,
                               w->job->error);
}

static sm_status write_timeline(writer *w)
{
    w->is_evented =
        sm_metric_table(w->profile, w->job->metric) == sm_profile_find_table(w->profile, SM_SLICE("calls")) &&
        sm_unit_ns(sm_metric_measure(w->profile, w->job->metric).unit);
    SM_TRY(build_timeline(w));
    if (w->is_evented && w->timeline.has_stackless) {
        w->is_evented = false;
        SM_TRY(build_timeline(w));
    }
    for (size_t i = 0; i < w->timeline.tracks.count; i++)
        SM_TRY(write_track(w, &w->timeline.tracks.at[i]));
    return SM_OK;
}

static sm_status write_frames(writer *w)
{
    bool has_modules = false;
    for (uint32_t i = 0; i < w->functions.count; i++) {
        const sm_function *function = &w->profile->functions.at[w->functions.at[i].row];
        has_modules |= function->module.row != 0;
        w->json.starts_line = true;
        sm_json_open(&w->json, NULL, '{');
        sm_json_put_text(&w->json, "name", sm_profile_text(w->profile, function->name));
        if (function->file.row)
            sm_json_put_text(&w->json, "file", sm_profile_text(w->profile, function->file));
        if (function->line)
            sm_json_put_integer(&w->json, "line", function->line);
        if (function->column)
            sm_json_put_integer(&w->json, "col", function->column);
        sm_json_close(&w->json, '}');
        SM_TRY(spill(w));
    }
    if (has_modules)
        sm_write_note(w->job, "speedscope cannot hold modules");
    return SM_OK;
}

static sm_status write_all(writer *w)
{
    sm_json_writer *json = &w->json;
    choose_unit(w);
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, "$schema", SM_SLICE("https://www.speedscope.app/file-format-schema.json"));
    sm_json_put_text(json, "exporter", SM_SLICE("stackmill@" SM_VERSION));
    json->starts_line = true;
    sm_json_open(json, "profiles", '[');
    SM_TRY(w->job->keeps_order ? write_timeline(w) : write_sums(w));
    sm_json_close(json, ']');
    json->starts_line = true;
    sm_json_open(json, "shared", '{');
    sm_json_open(json, "frames", '[');
    SM_TRY(write_frames(w));
    sm_json_close(json, ']');
    sm_json_close(json, '}');
    sm_caveats_put_json(json, w->profile, w->job->metric);
    sm_json_close(json, '}');
    sm_buffer_char(json->text, '\n');
    return json->text->status;
}

static sm_status write_profile(const sm_write_job *job)
{
    writer w = {job, job->profile, .json.text = &job->output->text};
    sm_status status = write_all(&w);
    SM_DICT_FINI(&w.functions);
    SM_VEC_FINI(&w.weights);
    sm_timeline_fini(&w.timeline);
    sm_pool_fini(&w.heads);
    SM_VEC_FINI(&w.open);
    sm_tree_fini(&w.tree);
    free(w.gains);
    SM_VEC_FINI(&w.pending);
    sm_buffer_fini(&w.path);
    return status;
}

const sm_writer sm_writer_speedscope = {"speedscope", SM_PATTERNS("*.speedscope.json", "*.speedscope"),
                                        SM_HOLDS_STACKS | SM_HOLDS_FILES | SM_HOLDS_ORDER, write_profile};
