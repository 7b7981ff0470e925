/* Listing source lines. Inlining spreads a function over several files, and deploys over several versions. */
#include "report/source.h"

#include "io/source_files.h"
#include "model/runs.h"

enum { CONTEXT_LINES = 2, MAX_GAP_LINES = 40, TAB_WIDTH = 4 };

static const sm_column exact[] = {
    {"function", SM_FIELD_NAME, .is_text = true},     {"file", SM_FIELD_FILE, .is_text = true},
    {"line", SM_FIELD_LINE, .is_text = false},        {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST}, {"source", SM_FIELD_SOURCE, .is_text = true}};
static const sm_column for_people[] = {{"self", SM_FIELD_SELF, .measure = SM_AS_COST},
                                       {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
                                       {"total%", SM_FIELD_TOTAL, .as_share = true},
                                       {"line", SM_FIELD_LINE, .is_text = false},
                                       {"source", SM_FIELD_SHOWN_SOURCE, .is_text = true}};

typedef struct row {
    uint32_t group; /* by line: it gives the function and the file */
    uint32_t line;  /* 0 for cost that the input places on no line */
    sm_cost cost;
    sm_slice source; /* `at` is NULL if it is unknown */
    bool is_heading, is_found;
} row;

/* The costly lines of one version of a function, in one file. */
typedef struct block {
    size_t first, end;
    sm_slice found; /* the file on disk; empty if there is none */
} block;

typedef struct listing {
    sm_source_options options;
    sm_query *query;
    sm_report *report; /* while it is built */
    const sm_groups *functions;
    const sm_graph *graph;
    sm_u32_vec named, lines;
    SM_VEC(block) blocks;
    sm_source_file file;
    SM_VEC(row) rows;
    sm_arena texts;
    sm_buffer scratch;
} listing;

static void listing_fini(void *context)
{
    listing *l = context;
    SM_VEC_FINI(&l->named);
    SM_VEC_FINI(&l->lines);
    SM_VEC_FINI(&l->blocks);
    sm_source_file_fini(&l->file);
    SM_VEC_FINI(&l->rows);
    sm_arena_fini(&l->texts);
    sm_buffer_fini(&l->scratch);
}

static sm_cell cell(const void *context, uint32_t position, unsigned field)
{
    const listing *l = context;
    const row *r = &l->rows.at[position];
    bool has_cost = !l->options.for_people || r->cost.self || r->cost.total;
    if (field == SM_FIELD_LINE)
        return sm_cell_number_if(r->line, r->line);
    if (field == SM_FIELD_SELF || field == SM_FIELD_TOTAL)
        return sm_cell_number_if(has_cost, field == SM_FIELD_SELF ? r->cost.self : r->cost.total);
    if (field < SM_FIELD_SELF)
        return sm_group_cell(l->graph->groups, r->group, field);
    if (field == SM_FIELD_IS_FOUND)
        return sm_cell_number_if(r->is_heading, r->is_found);
    if (field == SM_FIELD_SHOWN_SOURCE && !r->line && !r->is_heading)
        return sm_cell_text(SM_SLICE("(on no particular line)"));
    return r->source.at ? sm_cell_text(r->source) : (sm_cell){0};
}

static const sm_group *line_at(const listing *l, size_t position)
{
    return &l->graph->groups->rows.at[l->lines.at[position]];
}

static uint32_t function_of(const listing *l, const sm_group *line)
{
    return l->functions->of_function[sm_profile_identity(l->functions->profile, line->function).row];
}

/* By function, version, file and line. The function's own file comes first. */
static int compare_lines(const void *left, const void *right, void *context)
{
    const listing *l = context;
    const sm_groups *groups = l->graph->groups;
    const sm_group *a = &groups->rows.at[*(const uint32_t *)left],
                   *b = &groups->rows.at[*(const uint32_t *)right];
    int order =
        sm_slice_compare(l->functions->shown[function_of(l, a)], l->functions->shown[function_of(l, b)]);
    order = order ? order : SM_ORDER(a->function.row, b->function.row);
    if (order || a->file.row == b->file.row)
        return order ? order : SM_ORDER(a->line, b->line);
    uint32_t own = groups->profile->functions.at[a->function.row].file.row;
    if (a->file.row == own || b->file.row == own)
        return a->file.row == own ? -1 : 1;
    return sm_profile_compare_texts(groups->profile, a->file, b->file);
}

static sm_status find_lines(listing *l)
{
    const sm_groups *groups = l->graph->groups;
    bool *is_named = SM_NEW_ARRAY(bool, l->functions->rows.count);
    sm_status status = is_named ? SM_OK : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < l->named.count; i++)
        is_named[l->named.at[i]] = true;
    for (uint32_t group = 1; !status && group < groups->rows.count; group++) {
        sm_cost cost = l->graph->costs[group];
        if (is_named[function_of(l, &groups->rows.at[group])] && (cost.self || cost.total))
            status = SM_VEC_PUSH(&l->lines, group);
    }
    free(is_named);
    if (l->lines.count)
        qsort_r(l->lines.at, l->lines.count, sizeof *l->lines.at, compare_lines, l);
    return status;
}

