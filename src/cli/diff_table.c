/* Columns, cells and order of a comparison's table. */
#include "cli/diff_table.h"

#include "base/text.h"

enum { DELTA = SM_SIDES, VIEWS };

/* Fields that follow those of a graph. */
enum { FIELD_VERDICT = SM_FIELD_COUNT, FIELD_REAL, FIELD_SELF_SIZE, FIELD_TOTAL_SIZE, FIELD_FIGURES };
#define FIELD(figure, view) (FIELD_FIGURES + (figure)*VIEWS + (view))

static sm_cell figure_cell(const sm_diff *diff, const sm_diff_item *item, unsigned field)
{
    unsigned figure = (field - FIELD_FIGURES) / VIEWS, view = (field - FIELD_FIGURES) % VIEWS;
    sm_medians medians = item->of[figure];
    int64_t values[VIEWS] = {medians.before, medians.after, sm_medians_delta(medians)};
    return sm_cell_number_if(figure != SM_CALLS || diff->calls_divisor, values[view]);
}

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    static const char *const verdicts[] = {[SM_UNTESTED] = "", [SM_NOISE] = "noise", [SM_REAL] = "real"};
    const sm_diff_table *table = context;
    const sm_diff_item *item = &table->summary.diff->items[row];
    if (field < SM_FIELD_COUNT)
        return sm_graph_report_cell(&table->functions, row, &table->functions.graph.costs[row], field);
    if (field >= FIELD_FIGURES)
        return figure_cell(table->summary.diff, item, field);
    if (field == FIELD_VERDICT)
        return sm_cell_text_if_any(sm_slice_of(verdicts[item->verdict]));
    if (field == FIELD_REAL)
        return sm_cell_number(item->verdict == SM_REAL);
    int64_t delta = sm_medians_delta(item->of[field == FIELD_SELF_SIZE ? SM_SELF : SM_TOTAL]);
    return sm_cell_number(delta == INT64_MIN ? INT64_MAX : (int64_t)sm_magnitude(delta));
}

static void add_json(const void *context, sm_buffer *text)
{
    sm_diff_summary_json(&((const sm_diff_table *)context)->summary, text);
}

static void set_columns(sm_diff_table *table)
{
    const sm_measure *cost = &table->measure, *calls = &table->functions.calls;
    const sm_column exact[SM_DIFF_EXACT_COLUMNS] = {
        {"function", SM_FIELD_NAME, .is_text = true},
        {"file", SM_FIELD_FILE, .is_text = true},
        {"line", SM_FIELD_LINE, .is_text = false},
        {"module", SM_FIELD_MODULE, .is_text = true},
        {"self_before", FIELD(SM_SELF, SM_BEFORE), .measure = cost},
        {"self_after", FIELD(SM_SELF, SM_AFTER), .measure = cost},
        {"self_delta", FIELD(SM_SELF, DELTA), .measure = cost},
        {"total_before", FIELD(SM_TOTAL, SM_BEFORE), .measure = cost},
        {"total_after", FIELD(SM_TOTAL, SM_AFTER), .measure = cost},
        {"total_delta", FIELD(SM_TOTAL, DELTA), .measure = cost},
        {"calls_before", FIELD(SM_CALLS, SM_BEFORE), .measure = calls},
        {"calls_after", FIELD(SM_CALLS, SM_AFTER), .measure = calls},
        {"calls_delta", FIELD(SM_CALLS, DELTA), .measure = calls},
        {"change", FIELD_VERDICT, .is_text = true}};
    const sm_column for_people[SM_DIFF_PEOPLE_COLUMNS] = {
        {"self", FIELD(SM_SELF, SM_AFTER), .measure = cost},
        {"+/-", FIELD(SM_SELF, DELTA), .measure = cost, .with_sign = true},
        {"total", FIELD(SM_TOTAL, SM_AFTER), .measure = cost},
        {"+/-", FIELD(SM_TOTAL, DELTA), .measure = cost, .with_sign = true},
        {"calls", FIELD(SM_CALLS, SM_AFTER), .measure = calls, .optional = true},
        {"+/-", FIELD(SM_CALLS, DELTA), .measure = calls, .with_sign = true, .optional = true},
        {"change", FIELD_VERDICT, .is_text = true, .optional = true},
        {"function", SM_FIELD_QUALIFIED_NAME, .is_text = true, .is_name = true}};
    memcpy(table->exact, exact, sizeof exact);
    memcpy(table->for_people, for_people, sizeof for_people);
}

sm_status sm_diff_table_prepare(sm_diff_table *table, sm_session *session)
{
    /* Real changes come first, and a gain counts as much as a loss. */
    static const sm_column default_order[] = {
        {.field = FIELD_REAL}, {.field = FIELD_SELF_SIZE}, {.field = FIELD_TOTAL_SIZE}};
    sm_report *report = &table->functions.report;
    set_columns(table);
    report->table = (sm_table){SM_COLUMNS(table->exact), SM_COLUMNS(table->for_people), cell,
                               .context = table, .add_json = add_json};
    report->order = (sm_table_order){.table = &report->table, .count = SM_COUNT(default_order)};
    for (size_t i = 0; i < SM_COUNT(default_order); i++) {
        report->order.keys[i].column = &default_order[i];
        report->order.keys[i].descending = true;
    }
    return sm_report_prepare(report, session, NULL);
}

/* People see only what changed; programs get every function that has a cost. */
static bool is_shown(const sm_diff_item *item, bool for_people)
{
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++) {
        sm_medians medians = item->of[figure];
        if (medians.before != medians.after || (medians.before && !for_people))
            return true;
    }
    return false;
}

sm_status sm_diff_table_print(sm_diff_table *table, const sm_diff *diff, sm_session *session)
{
    sm_graph_report *functions = &table->functions;
    sm_report *report = &functions->report;
    functions->profile = session->profile;
    functions->graph = diff->runs.graph;
    functions->calls = sm_calls_measure(diff->calls_divisor);
    SM_TRY(sm_qualified_names_build(&functions->names, &functions->graph, session->profile));
    table->measure = diff->measure;
    table->summary = (sm_diff_summary){diff, session->profile, functions->names.of_group,
                                       sm_args_has(&session->args, SM_OPT_NORMALIZE)};

    bool for_people = sm_table_is_for_people(&report->style);
    const char *match = sm_args_text(&session->args, SM_OPT_MATCH);
    for (uint32_t row = 1; row < diff->runs.function_count; row++) {
        if (is_shown(&diff->items[row], for_people) &&
            (!match || sm_text_contains(sm_groups_name(&functions->graph.groups, row), sm_slice_of(match))))
            SM_TRY(SM_VEC_PUSH(&report->rows, row));
    }
    sm_report_sort(report, 0);
    report->table.total = diff->whole.after;
    if (for_people)
        sm_diff_summary_for_people(&table->summary, &report->style, &session->output.text);
    else
        report->table.measure = &table->measure;
    return for_people && !report->rows.count ? session->output.text.status : sm_report_print(report, session);
}

void sm_diff_table_fini(sm_diff_table *table)
{
    sm_qualified_names_fini(&table->functions.names);
    sm_report_fini(&table->functions.report);
}
