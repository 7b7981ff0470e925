/* The endpoint `chart`: stacks in order of time, a track for each thread.
 *
 * A metric of time is placed by the clock, and the scope's range is its window, so that calls which began
 * before it are seen. Any other is laid end to end; the range then chooses its events, and the parameters
 * `left` and `right` its window. */
#include "viewer/event_chart.h"

#include <math.h>

#include "model/event_sums.h"
#include "viewer/site.h"

enum { MAX_WIDTH = 16384 };

static sm_status add_view(sm_chart *chart, const sm_rowset *view, sm_metric_id metric,
                          const sm_timeline_options *options)
{
    sm_status status = sm_chart_skim(chart, view, metric, options);
    return status == SM_ERR_NOT_FOUND ? sm_timeline_add(&chart->timeline, view, metric, options) : status;
}

static sm_status add_tracks(sm_request *request, sm_chart *chart, const sm_timeline_options *options)
{
    const sm_scope *scope = &request->scope;
    unsigned parts = chart->by_clock ? SM_SCOPE_WHERE | SM_SCOPE_FOCUS : SM_SCOPE_ALL;
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < scope->profile->tables.count; i++) {
        if (!sm_events_adds_to(&scope->profile->tables.at[i], scope->metric))
            continue;
        sm_rowset view;
        status = sm_request_view(request, &scope->profile->tables.at[i], parts, &view);
        if (!status)
            status = add_view(chart, &view, scope->metric, options);
        sm_rowset_fini(&view);
    }
    return sm_timeline_explain(&chart->timeline, status, &request->error);
}

static int64_t position_of(double value)
{
    return value < 0x1p62 ? (int64_t)value : INT64_MAX;
}

/* The window is cut to the whole; one that is then empty has no tracks. */
static sm_status lay_out(sm_request *request, sm_chart *chart, int64_t width)
{
    chart->start = chart->start < 0 ? 0 : chart->start < chart->extent ? chart->start : chart->extent;
    chart->end = chart->end < chart->start    ? chart->start
                 : chart->end < chart->extent ? chart->end
                                              : chart->extent;
    if (chart->start == chart->end)
        return SM_OK;
    sm_timeline_options options = {.packed = !chart->by_clock,
                                   .from = position_of((double)chart->start / chart->scale),
                                   .to = position_of(ceil((double)chart->end / chart->scale))};
    options.min_width = (options.to - options.from) / width;
    return add_tracks(request, chart, &options);
}

/* The end of the longest track. */
static sm_status find_extent(sm_request *request, sm_chart *chart)
{
    SM_TRY(add_tracks(request, chart, &(sm_timeline_options){.packed = true, .tracks_only = true}));
    for (size_t i = 0; i < chart->timeline.tracks.count; i++) {
        int64_t end = chart->timeline.tracks.at[i].end;
        chart->extent = end > chart->extent ? end : chart->extent;
    }
    sm_timeline_fini(&chart->timeline);
    return SM_OK;
}

static sm_status choose_window(sm_request *request, sm_chart *chart)
{
    const sm_scope *scope = &request->scope;
    const sm_events *table = sm_metric_table(scope->profile, scope->metric);
    sm_measure measure = sm_metric_measure(scope->profile, scope->metric);
    if (!table)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "'%s' is not known for single events",
                       measure.name.at);
    int64_t unit_ns = sm_unit_ns(measure.unit);
    chart->by_clock = unit_ns && table->count && sm_events_get(table, SM_EVENT_TS, 0) != SM_NULL;
    if (chart->by_clock) {
        chart->scale = (double)unit_ns / (double)measure.divisor;
        chart->start = scope->from_ns;
        chart->end = scope->to_ns;
        chart->extent = request->site->events_end_ns;
        return SM_OK;
    }
    SM_TRY(sm_request_integer(request, "left", 0, INT64_MAX, &chart->start));
    SM_TRY(sm_request_integer(request, "right", 0, INT64_MAX, &chart->end));
    return find_extent(request, chart);
}

static sm_status answer(sm_request *request)
{
    int64_t width = 1200;
    SM_TRY(sm_request_integer(request, "width", 1, MAX_WIDTH, &width));
    sm_chart chart = {.scale = 1, .end = INT64_MAX};
    sm_status status = choose_window(request, &chart);
    if (!status)
        status = lay_out(request, &chart, width);
    if (!status)
        status = sm_chart_reply(request, &chart);
    sm_timeline_fini(&chart.timeline);
    return status;
}

const sm_endpoint sm_endpoint_chart = {"chart", true, answer};
