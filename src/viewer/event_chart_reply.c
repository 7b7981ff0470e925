/* A flame chart as JSON, within the size of a reply. */
#include <inttypes.h>

#include "analysis/groups.h"
#include "codec/json/writer.h"
#include "events/quickselect.h"
#include "viewer/event_chart.h"

/* A span takes at most 60 bytes, and a name or its group 6 for each of its own. */
enum { MAX_SPANS = 20000, MAX_TRACKS = 200, MAX_DEPTH = 500, MAX_NAME_BYTES = 400, NAMES_BYTES = 600000 };

typedef struct writer {
    sm_request *request;
    sm_chart *chart;
    size_t track_count;
    bool is_thinned;
    uint32_t *name_of; /* by function: its position among the names, or 0 for the nameless first */
    uint32_t name_count;
    sm_buffer names, groups, text;
} writer;

/* What stood on a hidden span moves down. */
static sm_status hide_spans(const bool *is_hidden, sm_span *spans, size_t *count)
{
    sm_u32_vec hidden = {0}; /* the depths of the hidden spans that are open */
    sm_status status = SM_OK;
    size_t kept = 0;
    for (size_t i = 0; !status && i < *count; i++) {
        sm_span span = spans[i];
        while (hidden.count && hidden.at[hidden.count - 1] >= span.depth)
            hidden.count--;
        if (span.function.row && is_hidden[span.function.row]) {
            status = SM_VEC_PUSH(&hidden, span.depth);
            continue;
        }
        span.depth -= (uint32_t)hidden.count;
        spans[kept++] = span;
    }
    *count = kept;
    SM_VEC_FINI(&hidden);
    return status;
}

static sm_span *spans_of(const writer *w, const sm_track *track)
{
    return w->chart->timeline.spans.at + track->first;
}

/* No span is wider than the one it stands on, so none is left in the air. */
static void drop_spans(writer *w, int64_t too_narrow)
{
    for (size_t t = 0; t < w->track_count; t++) {
        sm_track *track = &w->chart->timeline.tracks.at[t];
        size_t kept = 0;
        for (size_t i = 0; i < track->count; i++) {
            sm_span *spans = spans_of(w, track);
            if (spans[i].width > too_narrow && spans[i].depth < MAX_DEPTH)
                spans[kept++] = spans[i];
        }
        w->is_thinned |= kept < track->count;
        track->count = kept;
    }
}

static sm_status choose_spans(writer *w)
{
    sm_timeline *timeline = &w->chart->timeline;
    const bool *is_hidden = w->request->scope.is_hidden;
    for (size_t t = 0; is_hidden && t < w->track_count; t++) {
        sm_track *track = &timeline->tracks.at[t];
        if (track->count)
            SM_TRY(hide_spans(is_hidden, spans_of(w, track), &track->count));
    }
    drop_spans(w, 0);
    int64_t *widths = SM_NEW_ARRAY(int64_t, timeline->spans.count);
    if (!widths)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (size_t t = 0; t < w->track_count; t++) {
        for (size_t i = 0; i < timeline->tracks.at[t].count; i++)
            widths[count++] = spans_of(w, &timeline->tracks.at[t])[i].width;
    }
    if (count > MAX_SPANS)
        drop_spans(w, sm_quickselect(widths, count, count - MAX_SPANS - 1));
    free(widths);
    return SM_OK;
}

static void add_name(sm_buffer *list, sm_slice name)
{
    sm_buffer_char(list, ',');
    sm_json_string(list, sm_slice_head(name, name.size < MAX_NAME_BYTES ? name.size : MAX_NAME_BYTES));
}

static uint32_t name_index(writer *w, sm_function_id id)
{
    const sm_profile *profile = w->request->scope.profile;
    if (!id.row || w->name_of[id.row])
        return w->name_of[id.row];
    if (w->names.count + w->groups.count > NAMES_BYTES) {
        w->is_thinned = true;
        return 0;
    }
    const sm_function *function = &profile->functions.at[id.row];
    sm_slice name = sm_profile_text(profile, function->name);
    sm_slice module = sm_profile_text(profile, function->module);
    add_name(&w->names, name);
    add_name(&w->groups, module.size ? module : sm_class_of(name));
    return w->name_of[id.row] = ++w->name_count;
}

