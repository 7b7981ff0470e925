/* The rows and cells of a comparison by label. */
#include "report/label_changes.h"

#include <math.h>

#include "filter/pattern.h"
#include "report/functions.h"

enum { RUNS_BEFORE = SM_FIELD_COUNT, RUNS_AFTER };

static const sm_column for_people[] = {
    {"before", SM_FIELD_TOTAL_BEFORE, .measure = SM_AS_COST},
    {"after", SM_FIELD_TOTAL, .measure = SM_AS_COST},
    {"+/-", SM_FIELD_TOTAL_DELTA, .measure = SM_AS_COST, .with_sign = true},
    {"runs before", RUNS_BEFORE, .is_text = false},
    {"runs after", RUNS_AFTER, .is_text = false},
    {"change", SM_FIELD_VERDICT, .is_text = true, .optional = true},
    {"", SM_FIELD_SHOWN_NAME, .is_text = true}};

typedef struct label_table {
    const sm_label_changes *changes;
    const sm_diff *diff;
    sm_column for_people[SM_COUNT(for_people)];
    sm_pattern *match;
} label_table;

static void table_fini(void *context)
{
    sm_pattern_free(((label_table *)context)->match);
}

static sm_cell figure_cell(const label_table *t, const sm_label_change *row, unsigned field)
{
    const sm_diff *diff = t->diff;
    bool is_calls = (field - SM_FIELD_SELF) % SM_FIGURES == SM_CALLS;
    const double *means = is_calls ? row->calls : row->cost;
    double scale = (double)diff->scale;
    double stretch =
        diff->comparison.normalize && !is_calls ? (double)diff->whole.after / (double)diff->whole.before : 1;
    if (fabs(means[SM_BEFORE] * stretch * scale) + fabs(means[SM_AFTER] * scale) >= 0x1p63)
        return (sm_cell){0};
    int64_t before = llrint(means[SM_BEFORE] * stretch * scale), after = llrint(means[SM_AFTER] * scale);
    bool has_both = row->runs[SM_BEFORE] && row->runs[SM_AFTER];
    const sm_cell views[] = {
        sm_cell_number_if(row->runs[SM_AFTER], after), sm_cell_number_if(row->runs[SM_BEFORE], before),
        sm_cell_number_if(has_both, after - before), sm_cell_number_if(has_both, llabs(after - before))};
    return is_calls && !diff->calls.divisor ? (sm_cell){0} : views[(field - SM_FIELD_SELF) / SM_FIGURES];
}

static sm_cell cell(const void *context, uint32_t position, unsigned field)
{
    const label_table *t = context;
    const sm_label_change *row = &t->changes->rows.at[position];
    sm_slice value = t->changes->values.at[position];
    switch (field) {
    case SM_FIELD_NAME:
        return sm_cell_text_if_any(value);
    case SM_FIELD_SHOWN_NAME:
        return sm_cell_text(value.size ? value : SM_SLICE(SM_NO_NAME));
    case SM_FIELD_VERDICT:
        return sm_cell_text_if_any(sm_slice_of(sm_verdict_names[row->verdict]));
    case SM_FIELD_IS_REAL:
        return sm_cell_number(row->verdict == SM_REAL);
    case RUNS_BEFORE:
    case RUNS_AFTER:
        return sm_cell_number(row->runs[field - RUNS_BEFORE]);
    default:
        return field >= SM_FIELD_SELF && field <= SM_FIELD_TOTAL_CHANGE ? figure_cell(t, row, field)
                                                                        : (sm_cell){0};
    }
}

sm_status sm_report_label_changes(sm_report *report, sm_query *query, const sm_page *page)
{
    static const sm_order by_change = {{{SM_FIELD_IS_REAL, true}, {SM_FIELD_TOTAL_CHANGE, true}}, 2};
    label_table *t = sm_report_new_context(report, sizeof *t, table_fini);
    if (!t)
        return SM_ERR_MEMORY;
    t->changes = &query->dataset->label_changes;
    SM_TRY(sm_query_diff(query, &t->diff));
    SM_TRY(
        sm_report_set_total(report, query->profile, t->diff->measure, t->diff->calls, t->diff->whole.after));
    memcpy(t->for_people, for_people, sizeof for_people);
    t->for_people[SM_COUNT(for_people) - 1].name = query->dataset->options.label.at;
    report->diff = t->diff;
    report->cell = cell;
    report->exact = sm_diff_columns;
    report->for_people = (sm_columns)SM_COLUMNS(t->for_people);
    if (page->match)
        SM_TRY(sm_pattern_new_search(sm_slice_of(page->match), &t->match));
    for (uint32_t row = 0; row < t->changes->rows.count; row++) {
        bool is_shown = true;
        if (t->match)
            SM_TRY(sm_pattern_match(t->match, t->changes->values.at[row], &is_shown, &query->user.error));
        if (is_shown)
            SM_TRY(SM_VEC_PUSH(&report->rows, row));
    }
    return sm_report_take_page(report, page, &by_change, 0);
}
