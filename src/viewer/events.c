/* The queries about single events: `timeline`, `memory`, `chart` and `events`. */
#include "report/events.h"

#include <math.h>

#include "report/chart.h"
#include "report/series.h"
#include "viewer/request.h"

enum {
    DEFAULT_BUCKETS = 500,
    MAX_BUCKETS = 16384,
    DEFAULT_ROWS = 100,
    MAX_ROWS = 1000,
    MAX_COLUMNS = 64,
    MAX_CELL_BYTES = 1000
};
/* A span takes at most 60 bytes. */
enum { MAX_SPANS = 20000, MAX_TRACKS = 200, MAX_DEPTH = 500, MAX_NAME_BYTES = 400 };

static sm_status answer_series(sm_request *request, bool is_heap)
{
    sm_json_writer *json = &request->json;
    sm_query *query = &request->query;
    sm_measure measure = sm_metric_measure(query->profile, query->metric);
    sm_series series = {0};
    int64_t buckets = DEFAULT_BUCKETS;
    SM_TRY(sm_request_integer(request, "buckets", 1, MAX_BUCKETS, &buckets));
    sm_status status = (is_heap ? sm_report_heap_series : sm_report_cost_series)(&series, query, buckets);
    if (is_heap) {
        sm_json_put_quotient(json, "peak", series.peak, series.peak != SM_NULL);
        sm_json_put_quotient(json, "peak_ts", series.peak_ts, series.peak_ts != SM_NULL);
        sm_json_put_quotient(json, "pid", series.pid, series.pid != SM_NULL);
    } else {
        sm_reply_measure(json, &measure, &series.total);
    }
    sm_json_put_integer(json, "start", series.start_ns);
    sm_json_put_integer(json, "end", series.end_ns);
    sm_json_put_integer(json, "step", series.step_ns);
    sm_json_open(json, "values", '[');
    for (size_t i = 0; !status && i < series.count; i++)
        sm_json_put_quotient(json, NULL, series.values[i], is_heap ? 1 : measure.divisor);
    sm_json_close(json, ']');
    free(series.values);
    return status;
}

static sm_status answer_timeline(sm_request *request)
{
    return answer_series(request, false);
}

static sm_status answer_memory(sm_request *request)
{
    return answer_series(request, true);
}

typedef struct chart_reply {
    sm_chart chart;
    const sm_groups *functions;
    SM_DICT(uint32_t) named; /* the groups in the reply */
    size_t name_bytes;
} chart_reply;

/* At most what a text takes as JSON. */
static size_t json_bytes(sm_slice text)
{
    size_t bytes = 3;
    for (size_t i = 0; i < text.size && i < MAX_NAME_BYTES; i++)
        bytes += text.at[i] >= ' ' && text.at[i] <= '~' ? 1 + (text.at[i] == '\\' || text.at[i] == '"') : 6;
    return bytes;
}

static uint32_t name_index(chart_reply *c, sm_function_id function)
{
    enum { ID_BYTES = 17, NAMES_BYTES = 600000 };
    uint32_t group = c->functions->of_function[function.row], found = SM_DICT_FIND(&c->named, &group);
    if (!function.row || found != SM_DICT_MISSING)
        return found + 1;
    if (c->name_bytes > NAMES_BYTES || SM_DICT_INTERN(&c->named, &group, &found)) {
        c->chart.is_thinned = true;
        return 0;
    }
    c->name_bytes +=
        ID_BYTES + json_bytes(c->functions->shown[group]) + json_bytes(sm_groups_family(c->functions, group));
    return found + 1;
}

static void put_track(sm_request *request, chart_reply *c, const sm_track *track)
{
    enum { DEPTH, START, END, NAME_INDEX, FIELDS, MAX_TRACK_BYTES = 100 };
    static const char *const keys[FIELDS] = {"depth", "start", "end", "name_index"};
    sm_json_writer *json = &request->json;
    request->scratch.count = 0;
    sm_track_name(request->query.profile, track, &request->scratch);
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, "name", sm_slice_head(sm_buffer_slice(&request->scratch), MAX_TRACK_BYTES));
    for (unsigned field = 0; field < FIELDS; field++) {
        sm_json_open(json, keys[field], '[');
        for (size_t i = 0; i < track->count; i++) {
            const sm_span *span = &c->chart.timeline.spans.at[track->first + i];
            double position = (double)(span->start + (field == END ? span->width : 0)) * c->chart.scale;
            sm_json_put_integer(json, NULL,
                                field == DEPTH        ? span->depth
                                : field == NAME_INDEX ? name_index(c, span->function)
                                                      : llrint(fmin(position, 0x1p63 - 1024)));
        }
        sm_json_close(json, ']');
    }
    sm_json_close(json, '}');
}

