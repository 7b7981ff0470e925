/* `list`: a function's source, with the cost of each line. */
#include "analysis/lines.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/graph_report.h"
#include "io/source_files.h"
#include "symbols/names.h"

enum { FIELD_SOURCE = SM_FIELD_COUNT, FIELD_SHOWN_SOURCE };
enum { CONTEXT_LINES = 2, MAX_GAP_LINES = 40, TAB_WIDTH = 4 };

typedef struct row {
    sm_line_cost cost;
    sm_slice source; /* `at` is NULL if it is unknown */
    bool is_heading; /* for people: names the function and the file of the rows below */
} row;

typedef struct listing {
    sm_graph_report g; /* by function */
    sm_graph by_line;
    sm_lines lines;
    sm_source_file file;
    SM_VEC(row) rows;
    sm_arena texts;
    sm_buffer scratch;
} listing;

static sm_slice name_of(const listing *l, const sm_line_cost *cost)
{
    return sm_profile_text(l->g.profile, l->g.profile->functions.at[cost->function.row].name);
}

static sm_cell cell(const void *context, uint32_t position, unsigned field)
{
    const listing *l = context;
    const row *r = &l->rows.at[position];
    bool has_cost = !sm_table_is_for_people(&l->g.report.style) || r->cost.self || r->cost.total;
    switch (field) {
    case SM_FIELD_NAME:
        return sm_cell_text(name_of(l, &r->cost));
    case SM_FIELD_FILE:
        return sm_cell_text_if_any(sm_profile_text(l->g.profile, r->cost.file));
    case SM_FIELD_LINE:
        return sm_cell_number_if(r->cost.line, r->cost.line);
    case SM_FIELD_SELF:
        return sm_cell_number_if(has_cost, r->cost.self);
    case SM_FIELD_TOTAL:
        return sm_cell_number_if(has_cost, r->cost.total);
    default:
        if (field == FIELD_SHOWN_SOURCE && !r->cost.line && !r->is_heading)
            return sm_cell_text(SM_SLICE("(on no particular line)"));
        return r->source.at ? sm_cell_text(r->source) : (sm_cell){0};
    }
}

static sm_status choose(listing *l, sm_slice name, sm_error *error)
{
    const sm_graph *graph = &l->g.graph;
    sm_suggestion suggestion = {.typed = name};
    bool is_known = false;
    for (uint32_t group = 1; group < graph->groups.rows.count; group++) {
        sm_slice other = sm_groups_name(&graph->groups, group);
        sm_function_id function = graph->groups.rows.at[group].function;
        if (sm_slice_equal(l->g.names.of_group[group], name) || sm_slice_equal(other, name) ||
            sm_function_answers_to(l->g.profile, function, name, &l->scratch)) {
            is_known = true;
            SM_TRY(sm_lines_add(&l->lines, &l->by_line, l->g.profile, function));
        } else {
            sm_suggestion_offer(&suggestion, other);
        }
    }
    if (l->lines.count)
        return l->scratch.status;
    if (is_known)
        return sm_fail(error, SM_ERR_NOT_FOUND, "function '%s' has no cost in metric '%s'", name.at,
                       graph->measure.name.at);
    return sm_report_no_function(&suggestion, error);
}

/* With `has_text`, the row's source is what `scratch` holds. */
static sm_status add_row(listing *l, row r, bool has_text)
{
    SM_TRY(l->scratch.status);
    if (has_text) {
        r.source = (sm_slice){sm_arena_copy(&l->texts, sm_buffer_slice(&l->scratch)), l->scratch.count};
        if (!r.source.at)
            return SM_ERR_MEMORY;
    }
    SM_TRY(SM_VEC_PUSH(&l->g.report.rows, (uint32_t)l->rows.count));
    return SM_VEC_PUSH(&l->rows, r);
}

static sm_status add_line(listing *l, sm_line_cost cost)
{
    bool has_text = cost.line && cost.line <= l->file.lines.count;
    sm_slice text = has_text ? l->file.lines.at[cost.line - 1] : SM_SLICE("");
    l->scratch.count = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] == '\t' && sm_table_is_for_people(&l->g.report.style))
            sm_buffer_repeat(&l->scratch, ' ', TAB_WIDTH - l->scratch.count % TAB_WIDTH);
        else
            sm_buffer_char(&l->scratch, text.at[i]);
    }
    return add_row(l, (row){.cost = cost}, has_text);
}

/* Adds the source's lines from `first` to before `end`, which have no cost. */
static sm_status add_context(listing *l, const sm_line_cost *near, int64_t first, int64_t end)
{
    for (int64_t line = first < 1 ? 1 : first; line < end && line <= (int64_t)l->file.lines.count; line++)
        SM_TRY(add_line(l, (sm_line_cost){near->function, near->file, .line = (uint32_t)line}));
    return SM_OK;
}

/* Adds the lines from `next` up to a costly one; of a long gap, only the ends. */
static sm_status add_gap(listing *l, const sm_line_cost *costly, int64_t next)
{
    int64_t end = costly->line;
    if (end - next <= MAX_GAP_LINES)
        return add_context(l, costly, next, end);
    SM_TRY(add_context(l, costly, next, next + CONTEXT_LINES));
    return add_context(l, costly, end - CONTEXT_LINES, end);
}

