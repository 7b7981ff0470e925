/* A flame chart's boxes, hover texts and notes. Tracks lie side by side, without their idle time, so the
 * root is as wide as that of the flame graph. */

#include "analysis/timeline.h"
#include "render/flame/flame.h"
#include "report/amount.h"

/* The key of a box that is no span. */
#define NO_SPAN UINT32_MAX

typedef struct chart {
    sm_flame flame; /* first, so that one address stands for both */
    const sm_profile *profile;
    sm_metric_id metric;
    int64_t total;
    sm_timeline timeline;
    const sm_groups *functions;
    sm_arena track_names;
    sm_buffer text;
} chart;

static void describe(const void *context, const sm_flame_box *box, sm_buffer *text)
{
    const chart *c = context;
    const sm_span *span = box->key == NO_SPAN ? NULL : &c->timeline.spans.at[box->key];
    int64_t value = span ? span->covered : box->width;
    sm_buffer_text(text, c->flame.measure.estimated ? "estimated " : "");
    sm_flame_add_value(&c->flame, text, value);
    if (span && span->gathered > 1) {
        sm_buffer_text(text, " in ");
        sm_buffer_amount(text, span->gathered, &(sm_measure){.unit = SM_SLICE("count"), .divisor = 1});
        sm_buffer_text(text, " frames");
    }
    sm_buffer_text(text, ", ");
    sm_flame_add_share(&c->flame, text, value, !box->depth);
}

static sm_flame_box span_box(const chart *c, const sm_span *span)
{
    sm_flame_box box = {.name = SM_SLICE("narrow frames"),
                        .start = span->start,
                        .width = span->width,
                        .unseen = span->gathered ? span->covered : 0,
                        .depth = span->depth,
                        .color = SM_FLAME_LEFT_OUT_COLOR,
                        .key = (uint32_t)(span - c->timeline.spans.at),
                        .is_stand_in = span->gathered > 0};
    if (span->function.row || !span->gathered) {
        uint32_t group = c->functions->of_function[span->function.row];
        box.color = sm_palette_color(c->flame.options.palette, sm_groups_name(c->functions, group));
        box.name = sm_palette_unmarked(c->flame.options.palette, c->functions->shown[group]);
    }
    return box;
}

static sm_status add_ground(chart *c, sm_slice name, int64_t start, int64_t width, uint32_t depth)
{
    return SM_VEC_PUSH(&c->flame.layout.boxes, (sm_flame_box){.name = name,
                                                              .start = start,
                                                              .width = width,
                                                              .depth = depth,
                                                              .color = SM_FLAME_ROOT_COLOR,
                                                              .key = NO_SPAN,
                                                              .is_stand_in = true});
}

static sm_status add_track_name(chart *c, const sm_track *track, int64_t start)
{
    sm_slice name;
    c->text.count = 0;
    sm_track_name(c->profile, track, &c->text);
    SM_TRY(sm_arena_keep(&c->track_names, &c->text, &name));
    return add_ground(c, name, start, track->end, 1);
}

static sm_status add_spans(chart *c, const sm_track *track, int64_t start, uint32_t first_depth)
{
    sm_flame_layout *layout = &c->flame.layout;
    uint32_t max_depth = c->flame.options.max_depth;
    for (size_t i = track->first; i < track->first + track->count; i++) {
        const sm_span *span = &c->timeline.spans.at[i];
        if (max_depth && span->depth >= max_depth) {
            layout->has_deep = true;
            layout->boxes.at[layout->boxes.count - 1].unseen += span->depth == max_depth ? span->covered : 0;
            continue;
        }
        sm_flame_box box = span_box(c, span);
        box.start += start;
        box.depth += first_depth;
        layout->has_narrow |= span->gathered > 0;
        layout->has_long_names |= box.name.size > SM_FLAME_NAME_BYTES;
        SM_TRY(SM_VEC_PUSH(&layout->boxes, box));
    }
    return SM_OK;
}

static sm_status place(chart *c)
{
    bool names_tracks = c->timeline.tracks.count > 1;
    int64_t start = 0;
    SM_TRY(add_ground(c, SM_SLICE("all"), 0, c->total, 0));
    for (size_t i = 0; i < c->timeline.tracks.count; start += c->timeline.tracks.at[i++].end) {
        const sm_track *track = &c->timeline.tracks.at[i];
        if (track->end < c->flame.layout.min_width) {
            c->flame.layout.has_narrow = true;
            c->flame.layout.boxes.at[0].unseen += track->end;
            continue;
        }
        if (names_tracks)
            SM_TRY(add_track_name(c, track, start));
        SM_TRY(add_spans(c, track, start, names_tracks ? 2 : 1));
    }
    return SM_OK;
}

/* Raises the least width until the file is small enough. */
static sm_status fit(chart *c, unsigned threads, sm_error *error)
{
    sm_flame_limits limits = c->flame.limits;
    for (int64_t min_width = limits.min_width;;) {
        sm_timeline_fini(&c->timeline);
        sm_flame_layout_fini(&c->flame.layout);
        c->flame.layout = (sm_flame_layout){.min_width = min_width};
        SM_TRY(sm_timeline_add_all(&c->timeline, c->profile, c->metric,
                                   &(sm_timeline_options){.packed = true, .min_width = min_width}, threads,
                                   error));
        SM_TRY(place(c));
        size_t bytes = 0;
        for (size_t i = 0; i < c->flame.layout.boxes.count; i++)
            bytes += sm_flame_box_bytes(&c->flame.layout.boxes.at[i]);
        if (!limits.max_bytes || bytes <= limits.max_bytes || min_width > c->total / 8)
            return SM_OK;
        min_width *= bytes / 2 > limits.max_bytes ? 4 : 2;
    }
}

static void write_notes(chart *c)
{
    sm_buffer *notes = &c->flame.notes;
    if (c->flame.measure.estimated)
        sm_buffer_text(notes, SM_FLAME_ESTIMATED_NOTE);
    if (c->timeline.tracks.count > 1)
        sm_buffer_text(notes, "Threads and runs lie side by side, each in its own order of time.\n");
    if (c->flame.layout.has_narrow) {
        sm_buffer_text(notes, "Frames under ");
        sm_flame_add_value(&c->flame, notes, c->flame.layout.min_width);
        sm_buffer_text(notes, " are gathered with their neighbours, and their callees are not drawn.\n");
    }
}

static sm_status lay_out(chart *c, sm_query *query)
{
    sm_error reason, *error = &query->user.error;
    SM_TRY(sm_query_groups(query, SM_BY_FUNCTION, 0, &c->functions));
    sm_status status = sm_timeline_check(c->profile, c->metric, &reason);
    if (status)
        return sm_fail(error, status, "cannot draw a flame chart: %s; leave out --flamechart",
                       reason.message);
    c->total = sm_metric_total(c->profile, c->metric);
    SM_TRY(sm_flame_scale(&c->flame, sm_metric_measure(c->profile, c->metric), c->total, error));
    SM_TRY(fit(c, query->threads, error));
    write_notes(c);
    return SM_OK;
}

sm_status sm_flame_chart_write(sm_query *query, const sm_flame_options *options, sm_output *output)
{
    chart c = {{.options = *options}, query->profile, .metric = query->metric};
    sm_status status = sm_flame_finish(&c.flame, lay_out(&c, query), describe, output, &query->user.error);
    sm_timeline_fini(&c.timeline);
    sm_arena_fini(&c.track_names);
    sm_buffer_fini(&c.text);
    return status;
}