static sm_status read_file(listing *l, const block *b)
{
    sm_slice path = sm_profile_text(l->functions->profile, line_at(l, b->first)->file);
    return l->options.folder ? sm_source_file_read(&l->file, l->options.folder, path, &l->query->user.error)
                             : SM_OK;
}

static sm_status find_blocks(listing *l)
{
    for (block b = {0}; b.end < l->lines.count; b.first = b.end) {
        while (b.end < l->lines.count &&
               line_at(l, b.end)->function.row == line_at(l, b.first)->function.row &&
               line_at(l, b.end)->file.row == line_at(l, b.first)->file.row)
            b.end++;
        SM_TRY(read_file(l, &b));
        SM_TRY(sm_arena_keep(&l->texts, &l->file.path, &b.found));
        SM_TRY(SM_VEC_PUSH(&l->blocks, b));
    }
    return SM_OK;
}

/* With `has_text`, the row's source is what `scratch` holds. */
static sm_status add_row(listing *l, row r, bool has_text)
{
    if (has_text)
        SM_TRY(sm_arena_keep(&l->texts, &l->scratch, &r.source));
    l->report->rows.count++;
    return SM_VEC_PUSH(&l->rows, r);
}

static sm_status add_line(listing *l, row r)
{
    bool has_text = r.line && r.line <= l->file.lines.count;
    sm_slice text = has_text ? l->file.lines.at[r.line - 1] : SM_SLICE("");
    l->scratch.count = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] == '\t' && l->options.for_people)
            sm_buffer_repeat(&l->scratch, ' ', TAB_WIDTH - l->scratch.count % TAB_WIDTH);
        else
            sm_buffer_char(&l->scratch, text.at[i]);
    }
    return add_row(l, r, has_text);
}

/* Adds the source's lines from `first` to before `end`, which have no cost; of a long gap, only the ends. */
static sm_status add_gap(listing *l, uint32_t group, int64_t first, int64_t end)
{
    for (int64_t line = first < 1 ? 1 : first; line < end && line <= (int64_t)l->file.lines.count; line++) {
        if (end - first <= MAX_GAP_LINES || line < first + CONTEXT_LINES || line >= end - CONTEXT_LINES)
            SM_TRY(add_line(l, (row){group, .line = (uint32_t)line}));
    }
    return SM_OK;
}

/* A file on disk is only one version. If it could be several, it is taken for the last. */
static bool is_superseded(const listing *l, const block *b)
{
    uint32_t function = function_of(l, line_at(l, b->first));
    for (const block *later = b + 1; b->found.size && later < l->blocks.at + l->blocks.count; later++) {
        if (function_of(l, line_at(l, later->first)) != function)
            break;
        if (sm_slice_equal(later->found, b->found))
            return true;
    }
    return false;
}