typedef enum field { DEPTH, START, END, NAME_INDEX, FIELD_COUNT } field;

static void write_field(writer *w, const sm_span *span, field which)
{
    sm_buffer *reply = &w->request->reply;
    if (which == DEPTH || which == NAME_INDEX)
        sm_buffer_printf(reply, "%" PRIu32, which == DEPTH ? span->depth : name_index(w, span->function));
    else
        sm_buffer_printf(reply, "%.0f",
                         (double)(span->start + (which == END ? span->width : 0)) * w->chart->scale);
}

static void write_track(writer *w, const sm_track *track)
{
    static const char *const keys[FIELD_COUNT] = {"depth", "start", "end", "name_index"};
    sm_buffer *reply = &w->request->reply;
    w->text.count = 0;
    sm_track_name(w->request->scope.profile, track, &w->text);
    w->text.count = w->text.count < 100 ? w->text.count : 100;
    sm_buffer_text(reply, "{\"name\":");
    sm_json_string(reply, sm_buffer_slice(&w->text));
    for (field which = DEPTH; which < FIELD_COUNT; which++) {
        sm_buffer_printf(reply, ",\"%s\":[", keys[which]);
        for (size_t i = 0; i < track->count; i++) {
            sm_buffer_text(reply, i ? "," : "");
            write_field(w, &spans_of(w, track)[i], which);
        }
        sm_buffer_char(reply, ']');
    }
    sm_buffer_char(reply, '}');
}

static int64_t covered(const sm_timeline *timeline)
{
    int64_t total = 0;
    for (size_t i = 0; i < timeline->spans.count; i++)
        total += timeline->spans.at[i].depth ? 0 : timeline->spans.at[i].covered;
    return total;
}

static void write_chart(writer *w, int64_t total)
{
    const sm_chart *chart = w->chart;
    sm_buffer *reply = &w->request->reply;
    sm_measure measure = sm_metric_measure(w->request->scope.profile, w->request->scope.metric);
    sm_buffer_char(reply, '{');
    sm_reply_measure(w->request, total, measure.estimated);
    sm_buffer_printf(reply,
                     ",\"by_clock\":%s,\"divisor\":%" PRId64 ",\"start\":%" PRId64 ",\"end\":%" PRId64
                     ",\"extent\":%" PRId64 ",\"tracks\":[",
                     chart->by_clock ? "true" : "false", chart->by_clock ? 1 : measure.divisor, chart->start,
                     chart->end, chart->extent);
    for (size_t i = 0; i < w->track_count; i++) {
        sm_buffer_text(reply, i ? "," : "");
        write_track(w, &chart->timeline.tracks.at[i]);
    }
    sm_buffer_printf(reply, "],\"tracks_left_out\":%zu,\"is_thinned\":%s,\"names\":[\"\"",
                     chart->timeline.tracks.count - w->track_count, w->is_thinned ? "true" : "false");
    sm_buffer_add(reply, sm_buffer_slice(&w->names));
    sm_buffer_text(reply, "],\"groups\":[\"\"");
    sm_buffer_add(reply, sm_buffer_slice(&w->groups));
    sm_buffer_text(reply, "]}");
}

sm_status sm_chart_reply(sm_request *request, sm_chart *chart)
{
    size_t tracks = chart->timeline.tracks.count;
    int64_t total = covered(&chart->timeline);
    writer w = {request, chart, tracks < MAX_TRACKS ? tracks : MAX_TRACKS,
                .name_of = SM_NEW_ARRAY(uint32_t, request->scope.profile->functions.count)};
    sm_status status = w.name_of ? choose_spans(&w) : SM_ERR_MEMORY;
    if (!status)
        write_chart(&w, total);
    if (w.names.status || w.groups.status || w.text.status)
        status = SM_ERR_MEMORY;
    free(w.name_of);
    sm_buffer_fini(&w.names);
    sm_buffer_fini(&w.groups);
    sm_buffer_fini(&w.text);
    return status;
}
