/* The query `source`: a function's lines with their cost. The request never names a file; the profile does.
 */
#include "analysis/lines.h"
#include "codec/json/writer.h"
#include "io/source_files.h"
#include "viewer/ledger.h"

enum { CONTEXT_LINES = 3, MAX_GAP_LINES = 40, FULL_BYTES = SM_MAX_REPLY_BYTES / 10 * 9 };

typedef struct listing {
    sm_request *request;
    const sm_profile *profile;
    int64_t divisor;
    sm_lines lines;
    sm_source_file file;
} listing;

static sm_status build_lines(void *item, sm_request *request, const void *argument)
{
    (void)argument;
    const sm_selection *selection;
    SM_TRY(sm_selection_get(request, 0, &selection));
    sm_run_range runs = request->site->diff.sides[SM_AFTER];
    return sm_graph_build(item, &selection->profile, request->scope.metric,
                          &(sm_graph_options){SM_BY_LINE, .first_run = runs.first, .last_run = runs.last});
}

static void lines_fini(void *item)
{
    sm_graph_fini(item);
}

static void write_line(listing *l, sm_line_cost cost)
{
    sm_buffer *reply = &l->request->reply;
    if (reply->count > FULL_BYTES)
        return;
    sm_reply_comma(reply);
    sm_buffer_printf(reply, "{\"line\":%u,\"text\":", cost.line);
    if (cost.line && cost.line <= l->file.lines.count)
        sm_json_string(reply, sm_reply_clip(l->file.lines.at[cost.line - 1]));
    else
        sm_buffer_text(reply, "null");
    sm_reply_member(reply, "self", cost.self, l->divisor);
    sm_reply_member(reply, "total", cost.total, l->divisor);
    sm_buffer_char(reply, '}');
}

/* The source's lines from `first` to before `end`, which have no cost; of a long gap, only the ends. */
static void write_gap(listing *l, int64_t first, int64_t end)
{
    for (int64_t line = first < 1 ? 1 : first; line < end && line <= (int64_t)l->file.lines.count; line++) {
        if (end - first <= MAX_GAP_LINES || line < first + CONTEXT_LINES || line >= end - CONTEXT_LINES)
            write_line(l, (sm_line_cost){.line = (uint32_t)line});
    }
}

/* The lines are of one function and one file. */
static sm_status write_file(listing *l, const sm_line_cost *lines, size_t count)
{
    sm_buffer *reply = &l->request->reply;
    const char *folder = l->request->site->source_folder;
    sm_slice path = sm_profile_text(l->profile, lines->file);
    if (folder)
        SM_TRY(sm_source_file_read(&l->file, folder, path, &l->request->error));
    sm_reply_comma(reply);
    sm_buffer_text(reply, "{\"path\":");
    sm_json_string(reply, sm_reply_clip(path));
    sm_buffer_printf(reply, ",\"found\":%s,\"lines\":[", l->file.path.count ? "true" : "false");
    const sm_function *function = &l->profile->functions.at[lines->function.row];
    int64_t start = function->file.row == lines->file.row ? function->line : 0, next = 0;
    for (const sm_line_cost *line = lines; line < lines + count; line++) {
        if (line->line) {
            if (!next)
                next = start && start <= line->line ? start : (int64_t)line->line - CONTEXT_LINES;
            write_gap(l, next, line->line);
            next = (int64_t)line->line + 1;
        }
        write_line(l, *line);
    }
    if (next)
        write_gap(l, next, next + CONTEXT_LINES);
    sm_buffer_text(reply, "]}");
    return SM_OK;
}

static sm_status write_files(listing *l)
{
    sm_buffer *reply = &l->request->reply;
    const sm_line_cost *lines = l->lines.at;
    sm_buffer_text(reply, ",\"files\":[");
    for (size_t first = 0, end = 0; first < l->lines.count && reply->count < FULL_BYTES; first = end) {
        while (end < l->lines.count && lines[end].function.row == lines[first].function.row &&
               lines[end].file.row == lines[first].file.row)
            end++;
        SM_TRY(write_file(l, lines + first, end - first));
    }
    sm_buffer_text(reply, "]}");
    return SM_OK;
}

static sm_status list(listing *l, bool **marked)
{
    static const sm_cache_kind kind = {sizeof(sm_graph), 2, build_lines, lines_fini};
    sm_request *request = l->request;
    const sm_ledger *ledger;
    const sm_graph *by_line;
    sm_cache_key key = sm_scope_key(&request->scope, 0);
    SM_TRY(sm_ledger_get(request, &ledger));
    SM_TRY(sm_ledger_find(ledger, request, marked));
    SM_TRY(sm_cache_get(request, &kind, &key, NULL, (void *)&by_line));
    l->profile = ledger->profile;
    l->divisor = by_line->measure.divisor * sm_diff_side_size(&request->site->diff, SM_AFTER);
    for (uint32_t group = 1; group < ledger->groups->rows.count; group++) {
        if ((*marked)[group])
            SM_TRY(sm_lines_add(&l->lines, by_line, l->profile, ledger->groups->rows.at[group].function));
    }
    sm_ledger_write_measure(ledger, &request->reply);
    return write_files(l);
}

static sm_status answer(sm_request *request)
{
    listing l = {.request = request};
    bool *marked = NULL;
    sm_status status = list(&l, &marked);
    free(marked);
    SM_VEC_FINI(&l.lines);
    sm_source_file_fini(&l.file);
    return status;
}

const sm_endpoint sm_endpoint_source = {"source", false, answer};
