/* Choosing a chart's window and spans. */
#include "report/chart.h"

#include <math.h>

#include "events/quickselect.h"
#include "model/event_sums.h"

typedef struct charting {
    const sm_chart *chart;
    sm_query *query;
    const sm_profile *shown;
} charting;

static sm_status select_rows(void *context, const sm_events *table, sm_rowset *rows)
{
    const charting *c = context;
    sm_status status = sm_query_events(c->query, table, !c->chart->by_clock, rows);
    rows->profile = c->shown;
    return status;
}

static sm_status add_tracks(sm_chart *chart, sm_query *query, const sm_selection *hiding,
                            sm_timeline_options options)
{
    options.shown_stacks = hiding->shown;
    options.tick_ns = chart->by_clock ? chart->scale : 0;
    options.select = select_rows;
    options.context = &(charting){chart, query, &hiding->profile};
    return sm_timeline_add_all(&chart->timeline, query->profile, query->metric, &options, 1,
                               &query->user.error);
}

static sm_status choose_window(sm_chart *chart, sm_query *query, const sm_selection *hiding)
{
    const sm_events *table = sm_metric_table(query->profile, query->metric);
    sm_measure measure = sm_metric_measure(query->profile, query->metric);
    if (!table)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "'%s' is not known for single events",
                       measure.name.at);
    int64_t unit_ns = sm_unit_ns(measure.unit);
    /* A short request may have spans and no sample. */
    for (const sm_events *end = query->profile->tables.at + query->profile->tables.count;
         !table->count && table + 1 < end;)
        table++;
    chart->by_clock = unit_ns && table->count && sm_events_get(table, SM_EVENT_TS, 0) != SM_NULL;
    chart->scale = chart->by_clock ? (double)unit_ns / (double)measure.divisor : 1;
    if (chart->by_clock) {
        chart->start = query->options.range.is_set ? query->options.range.from_ns : 0;
        chart->end = query->options.range.is_set ? query->options.range.to_ns : INT64_MAX;
        chart->extent = query->dataset->events_end_ns;
        return SM_OK;
    }
    SM_TRY(add_tracks(chart, query, hiding, (sm_timeline_options){.packed = true, .tracks_only = true}));
    for (size_t i = 0; i < chart->timeline.tracks.count; i++) {
        int64_t end = chart->timeline.tracks.at[i].end;
        chart->extent = end > chart->extent ? end : chart->extent;
    }
    sm_timeline_fini(&chart->timeline);
    return SM_OK;
}

static int64_t position_of(double value)
{
    return value < 0x1p62 ? (int64_t)value : INT64_MAX;
}

/* No span is wider than the one it stands on, so none is left in the air. */
static void drop_spans(sm_chart *chart, int64_t too_narrow)
{
    for (size_t t = 0; t < chart->timeline.tracks.count; t++) {
        sm_track *track = &chart->timeline.tracks.at[t];
        size_t kept = 0;
        for (size_t i = 0; i < track->count; i++) {
            sm_span *spans = chart->timeline.spans.at + track->first;
            if (spans[i].width > too_narrow && spans[i].depth < chart->max_depth)
                spans[kept++] = spans[i];
        }
        chart->is_thinned |= kept < track->count;
        track->count = kept;
    }
}

static sm_status thin(sm_chart *chart)
{
    sm_timeline *timeline = &chart->timeline;
    for (size_t i = 0; i < timeline->spans.count; i++)
        chart->total += timeline->spans.at[i].depth ? 0 : timeline->spans.at[i].covered;
    chart->tracks_left_out =
        timeline->tracks.count > chart->max_tracks ? timeline->tracks.count - chart->max_tracks : 0;
    timeline->tracks.count -= chart->tracks_left_out;
    drop_spans(chart, 0);
    int64_t *widths = SM_NEW_ARRAY(int64_t, timeline->spans.count);
    if (!widths)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (size_t t = 0; t < timeline->tracks.count; t++) {
        for (size_t i = 0; i < timeline->tracks.at[t].count; i++)
            widths[count++] = timeline->spans.at[timeline->tracks.at[t].first + i].width;
    }
    if (count > chart->max_spans)
        drop_spans(chart, sm_quickselect(widths, count, count - chart->max_spans - 1));
    free(widths);
    return SM_OK;
}

/* A window that is empty once it is cut has no tracks. */
static sm_status lay_out(sm_chart *chart, sm_query *query, sm_selection *hiding)
{
    SM_TRY(sm_selection_hide_frames(hiding, query->filter));
    SM_TRY(choose_window(chart, query, hiding));
    chart->start = sm_clamp(chart->start, 0, chart->extent);
    chart->end = sm_clamp(chart->end, chart->start, chart->extent);
    if (chart->start == chart->end)
        return SM_OK;
    sm_timeline_options options = {.packed = !chart->by_clock,
                                   .from = position_of((double)chart->start / chart->scale),
                                   .to = position_of(ceil((double)chart->end / chart->scale))};
    options.min_width = (options.to - options.from) / chart->width_px;
    SM_TRY(add_tracks(chart, query, hiding, options));
    return thin(chart);
}

sm_status sm_report_chart(sm_chart *chart, sm_query *query)
{
    sm_selection hiding;
    sm_selection_init(&hiding, query->profile);
    sm_status status = lay_out(chart, query, &hiding);
    sm_selection_fini(&hiding);
    return status;
}