static sm_status open_source(listing *l, sm_session *session, const sm_line_cost *last)
{
    const char *folder = sm_args_text(&session->args, SM_OPT_SOURCE);
    sm_slice path = sm_profile_text(l->g.profile, last->file);
    SM_TRY(sm_source_file_read(&l->file, folder ? folder : ".", path, &session->error));
    if (path.size && !l->file.path.count)
        sm_session_warn(session, "no source for %s below %s", path.at,
                        folder ? folder : "this folder; --source names another");
    else if (l->file.path.count && last->line > l->file.lines.count)
        sm_session_warn(session, "%s has no line %u; is it the version that was profiled?",
                        sm_buffer_string(&l->file.path), last->line);
    if (!sm_table_is_for_people(&l->g.report.style))
        return SM_OK;
    sm_slice shown = l->file.path.count ? sm_buffer_slice(&l->file.path) : path;
    l->scratch.count = 0;
    sm_buffer_printf(&l->scratch, "== %s%s%.*s", name_of(l, last).at, shown.size ? " in " : "",
                     SM_SLICE_ARGS(shown));
    return add_row(l, (row){.cost.function = last->function, .is_heading = true}, true);
}

/* The lines are of one function and one file. */
static sm_status add_file(listing *l, sm_session *session, const sm_line_cost *lines, size_t count)
{
    SM_TRY(open_source(l, session, &lines[count - 1]));
    const sm_function *function = &l->g.profile->functions.at[lines->function.row];
    int64_t start = function->file.row == lines->file.row ? function->line : 0, next = 0;
    for (const sm_line_cost *line = lines; line < lines + count; line++) {
        if (line->line) {
            if (!next)
                next = start && start <= line->line ? start : (int64_t)line->line - CONTEXT_LINES;
            SM_TRY(add_gap(l, line, next));
            next = (int64_t)line->line + 1;
        }
        SM_TRY(add_line(l, *line));
    }
    return next ? add_context(l, lines, next, next + CONTEXT_LINES) : SM_OK;
}

static sm_status add_files(listing *l, sm_session *session)
{
    const sm_line_cost *lines = l->lines.at;
    bool has_lines = false;
    for (size_t first = 0, end = 0; first < l->lines.count; first = end) {
        while (end < l->lines.count && lines[end].function.row == lines[first].function.row &&
               lines[end].file.row == lines[first].file.row)
            has_lines |= lines[end++].line != 0;
        SM_TRY(add_file(l, session, lines + first, end - first));
    }
    if (!has_lines)
        sm_session_warn(session, "the input does not say on which lines of '%s' its cost lies",
                        name_of(l, lines).at);
    return SM_OK;
}

static sm_status report(sm_session *session, listing *l)
{
    if (!session->args.operands.count)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "list needs a FUNCTION");
    session->first_input = 1;
    session->plan.lines = true;
    sm_report *out = &l->g.report;
    const sm_measure *measure = &l->by_line.measure;
    const sm_column exact[] = {
        {"function", SM_FIELD_NAME, .is_text = true},  {"file", SM_FIELD_FILE, .is_text = true},
        {"line", SM_FIELD_LINE, .is_text = false},     {"self", SM_FIELD_SELF, .measure = measure},
        {"total", SM_FIELD_TOTAL, .measure = measure}, {"source", FIELD_SOURCE, .is_text = true}};
    const sm_column for_people[] = {{"self", SM_FIELD_SELF, .measure = measure},
                                    {"total", SM_FIELD_TOTAL, .measure = measure},
                                    {"total%", SM_FIELD_TOTAL, .as_share = true},
                                    {"line", SM_FIELD_LINE, .is_text = false},
                                    {"source", FIELD_SHOWN_SOURCE, .is_text = true}};
    out->table = (sm_table){SM_COLUMNS(exact), SM_COLUMNS(for_people), cell, .context = l};
    SM_TRY(sm_report_prepare_style(out, session));
    out->limit = SIZE_MAX;
    SM_TRY(sm_graph_report_load(&l->g, session, &(sm_graph_options){0}));
    SM_TRY(sm_graph_build(&l->by_line, session->profile, session->metric,
                          &(sm_graph_options){.by = SM_BY_LINE}));
    out->table.measure = measure;
    SM_TRY(choose(l, sm_slice_of(session->args.operands.at[0]), &session->error));
    SM_TRY(add_files(l, session));
    return sm_report_print(out, session);
}

static sm_status run(sm_session *session)
{
    listing l = {0};
    sm_status status = report(session, &l);
    sm_graph_report_fini(&l.g);
    sm_graph_fini(&l.by_line);
    SM_VEC_FINI(&l.lines);
    SM_VEC_FINI(&l.rows);
    sm_source_file_fini(&l.file);
    sm_arena_fini(&l.texts);
    sm_buffer_fini(&l.scratch);
    return status;
}

const sm_command sm_command_list = {
    .name = "list",
    .operands = "FUNCTION [INPUT...]",
    .summary = "Show a function's source with the cost of each line",
    .examples = "stackmill list main.parse cpu.pb.gz  # with the source below this folder\n"
                "stackmill list 'Cart->add' trace.xt --source ~/shop  # a checkout of what ran on a server\n",
    .options = SM_OPTION_LIST(SM_OPT_SOURCE, SM_OPT_METRIC, SM_OPT_FORMAT, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_reshape_options, &sm_merge_options, &sm_store_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
