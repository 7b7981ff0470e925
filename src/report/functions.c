/* The rows and cells of function tables. */
#include "report/functions.h"

#include "filter/pattern.h"
#include "model/runs.h"

const char *const sm_group_by_names[] = {"function", "line",    "file",     "module",
                                         "class",    "package", "label:KEY"};
const char *const sm_verdict_names[] = {[SM_UNTESTED] = "", [SM_NOISE] = "noise", [SM_REAL] = "real"};

static const sm_column function_columns[] = {{"function", SM_FIELD_NAME, .is_text = true},
                                             SM_PLACE_COLUMNS,
                                             {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
                                             {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
                                             {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS}};
static const sm_column functions_for_people[] = {
    {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
    {"self%", SM_FIELD_SELF, .as_share = true},
    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
    {"total%", SM_FIELD_TOTAL, .as_share = true},
    {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS, .optional = true},
    {"module", SM_FIELD_MODULE_NAME, .is_text = true, .optional = true},
    {"function", SM_FIELD_SHOWN_NAME, .is_text = true, .is_name = true}};
static const sm_column diff_columns[] = {{"function", SM_FIELD_NAME, .is_text = true},
                                         SM_PLACE_COLUMNS,
                                         {"self_before", SM_FIELD_SELF_BEFORE, .measure = SM_AS_COST},
                                         {"self_after", SM_FIELD_SELF, .measure = SM_AS_COST},
                                         {"self_delta", SM_FIELD_SELF_DELTA, .measure = SM_AS_COST},
                                         {"total_before", SM_FIELD_TOTAL_BEFORE, .measure = SM_AS_COST},
                                         {"total_after", SM_FIELD_TOTAL, .measure = SM_AS_COST},
                                         {"total_delta", SM_FIELD_TOTAL_DELTA, .measure = SM_AS_COST},
                                         {"calls_before", SM_FIELD_CALLS_BEFORE, .measure = SM_AS_CALLS},
                                         {"calls_after", SM_FIELD_CALLS, .measure = SM_AS_CALLS},
                                         {"calls_delta", SM_FIELD_CALLS_DELTA, .measure = SM_AS_CALLS},
                                         {"change", SM_FIELD_VERDICT, .is_text = true}};
static const sm_column diff_for_people[] = {
    {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
    {"+/-", SM_FIELD_SELF_DELTA, .measure = SM_AS_COST, .with_sign = true},
    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
    {"+/-", SM_FIELD_TOTAL_DELTA, .measure = SM_AS_COST, .with_sign = true},
    {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS, .optional = true},
    {"+/-", SM_FIELD_CALLS_DELTA, .measure = SM_AS_CALLS, .with_sign = true, .optional = true},
    {"change", SM_FIELD_VERDICT, .is_text = true, .optional = true},
    {"function", SM_FIELD_SHOWN_NAME, .is_text = true, .is_name = true}};
static const sm_column caller_columns[] = {
    {"role", SM_FIELD_ROLE, .is_text = true},         {"function", SM_FIELD_NAME, .is_text = true},
    {"file", SM_FIELD_FILE, .is_text = true},         {"module", SM_FIELD_MODULE, .is_text = true},
    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST}, {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS},
    {"line", SM_FIELD_LINE, .is_text = false}};
static const sm_column callers_for_people[] = {
    {"role", SM_FIELD_ROLE, .is_text = true},
    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
    {"total%", SM_FIELD_TOTAL, .as_share = true},
    {"self", SM_FIELD_OWN_SELF, .measure = SM_AS_COST},
    {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS, .optional = true},
    {"function", SM_FIELD_SHOWN_NAME, .is_text = true, .is_name = true}};

const sm_columns sm_function_columns = SM_COLUMNS(function_columns),
                 sm_diff_columns = SM_COLUMNS(diff_columns), sm_caller_columns = SM_COLUMNS(caller_columns);

typedef struct function_table {
    const sm_groups *groups;
    const sm_graph *graph; /* one of these two */
    const sm_diff *diff;
    sm_measure calls;
    SM_VEC(sm_function_row) rows;
    sm_column for_people[SM_COUNT(functions_for_people)];
    bool *is_marked; /* by group */
    sm_u32_vec named;
    sm_graph around;
    sm_pattern *match;
} function_table;

static void table_fini(void *context)
{
    function_table *t = context;
    SM_VEC_FINI(&t->rows);
    free(t->is_marked);
    SM_VEC_FINI(&t->named);
    sm_graph_fini(&t->around);
    sm_pattern_free(t->match);
}

sm_cell sm_group_cell(const sm_groups *groups, uint32_t group, unsigned field)
{
    const sm_group *row = &groups->rows.at[group];
    sm_slice module = sm_profile_text(groups->profile, row->module);
    switch (field) {
    case SM_FIELD_ID:
        return sm_cell_number(group ? sm_profile_public_id(groups->profile, row->function) : 0);
    case SM_FIELD_FUNCTION_ROW:
        return sm_cell_number(row->function.row);
    case SM_FIELD_NAME:
        return (row->function.row ? sm_cell_text : sm_cell_text_if_any)(sm_groups_name(groups, group));
    case SM_FIELD_SHOWN_NAME:
        return sm_cell_text(groups->shown[group]);
    case SM_FIELD_FILE:
        return sm_cell_text_if_any(sm_profile_text(groups->profile, row->file));
    case SM_FIELD_LINE:
        return sm_cell_number_if(row->line, row->line);
    case SM_FIELD_MODULE:
        return sm_cell_text_if_any(module);
    default:
        return row->function.row ? sm_cell_text_if_any(sm_slice_basename(module)) : (sm_cell){0};
    }
}

static sm_cell figure_cell(const function_table *t, const sm_diff_item *item, unsigned field)
{
    unsigned figure = (field - SM_FIELD_SELF) % SM_FIGURES;
    sm_means means = item->of[figure];
    int64_t delta = sm_means_delta(means);
    const int64_t views[] = {means.after, means.before, delta, delta == INT64_MIN ? INT64_MAX : llabs(delta)};
    return sm_cell_number_if(figure != SM_CALLS || sm_measure_knows(&t->calls, means.before || means.after),
                             views[(field - SM_FIELD_SELF) / SM_FIGURES]);
}

static sm_cell cell(const void *context, uint32_t position, unsigned field)
{
    static const char *const roles[] = {"caller", "self", "callee"};
    const function_table *t = context;
    const sm_function_row *row = &t->rows.at[position];
    switch (field) {
    case SM_FIELD_VERDICT:
        return sm_cell_text_if_any(sm_slice_of(sm_verdict_names[row->figures.verdict]));
    case SM_FIELD_IS_REAL:
        return sm_cell_number(row->figures.verdict == SM_REAL);
    case SM_FIELD_ROLE:
        return sm_cell_text(sm_slice_of(roles[row->role]));
    case SM_FIELD_OF:
        return sm_group_cell(t->groups, row->of, SM_FIELD_ID);
    case SM_FIELD_OWN_SELF:
        return sm_cell_number_if(row->role == SM_ITSELF, row->figures.of[SM_SELF].after);
    default:
        if (field >= SM_FIELD_SELF)
            return figure_cell(t, &row->figures, field);
        sm_cell found = sm_group_cell(t->groups, row->group, field);
        found.indent = field == SM_FIELD_SHOWN_NAME ? 2 * row->role : 0;
        return found;
    }
}

const sm_function_row *sm_report_function_row(const sm_report *report, size_t position)
{
    return &((const function_table *)report->context)->rows.at[report->rows.at[position]];
}

void sm_groups_warn_if_blank(const sm_groups *groups, sm_warnings *warnings)
{
    bool is_blank = groups->rows.count > 1;
    for (uint32_t row = 1; is_blank && row < groups->rows.count; row++)
        is_blank = !(groups->by == SM_BY_LINE ? groups->rows.at[row].line : groups->rows.at[row].name);
    if (is_blank && groups->by == SM_BY_LINE)
        sm_warn(warnings, "the input has no line numbers, so each row is a whole function");
    else if (is_blank && groups->by != SM_BY_FUNCTION && groups->by != SM_BY_LABEL)
        sm_warn(warnings, "--by %s has one row: the input names no %s", sm_group_by_names[groups->by],
                sm_group_by_names[groups->by]);
}

static sm_diff_item figures_of(sm_cost cost)
{
    return (sm_diff_item){.of = {{0, cost.self}, {0, cost.total}, {0, cost.calls}}};
}

static sm_diff_item own_figures(const function_table *t, uint32_t group)
{
    return t->diff ? t->diff->items[group] : figures_of(t->graph->costs[group]);
}

static bool has_figures(const sm_diff_item *item, bool only_changes)
{
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++) {
        if (item->of[figure].before != item->of[figure].after || (item->of[figure].before && !only_changes))
            return true;
    }
    return false;
}

static sm_status add_row(sm_report *report, function_table *t, sm_function_row row)
{
    SM_TRY(SM_VEC_PUSH(&report->rows, (uint32_t)t->rows.count));
    return SM_VEC_PUSH(&t->rows, row);
}

static sm_status open_table(sm_report *report, sm_query *query, sm_group_by by, bool edges,
                            function_table **table)
{
    function_table *t = *table = sm_report_new_context(report, sizeof *t, table_fini);
    if (!t)
        return SM_ERR_MEMORY;
    report->cell = cell;
    const sm_profile *sums;
    SM_TRY(sm_query_sums(query, 0, &sums));
    if (query->dataset->options.is_diff) {
        SM_TRY(sm_query_diff(query, &t->diff));
        SM_TRY(sm_report_set_total(report, sums, t->diff->measure, t->diff->calls, t->diff->whole.after));
    } else {
        SM_TRY(sm_query_graph(query, by, edges, &t->graph));
        SM_TRY(sm_report_set_total(report, sums, t->graph->measure, t->graph->calls, t->graph->total));
    }
    report->diff = t->diff;
    t->groups = t->diff ? t->diff->costs.groups : t->graph->groups;
    t->calls = report->measures.at[SM_AS_CALLS - 1];
    return (t->is_marked = SM_NEW_ARRAY(bool, t->groups->rows.count)) ? SM_OK : SM_ERR_MEMORY;
}

/* `sizes` is zeroed, and by group: the runs that have its value of the label. A store has counted those
 * itself. */
static void count_own_runs(const sm_query *query, const sm_profile *sums, const sm_groups *groups,
                           int64_t all, int64_t *sizes, uint32_t *last_run)
{
    const sm_dataset *dataset = query->dataset;
    if (!dataset->is_summed_by_store) {
        for (uint32_t run = 1; run <= sums->run_count; run++) {
            for (const sm_sums *part = sums->parts; part < sums->parts + SM_PART_COUNT; part++) {
                sm_row_range rows = sm_sums_of_runs(part, run, run);
                for (uint32_t row = rows.begin; row < rows.end; row++) {
                    uint32_t group = groups->of_labels[part->keys.at[row].labels.row];
                    sizes[group] += last_run[group] == run ? 0 : sm_profile_run_size(sums, run);
                    last_run[group] = run;
                }
            }
        }
        return;
    }
    for (size_t i = 0; i < dataset->label_counts.list.count; i++) {
        const sm_profile_count *counted = &dataset->label_counts.list.at[i];
        sm_group key = {sm_pool_find(&groups->names, counted->value), .line = 0};
        uint32_t group = SM_DICT_FIND(&groups->rows, &key);
        if (sm_slice_equal(counted->key, dataset->options.label) && group != SM_DICT_MISSING)
            all -= sizes[group] = (int64_t)counted->profiles;
    }
    sizes[groups->of_labels[0]] = all;
}

/* There is one divisor for all rows, so their means keep six more places, or as many as fit. */
static sm_status divide_by_own_runs(sm_report *report, function_table *t, const sm_query *query)
{
    const sm_profile *sums = query->profile;
    int64_t *sizes = SM_NEW_ARRAY(int64_t, t->groups->rows.count);
    uint32_t *last_run = SM_NEW_ARRAY(uint32_t, t->groups->rows.count);
    if (sizes && last_run) {
        int64_t all = 0;
        for (uint32_t i = 0, run = 0; i < sums->sources.count; run += sums->sources.at[i++].runs) {
            if (!sm_metric_is_lacking(sums, query->metric, i))
                all += sm_profile_size_of_runs(sums, (sm_run_range){run + 1, run + sums->sources.at[i].runs});
        }
        all = sm_clamp(all, 1, INT64_MAX);
        count_own_runs(query, sums, t->groups, all, sizes, last_run);
        int64_t scale = sm_metrics_mean_scale(sums, report->measures.at[0].divisor, 1);
        for (sm_function_row *row = t->rows.at; row < t->rows.at + t->rows.count; row++) {
            for (sm_means *of = row->figures.of; of < row->figures.of + SM_FIGURES; of++)
                of->after = (int64_t)sm_divide_rounded((__int128_t)of->after * scale,
                                                       sizes[row->group] > 0 ? sizes[row->group] : all);
        }
        report->total = (int64_t)sm_divide_rounded((__int128_t)report->total * scale, all);
        report->measures.at[0].base = 0; /* these rows have no shares */
        for (size_t i = 0; i < report->measures.count; i++)
            report->measures.at[i].divisor = report->measures.at[i].divisor / all * scale;
    }
    sm_status status = sizes && last_run ? SM_OK : SM_ERR_MEMORY;
    free(sizes);
    free(last_run);
    return status;
}

static void set_columns(sm_report *report, function_table *t, const sm_query *query, bool has_own_runs)
{
    sm_group_by by = t->groups->by;
    size_t count = 0;
    for (size_t i = 0; i < SM_COUNT(functions_for_people); i++) {
        if (!has_own_runs || !functions_for_people[i].as_share)
            t->for_people[count++] = functions_for_people[i];
    }
    t->for_people[count - 1].name =
        by == SM_BY_LABEL ? query->dataset->options.label.at : sm_group_by_names[by];
    t->for_people[count - 1].is_name = by <= SM_BY_LINE || by == SM_BY_CLASS;
    report->exact = t->diff ? sm_diff_columns : sm_function_columns;
    report->for_people =
        t->diff ? (sm_columns)SM_COLUMNS(diff_for_people) : (sm_columns){t->for_people, count};
}

sm_status sm_report_functions(sm_report *report, sm_query *query, sm_group_by by, bool with_ends,
                              const sm_page *page)
{
    /* Real changes come first, and a gain counts as much as a loss. */
    static const sm_order by_change = {
        {{SM_FIELD_IS_REAL, true}, {SM_FIELD_SELF_CHANGE, true}, {SM_FIELD_TOTAL_CHANGE, true}}, 3};
    static const sm_order by_cost = {{{SM_FIELD_SELF, true}, {SM_FIELD_TOTAL, true}}, 2};
    function_table *t;
    SM_TRY(open_table(report, query, by, with_ends, &t));
    for (uint32_t i = 0; with_ends && i < t->graph->edges.count; i++) {
        if (!sm_cost_is_zero(t->graph->edge_costs.at[i]))
            t->is_marked[t->graph->edges.at[i].caller] = t->is_marked[t->graph->edges.at[i].callee] = true;
    }
    if (page->match)
        SM_TRY(sm_pattern_new_search(sm_slice_of(page->match), &t->match));
    for (uint32_t group = 1; group < t->groups->rows.count; group++) {
        sm_function_row row = {group, .figures = own_figures(t, group)};
        /* Of a comparison, people see only what changed. */
        bool is_shown = t->is_marked[group] || has_figures(&row.figures, page->for_people);
        if (is_shown && t->match)
            SM_TRY(sm_pattern_match(t->match, t->groups->shown[group], &is_shown, &query->user.error));
        if (is_shown)
            SM_TRY(add_row(report, t, row));
    }
    bool has_own_runs = by == SM_BY_LABEL && query->dataset->options.mean && t->rows.count;
    if (has_own_runs)
        SM_TRY(divide_by_own_runs(report, t, query));
    set_columns(report, t, query, has_own_runs);
    sm_groups_warn_if_blank(t->groups, &query->warnings);
    if (!t->rows.count && page->match)
        sm_warn(&query->warnings, "no name holds '%s'", page->match);
    else if (!t->rows.count && !t->diff && !query->dataset->options.metric && !query->options.metric &&
             !query->warnings.count && t->groups->rows.count > 1 && query->profile->metrics.count > 1)
        sm_warn(&query->warnings,
                "the default metric is 0 everywhere; `stackmill info` lists the others, for -m");
    return sm_report_take_page(report, page, t->diff ? &by_change : &by_cost, 0);
}

static const sm_order by_total = {{{SM_FIELD_TOTAL, true}}, 1};

/* `edges` is NULL in a comparison. */
static sm_status add_side(sm_report *report, function_table *t, const sm_graph *edges, uint32_t group,
                          sm_role_of_row side, const sm_page *page)
{
    size_t first = report->rows.count;
    for (uint32_t i = 0, count = edges ? edges->edges.count : t->diff->costs.edges.count; i < count; i++) {
        sm_edge edge = edges ? edges->edges.at[i] : t->diff->costs.edges.at[i];
        uint32_t far = side == SM_CALLER ? edge.caller : edge.callee;
        if ((side == SM_CALLER ? edge.callee : edge.caller) != group || !far)
            continue;
        sm_function_row row = {far, group, side,
                               edges ? figures_of(edges->edge_costs.at[i])
                                     : t->diff->items[t->groups->rows.count + i]};
        if (has_figures(&row.figures, false))
            SM_TRY(add_row(report, t, row));
    }
    return sm_report_take_page(report, page, &by_total, first);
}

sm_status sm_report_callers(sm_report *report, sm_query *query, sm_function_name name, const sm_page *page)
{
    function_table *t;
    SM_TRY(open_table(report, query, SM_BY_FUNCTION, false, &t));
    report->exact = sm_caller_columns;
    report->for_people = (sm_columns)SM_COLUMNS(callers_for_people);
    SM_TRY(sm_groups_find(t->groups, name, &t->named, &query->user.error));
    for (size_t i = 0; i < t->named.count; i++) {
        sm_function_row row = {t->named.at[i], t->named.at[i], SM_ITSELF, own_figures(t, t->named.at[i])};
        if ((t->is_marked[row.group] = has_figures(&row.figures, false)))
            SM_TRY(add_row(report, t, row));
    }
    if (!t->rows.count)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "function '%s' has no cost in metric '%s'",
                       t->groups->shown[t->named.at[0]].at, report->measures.at[0].name.at);
    sm_report_sort(report, page->order.count ? &page->order : &by_total, report->rows.at, report->rows.count);
    SM_VEC_FINI(&t->named);
    t->named = report->rows;
    report->rows = (sm_u32_vec){0};
    const sm_graph *edges = NULL;
    if (!t->diff)
        SM_TRY(sm_query_edges_around(query, t->is_marked, &t->around, &edges));
    for (size_t i = 0; i < t->named.count; i++) {
        uint32_t group = t->rows.at[t->named.at[i]].group;
        SM_TRY(add_side(report, t, edges, group, SM_CALLER, page));
        SM_TRY(SM_VEC_PUSH(&report->rows, t->named.at[i]));
        SM_TRY(add_side(report, t, edges, group, SM_CALLEE, page));
    }
    return SM_OK;
}
