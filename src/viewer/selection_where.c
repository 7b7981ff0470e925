/* Selections: applying a filter and a time range. */
#include "base/parallel.h"
#include "model/event_sums.h"
#include "viewer/selection.h"

enum { BLOCK_ROWS = 1024 };

static sm_status add_stretch(const sm_rowset *view, sm_row_range stretch, sm_metric_id metric,
                             int64_t *by_stack)
{
    int64_t stacks[BLOCK_ROWS], values[BLOCK_ROWS];
    bool overflows = false;
    for (size_t first = stretch.begin; first < stretch.end; first += BLOCK_ROWS) {
        size_t count = stretch.end - first < BLOCK_ROWS ? stretch.end - first : BLOCK_ROWS;
        sm_rowset_load(view, SM_EVENT_STACK, first, count, stacks);
        SM_TRY(sm_events_values(view->profile, view->table, metric, view->rows ? view->rows + first : NULL,
                                first, count, values));
        for (size_t i = 0; i < count; i++)
            overflows |= __builtin_add_overflow(by_stack[stacks[i]], values[i], &by_stack[stacks[i]]);
    }
    return overflows ? SM_ERR_LIMIT : SM_OK;
}

typedef struct summing {
    sm_stretches found;
    sm_u32_vec metrics;
    sm_sums *sums;
} summing;

static sm_status sum_metric(void *context, size_t part)
{
    const summing *s = context;
    sm_metric_id metric = {s->metrics.at[part]};
    sm_i64_vec *column = &s->sums->columns.at[metric.row];
    SM_TRY(SM_VEC_COVER(column, s->sums->keys.count));
    for (size_t i = 0; i < s->found.positions.count; i++)
        SM_TRY(add_stretch(&s->found.view, s->found.positions.at[i], metric, column->at));
    return SM_OK;
}

static sm_status sum_table(summing *s, sm_request *request, const sm_events *table, bool all_metrics)
{
    const sm_scope *scope = &request->scope;
    SM_TRY(sm_scope_stretches(request, table, SM_SCOPE_ALL, &s->found));
    SM_TRY(SM_VEC_COVER(&s->sums->columns, scope->profile->metrics.count));
    for (sm_metric_id m = {0}; m.row < scope->profile->metrics.count; m.row++) {
        if (all_metrics || m.row == scope->metric.row || m.row == sm_metric_calls(scope->profile).row)
            SM_TRY(SM_VEC_PUSH(&s->metrics, m.row));
    }
    return sm_parallel_for(scope->threads, s->metrics.count, sum_metric, s);
}

sm_status sm_selection_sum_events(sm_selection *selection, sm_request *request, bool all_metrics)
{
    sm_profile *profile = &selection->profile;
    const sm_events *table = sm_metric_table(selection->whole, request->scope.metric);
    if (!table)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "no events add to '%s', so it cannot be filtered",
                       sm_metric_measure(profile, request->scope.metric).name.at);
    memset(profile->parts, 0, sizeof profile->parts);
    selection->owns_keys = selection->owns_columns[SM_PART_SAMPLES] = true;
    summing s = {.sums = &profile->parts[SM_PART_SAMPLES]};
    s.sums->keys.at = SM_NEW_ARRAY(sm_sum_key, profile->stacks.count);
    if (!s.sums->keys.at)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < profile->stacks.count; row++)
        s.sums->keys.at[s.sums->keys.count++].stack.row = row;
    sm_status status = sum_table(&s, request, table, all_metrics);
    SM_VEC_FINI(&s.found.positions);
    SM_VEC_FINI(&s.metrics);
    return status;
}

/* Sums are filtered as a table with a row for each, in which only the columns that are tested get cells. */
typedef struct sieve {
    sm_events table;
    sm_filter *filter;
    sm_u32_vec kept;
} sieve;

static int64_t sum_cell(const sm_sums *sums, uint32_t column, uint32_t row)
{
    switch (column) {
    case SM_EVENT_SOURCE:
        return 0;
    case SM_EVENT_RUN:
        return 1;
    case SM_EVENT_STACK:
        return sums->keys.at[row].stack.row;
    case SM_EVENT_LABELS:
        return sums->keys.at[row].labels.row;
    default:
        return column < SM_EVENT_COMMON ? SM_NULL
                                        : sm_sums_value(sums, (sm_metric_id){column - SM_EVENT_COMMON}, row);
    }
}

static sm_status sift_part(sieve *s, sm_selection *selection, sm_part part, sm_request *request)
{
    const sm_sums *sums = &selection->profile.parts[part];
    s->table.count = sums->keys.count;
    for (uint32_t i = 0; i < s->table.columns.count; i++) {
        sm_cells *cells = &s->table.columns.at[i].cells;
        sm_cells_fini(cells);
        *cells = (sm_cells){0};
        for (uint32_t row = 0, count = sm_filter_uses(s->filter, i) ? s->table.count : 0; row < count; row++)
            SM_TRY(sm_cells_set(cells, row, row, sum_cell(sums, i, row)));
    }
    s->kept.count = 0;
    SM_TRY(sm_filter_run(s->filter, &s->table, NULL, s->table.count, request->scope.threads, &s->kept,
                         &request->error));
    bool *rows = SM_NEW_ARRAY(bool, sums->keys.count);
    for (size_t i = 0; rows && i < s->kept.count; i++)
        rows[s->kept.at[i]] = true;
    sm_status status = rows ? sm_selection_keep(selection, part, rows) : SM_ERR_MEMORY;
    free(rows);
    return status;
}

static sm_status check_filter(const sieve *s, sm_request *request)
{
    const sm_profile *input = request->scope.profile;
    bool has_edges = sm_profile_has_edges(input);
    if (has_edges && sm_filter_uses(s->filter, SM_EVENT_STACK))
        return sm_fail(&request->error, SM_ERR_NOT_FOUND,
                       "the input has a call graph and no stacks, so a filter cannot test `stack` or `leaf`; "
                       "focus estimates them");
    /* A call graph that does not match must not count as a run, in a mean or a median. */
    bool drops_runs = has_edges && (input->divisor != 1 || request->site->describe_diff);
    bool tests_runs = sm_filter_uses(s->filter, SM_EVENT_SOURCE) || sm_filter_uses(s->filter, SM_EVENT_RUN);
    if (drops_runs || (tests_runs && input->run_count > 1))
        return sm_fail(&request->error, SM_ERR_NOT_FOUND,
                       "this filter picks whole runs; give it to `stackmill view` with --where");
    return SM_OK;
}

static sm_status sift(sieve *s, sm_selection *selection, sm_request *request)
{
    const sm_events *columns = &request->site->sums_table;
    for (size_t i = 0; i < columns->columns.count; i++)
        SM_TRY(SM_VEC_PUSH(&s->table.columns, columns->columns.at[i]));
    s->table.name = columns->name;
    SM_TRY(sm_filter_new(selection->whole, &s->table, request->scope.where, SM_NAMES_MUST_EXIST, &s->filter,
                         &request->error));
    SM_TRY(check_filter(s, request));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(sift_part(s, selection, part, request));
    return SM_OK;
}

sm_status sm_selection_filter_sums(sm_selection *selection, sm_request *request)
{
    sieve s = {0};
    sm_status status = sift(&s, selection, request);
    sm_filter_free(s.filter);
    sm_events_fini(&s.table);
    SM_VEC_FINI(&s.kept);
    return status;
}