static sm_status put_chart(sm_request *request, chart_reply *c)
{
    sm_json_writer *json = &request->json;
    sm_query *query = &request->query;
    sm_chart *chart = &c->chart;
    SM_TRY(sm_request_integer(request, "width", 1, MAX_BUCKETS, &chart->width_px));
    SM_TRY(sm_request_integer(request, "left", 0, INT64_MAX, &chart->start));
    SM_TRY(sm_request_integer(request, "right", 0, INT64_MAX, &chart->end));
    SM_TRY(sm_report_chart(chart, query));
    SM_TRY(sm_query_groups(query, SM_BY_FUNCTION, 0, &c->functions));
    sm_measure measure = sm_metric_measure(query->profile, query->metric);
    sm_reply_measure(json, &measure, &chart->total);
    sm_json_put_bool(json, "by_clock", chart->by_clock);
    sm_json_put_integer(json, "divisor", chart->by_clock ? 1 : measure.divisor);
    sm_json_put_integer(json, "start", chart->start);
    sm_json_put_integer(json, "end", chart->end);
    sm_json_put_integer(json, "extent", chart->extent);
    sm_json_open(json, "tracks", '[');
    for (size_t i = 0; i < chart->timeline.tracks.count; i++)
        put_track(request, c, &chart->timeline.tracks.at[i]);
    sm_json_close(json, ']');
    sm_json_put_integer(json, "tracks_left_out", (int64_t)chart->tracks_left_out);
    sm_json_put_bool(json, "is_thinned", chart->is_thinned);
    sm_reply_functions(request, c->functions, c->named.at, c->named.count, "", MAX_NAME_BYTES);
    return SM_OK;
}

static sm_status answer_chart(sm_request *request)
{
    chart_reply c = {.chart = {1200, 0, INT64_MAX, MAX_TRACKS, MAX_SPANS, .max_depth = MAX_DEPTH}};
    sm_status status = put_chart(request, &c);
    sm_timeline_fini(&c.chart.timeline);
    SM_DICT_FINI(&c.named);
    return status;
}

/* Of very many columns the first are shown, and the leaf, which is last. */
static const sm_column *next_column(const sm_report *report, const sm_column *column)
{
    return column - report->exact.at == MAX_COLUMNS - 1 && report->exact.count > MAX_COLUMNS
               ? report->exact.at + report->exact.count - 1
               : column + 1;
}

static sm_status answer_events(sm_request *request)
{
    sm_report *report = &request->report;
    sm_json_writer *json = &request->json;
    const sm_profile *profile = request->query.profile;
    sm_events_options options = {profile->tables.at, .reader = SM_FOR_BROWSERS};
    const char *name = NULL;
    int64_t offset = 0, limit = DEFAULT_ROWS;
    SM_TRY(sm_request_text(request, "table", &name));
    SM_TRY(sm_request_text(request, "sort", &options.sort));
    SM_TRY(sm_request_integer(request, "offset", 0, UINT32_MAX, &offset));
    SM_TRY(sm_request_integer(request, "limit", 1, MAX_ROWS, &limit));
    if (name && !(options.table = sm_profile_find_table(profile, sm_slice_of(name))))
        return sm_fail(&request->query.user.error, SM_ERR_NOT_FOUND, "there is no table '%s'", name);
    options.limit = (size_t)(offset + limit);
    SM_TRY(sm_report_events(report, &request->query, &options));
    const sm_column *end = report->exact.at + report->exact.count;
    sm_json_put_integer(json, "count", (int64_t)(report->rows.count + report->rows_left_out));
    sm_json_open(json, "columns", '[');
    for (const sm_column *column = report->exact.at; column < end; column = next_column(report, column)) {
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "name", sm_slice_of(column->name));
        sm_slice unit = column->measure ? sm_report_measure(report, column)->unit : SM_SLICE("");
        sm_json_put_text_if_any(json, "unit", unit);
        sm_json_put_dimension(json, unit);
        sm_json_put_bool(json, "is_text", column->is_text);
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    sm_json_open(json, "rows", '[');
    /* A page of very long texts ends early. */
    for (size_t at = (size_t)offset; at < report->rows.count && request->reply.count < SM_MAX_REPLY_BYTES / 2;
         at++) {
        sm_json_open(json, NULL, '[');
        for (const sm_column *column = report->exact.at; column < end; column = next_column(report, column)) {
            sm_cell cell = sm_report_cell(report, at, column->field);
            cell.text = sm_reply_name(request, cell.text, MAX_CELL_BYTES);
            sm_json_put_cell(json, NULL, report, column, cell);
        }
        sm_json_close(json, ']');
    }
    sm_json_close(json, ']');
    return SM_OK;
}

const sm_endpoint sm_event_endpoints[] = {{"timeline", SM_NEEDS_EVENTS, answer_timeline},
                                          {"memory", SM_NEEDS_EVENTS, answer_memory},
                                          {"chart", SM_NEEDS_EVENTS, answer_chart},
                                          {"events", SM_NEEDS_EVENTS, answer_events},
                                          {0}};