static sm_status open_block(listing *l, const block *b)
{
    sm_warnings *warnings = &l->query->warnings;
    const sm_group *last = line_at(l, b->end - 1);
    sm_slice path = sm_profile_text(l->functions->profile, last->file);
    bool is_found = b->found.size && !is_superseded(l, b);
    l->file.lines.count = 0;
    if (is_found)
        SM_TRY(read_file(l, b));
    if (is_found && last->line > l->file.lines.count)
        sm_warn(warnings, "%s has no line %u; is it the version that was profiled?", b->found.at, last->line);
    else if (b->found.size && !is_found)
        sm_warn(warnings, "the inputs have several versions of %s, so its text is shown only for the last",
                b->found.at);
    else if (!is_found && path.size && l->options.folder)
        sm_warn(warnings, "no source for %s below %s", path.at,
                strcmp(l->options.folder, ".") ? l->options.folder : "this folder; --source names another");
    if (!l->options.with_headings)
        return SM_OK;
    path = is_found ? b->found : path;
    l->scratch.count = 0;
    sm_buffer_printf(&l->scratch, "== %s%s%s", sm_groups_name(l->functions, function_of(l, last)).at,
                     path.size ? " in " : "", path.at);
    return add_row(l, (row){l->lines.at[b->first], .is_heading = true, is_found}, true);
}

static sm_status add_block(listing *l, const block *b, bool *has_lines)
{
    SM_TRY(open_block(l, b));
    uint32_t group = l->lines.at[b->first];
    const sm_function *function = &l->functions->profile->functions.at[line_at(l, b->first)->function.row];
    int64_t start = function->file.row == line_at(l, b->first)->file.row ? function->line : 0, next = 0;
    for (size_t i = b->first; i < b->end; i++) {
        uint32_t line = line_at(l, i)->line;
        if (line) {
            if (!next)
                next = start && start <= line ? start : (int64_t)line - CONTEXT_LINES;
            SM_TRY(add_gap(l, group, next, line));
            next = (int64_t)line + 1;
            *has_lines = true;
        }
        SM_TRY(add_line(l, (row){group, line, .cost = l->graph->costs[l->lines.at[i]]}));
    }
    return next ? add_gap(l, group, next, next + CONTEXT_LINES) : SM_OK;
}

sm_status sm_report_source(sm_report *report, sm_query *query, const sm_source_options *options)
{
    *report = (sm_report){SM_COLUMNS(exact), SM_COLUMNS(for_people), .cell = cell};
    listing *l = sm_report_new_context(report, sizeof *l, listing_fini);
    if (!l)
        return SM_ERR_MEMORY;
    *l = (listing){*options, query, .report = report};
    SM_TRY(sm_query_groups(query, SM_BY_FUNCTION, 0, &l->functions));
    SM_TRY(sm_query_graph(query, SM_BY_SOURCE_LINE, false, &l->graph));
    sm_measure measure = l->graph->measure;
    if (query->dataset->options.is_diff)
        measure.divisor *= sm_profile_size_of_runs(query->profile, query->dataset->diff.sides[SM_AFTER]);
    SM_TRY(sm_report_set_total(report, query->profile, measure, l->graph->calls, l->graph->total));
    SM_TRY(sm_groups_find(l->functions, options->function, &l->named, &query->user.error));
    SM_TRY(find_lines(l));
    const char *name = l->functions->shown[l->named.at[0]].at;
    if (!l->lines.count)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "function '%s' has no cost in metric '%s'", name,
                       measure.name.at);
    SM_TRY(find_blocks(l));
    bool has_lines = false;
    for (size_t i = 0; i < l->blocks.count; i++)
        SM_TRY(add_block(l, &l->blocks.at[i], &has_lines));
    if (!has_lines)
        sm_warn(&query->warnings, "the input does not say on which lines of '%s' its cost lies", name);
    return SM_OK;
}
