/* The queries about functions: `functions`, `callers`, `source` and `culprits`. */
#include "render/table/diff_summary.h"
#include "report/source.h"
#include "viewer/request.h"

enum { DEFAULT_ROWS = 100, MAX_ROWS = 10000, MAX_NEIGHBOURS = 200, LIST_BYTES = SM_MAX_REPLY_BYTES / 4 };

static void put_cells(sm_request *request, const sm_report *report, size_t position, const sm_column *columns,
                      size_t count)
{
    for (const sm_column *column = columns; column < columns + count; column++) {
        sm_cell cell = sm_report_cell(report, position, column->field);
        cell.text =
            column->is_name ? sm_reply_name(request, cell.text, SM_MAX_NAME_BYTES) : sm_reply_clip(cell.text);
        sm_json_put_cell(&request->json, column->name, report, column, cell);
    }
}

static void put_row(sm_request *request, const sm_report *report, size_t position)
{
    static const sm_column usual[] = {{"id", SM_FIELD_ID, .is_text = false},
                                      {"function", SM_FIELD_NAME, .is_name = true},
                                      {"name", SM_FIELD_SHOWN_NAME, .is_name = true},
                                      SM_PLACE_COLUMNS,
                                      {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
                                      {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
                                      {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS}};
    static const sm_column compared[] = {{"self_before", SM_FIELD_SELF_BEFORE, .measure = SM_AS_COST},
                                         {"total_before", SM_FIELD_TOTAL_BEFORE, .measure = SM_AS_COST},
                                         {"calls_before", SM_FIELD_CALLS_BEFORE, .measure = SM_AS_CALLS},
                                         {"change", SM_FIELD_VERDICT, .is_text = true}};
    sm_json_open(&request->json, NULL, '{');
    put_cells(request, report, position, usual, SM_COUNT(usual));
    put_cells(request, report, position, compared, report->diff ? SM_COUNT(compared) : 0);
    put_cells(request, report, position, &(sm_column){"of", .field = SM_FIELD_OF},
              sm_report_function_row(report, position)->of != 0);
    sm_json_close(&request->json, '}');
}

static sm_status put_measure(sm_request *request)
{
    const sm_diff *diff;
    const sm_graph *graph;
    if (!request->dataset->options.is_diff) {
        SM_TRY(sm_query_graph(&request->query, SM_BY_FUNCTION, false, &graph));
        sm_reply_measure(&request->json, &graph->measure, &graph->total);
        return SM_OK;
    }
    SM_TRY(sm_query_diff(&request->query, &diff));
    sm_reply_measure(&request->json, &diff->measure, &diff->whole.after);
    sm_json_put_quotient(&request->json, "total_before", diff->whole.before, diff->measure.divisor);
    return SM_OK;
}

static sm_status answer_functions(sm_request *request)
{
    static const char *const keys[] = {"self",       "total",       "calls", "function",
                                       "self_delta", "total_delta", NULL};
    static const unsigned fields[] = {SM_FIELD_SELF, SM_FIELD_TOTAL,      SM_FIELD_CALLS,
                                      SM_FIELD_NAME, SM_FIELD_SELF_DELTA, SM_FIELD_TOTAL_DELTA};
    sm_report *report = &request->report;
    int64_t offset = 0, limit = DEFAULT_ROWS;
    size_t key = 0;
    bool ascending = false;
    sm_page page = {0};
    SM_TRY(sm_request_text(request, "search", &page.match));
    SM_TRY(sm_request_choice(request, "sort", keys, &key));
    SM_TRY(sm_request_flag(request, "ascending", &ascending));
    SM_TRY(sm_request_integer(request, "offset", 0, UINT32_MAX, &offset));
    SM_TRY(sm_request_integer(request, "limit", 0, MAX_ROWS, &limit));
    page.order = (sm_order){{{fields[key], !ascending}}, 1};
    page.limit = (size_t)(offset + limit) + !limit;
    SM_TRY(sm_report_functions(report, &request->query, SM_BY_FUNCTION, false, &page));
    SM_TRY(put_measure(request));
    sm_json_put_integer(&request->json, "count", (int64_t)(report->rows.count + report->rows_left_out));
    sm_json_open(&request->json, "rows", '[');
    for (size_t i = (size_t)offset;
         limit && i < report->rows.count && request->reply.count < 3 * (size_t)LIST_BYTES; i++)
        put_row(request, report, i);
    sm_json_close(&request->json, ']');
    return SM_OK;
}

static sm_status read_function(sm_request *request, sm_function_name *name)
{
    const char *text = "";
    *name = (sm_function_name){0};
    SM_TRY(sm_request_text(request, "function", &text));
    SM_TRY(sm_request_integer(request, "function_id", 1, INT64_MAX, &name->id));
    name->text = sm_slice_of(text);
    if (!name->id && !*text)
        return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT,
                       "function_id or function must name a function");
    return put_measure(request);
}

/* A selection can leave the chosen function out, and then it has no rows. */
static sm_status allow_no_rows(sm_report *report, sm_status status)
{
    report->rows.count *= !status;
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}

static sm_status answer_callers(sm_request *request)
{
    static const char *const keys[] = {
        [SM_CALLER] = "callers", [SM_ITSELF] = "self", [SM_CALLEE] = "callees"};
    sm_report *report = &request->report;
    sm_function_name name;
    SM_TRY(read_function(request, &name));
    SM_TRY(allow_no_rows(
        report, sm_report_callers(report, &request->query, name, &(sm_page){.limit = MAX_NEIGHBOURS})));
    for (sm_role_of_row role = 0; role < SM_COUNT(keys); role++) {
        sm_json_open(&request->json, keys[role], '[');
        for (size_t i = 0, end = request->reply.count + LIST_BYTES;
             i < report->rows.count && request->reply.count < end; i++) {
            if (sm_report_function_row(report, i)->role == role)
                put_row(request, report, i);
        }
        sm_json_close(&request->json, ']');
    }
    return SM_OK;
}

static sm_status answer_source(sm_request *request)
{
    static const sm_column line[] = {{"text", SM_FIELD_SOURCE, .is_text = true},
                                     {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
                                     {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST}};
    sm_report *report = &request->report;
    sm_json_writer *json = &request->json;
    sm_source_options options = {.folder = request->viewer->source_folder, .with_headings = true};
    SM_TRY(read_function(request, &options.function));
    SM_TRY(allow_no_rows(report, sm_report_source(report, &request->query, &options)));
    sm_json_open(json, "files", '[');
    for (size_t i = 0; i < report->rows.count && request->reply.count < 3 * (size_t)LIST_BYTES;) {
        sm_cell path = sm_report_cell(report, i, SM_FIELD_FILE);
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "path", path.text.size ? sm_reply_clip(path.text) : SM_SLICE(""));
        sm_json_put_bool(json, "found", sm_report_cell(report, i++, SM_FIELD_IS_FOUND).number);
        sm_json_open(json, "lines", '[');
        for (; i < report->rows.count && !sm_report_cell(report, i, SM_FIELD_IS_FOUND).kind &&
               request->reply.count < 3 * (size_t)LIST_BYTES;
             i++) {
            sm_json_open(json, NULL, '{');
            sm_json_put_integer(json, "line", sm_report_cell(report, i, SM_FIELD_LINE).number);
            put_cells(request, report, i, line, SM_COUNT(line));
            sm_json_close(json, '}');
        }
        sm_json_close(json, ']');
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    return SM_OK;
}

static sm_status answer_culprits(sm_request *request)
{
    const sm_diff *diff;
    if (!request->dataset->options.is_diff)
        return sm_fail(&request->query.user.error, SM_ERR_NOT_FOUND,
                       "culprits need two sides: `stackmill view --diff`");
    SM_TRY(sm_query_diff(&request->query, &diff));
    sm_reply_measure(&request->json, &diff->measure, &diff->whole.after);
    sm_json_put_diff(&request->json, diff, true);
    return SM_OK;
}

const sm_endpoint sm_function_endpoints[] = {{"functions", SM_NEEDS_SUMS, answer_functions},
                                             {"callers", SM_NEEDS_SUMS, answer_callers},
                                             {"source", SM_NEEDS_SUMS, answer_source},
                                             {"culprits", SM_NEEDS_SUMS, answer_culprits},
                                             {0}};
