/* Filtering events and sums, and choosing runs. */
#include "filter/where.h"

#include "filter/program.h"
#include "model/event_sums.h"
#include "model/rewrite.h"
#include "model/runs.h"

typedef struct sm_compiled_where {
    sm_filter *filter; /* NULL if it makes no sense for the table, so that no row matches */
    size_t column_count;
} compiled;

void sm_where_fini(sm_where *where)
{
    for (size_t i = 0; i < where->filters.count; i++)
        sm_filter_free(where->filters.at[i].filter);
    SM_VEC_FINI(&where->filters);
    SM_VEC_FINI(&where->rows);
    sm_sums_fini(&where->sums);
}

static sm_status compile(const sm_where *where, const sm_profile *profile, const sm_events *table,
                         sm_filter **filter)
{
    sm_status status = sm_filter_new(profile, table, sm_slice_of(where->text), SM_NAMES_MAY_BE_LABELS, filter,
                                     &(sm_error){0});
    return status == SM_ERR_MEMORY ? status : SM_OK;
}

static void swap_sums(sm_where *where, sm_profile *profile)
{
    sm_sums theirs = profile->parts[SM_PART_SAMPLES];
    profile->parts[SM_PART_SAMPLES] = where->sums;
    where->sums = theirs;
}

sm_status sm_where_drain(sm_where *where, sm_profile *profile, uint32_t table, sm_error *error)
{
    sm_events *events = &profile->tables.at[table];
    SM_TRY(SM_VEC_COVER(&where->filters, (size_t)table + 1));
    compiled *c = &where->filters.at[table];
    if (c->column_count != events->columns.count) {
        sm_filter_free(c->filter);
        c->column_count = events->columns.count;
        SM_TRY(compile(where, profile, events, &c->filter));
    }
    sm_u32_vec *rows = &where->rows;
    rows->count = 0;
    if (c->filter)
        SM_TRY(sm_filter_run(c->filter, events, NULL, events->count, where->threads, rows, error));
    swap_sums(where, profile);
    sm_status status =
        sm_events_add_to_sums(profile, events, rows->at, rows->count, where->keeps_labels, where->keeps_runs);
    swap_sums(where, profile);
    SM_TRY(status);
    if (where->keeps_events)
        return sm_events_gather(events, rows->at, (uint32_t)rows->count);
    events->dropped += rows->count;
    events->count = 0;
    return SM_OK;
}

sm_status sm_sums_table_init(sm_events *table, sm_profile *profile, bool with_metrics)
{
    sm_profile lender = *profile;
    uint32_t position, cell;
    memset(&lender.tables, 0, sizeof lender.tables);
    sm_status status = sm_events_declare_other(&lender, SM_SLICE("sums"), &position);
    for (sm_metric_id m = {0}; !status && with_metrics && m.row < profile->metrics.count; m.row++)
        status = sm_events_add_metric(&lender, position, m, &cell);
    profile->strings = lender.strings;
    *table = lender.tables.count ? lender.tables.at[0] : (sm_events){0};
    SM_VEC_FINI(&lender.tables);
    return status;
}

/* Moves on to the source of a run. Runs must not fall from one call to the next. */
typedef struct source_finder {
    uint32_t source, runs_before;
} source_finder;

static uint32_t find_source(source_finder *f, const sm_profile *profile, uint32_t run)
{
    while (f->source + 1 < profile->sources.count &&
           run > f->runs_before + profile->sources.at[f->source].runs)
        f->runs_before += profile->sources.at[f->source++].runs;
    return f->source;
}

/* Gives cells only to the columns that are tested. A metric's column is named by its rule. */
static sm_status tabulate(sm_events *rows, const sm_filter *filter, const sm_profile *profile,
                          const sm_sums *sums)
{
    for (uint32_t i = 0; i < rows->columns.count; i++) {
        sm_metric_id metric = SM_NO_METRIC;
        for (size_t k = 0; k < rows->rules.count; k++)
            metric = rows->rules.at[k].column == i ? rows->rules.at[k].metric : metric;
        source_finder finder = {0};
        for (uint32_t row = 0, count = sm_filter_uses(filter, i) ? sums->keys.count : 0; row < count; row++) {
            sm_sum_key key = sums->keys.at[row];
            int64_t cell = i == SM_EVENT_STACK              ? key.stack.row
                           : i == SM_EVENT_LABELS           ? key.labels.row
                           : i == SM_EVENT_RUN              ? key.run
                           : i == SM_EVENT_SOURCE           ? find_source(&finder, profile, key.run)
                           : metric.row == SM_NO_METRIC.row ? SM_NULL
                                                            : sm_sums_value(sums, metric, row);
            SM_TRY(sm_cells_set(&rows->columns.at[i].cells, row, row, cell));
        }
    }
    return SM_OK;
}

static sm_status run_on_sums(sm_filter *filter, const sm_events *table, const sm_profile *profile,
                             const sm_sums *sums, unsigned threads, sm_u32_vec *kept, sm_error *error)
{
    sm_events rows = {table->name, sums->keys.count, .rules = table->rules};
    sm_status status = SM_VEC_COVER(&rows.columns, table->columns.count);
    for (size_t i = 0; !status && i < table->columns.count; i++) {
        rows.columns.at[i] = table->columns.at[i];
        rows.columns.at[i].cells = (sm_cells){0};
    }
    status = status ? status : tabulate(&rows, filter, profile, sums);
    status = status ? status : sm_filter_run(filter, &rows, NULL, rows.count, threads, kept, error);
    memset(&rows.rules, 0, sizeof rows.rules);
    sm_events_fini(&rows);
    return status;
}

sm_status sm_filter_sums(sm_filter *filter, const sm_events *table, const sm_profile *profile, sm_part part,
                         unsigned threads, sm_u32_vec *kept, sm_error *error)
{
    if (part != SM_PART_SAMPLES && profile->parts[part].keys.count && sm_filter_uses(filter, SM_EVENT_STACK))
        return sm_fail(error, SM_ERR_NOT_FOUND,
                       "%s has a call graph and no stacks, so --where cannot test `stack` or `leaf`; --focus "
                       "estimates them",
                       profile->sources.count == 1 ? sm_profile_text(profile, profile->sources.at[0].path).at
                                                   : "an input");
    return run_on_sums(filter, table, profile, &profile->parts[part], threads, kept, error);
}

typedef struct run_chooser {
    const sm_profile *profile;
    const sm_events *table;
    sm_filter *filter;
    sm_sums label_sets; /* without values: a row for each label set of each run, in order of run */
    bool *is_used;      /* by step */
    SM_VEC(sm_slice) keys;
    sm_u32_vec pending, passed;
    bool *is_dropped; /* by run */
} run_chooser;

static sm_status list_label_sets(run_chooser *c)
{
    for (uint32_t run = 1, row; run <= c->profile->run_count; run++) {
        uint32_t before = c->label_sets.keys.count;
        for (const sm_sums *sums = c->profile->parts; sums < c->profile->parts + SM_PART_COUNT; sums++) {
            sm_row_range rows = sm_sums_of_runs(sums, run, run);
            for (uint32_t i = rows.begin; i < rows.end; i++)
                SM_TRY(SM_DICT_INTERN(&c->label_sets.keys, (&(sm_sum_key){{0}, sums->keys.at[i].labels, run}),
                                      &row));
        }
        if (c->label_sets.keys.count == before)
            SM_TRY(SM_DICT_INTERN(&c->label_sets.keys,
                                  (&(sm_sum_key){{0}, sm_profile_run(c->profile, run).labels, run}), &row));
    }
    return SM_OK;
}

/* A name that is a label to one table can be a column of another. */
static bool is_column(const sm_profile *profile, sm_slice name)
{
    for (size_t i = 0; i < profile->tables.count; i++) {
        if (sm_profile_find_column(profile, &profile->tables.at[i], name) != SM_NO_COLUMN &&
            sm_profile_find_column(profile, &profile->tables.at[0], name) == SM_NO_COLUMN)
            return true;
    }
    return false;
}

/* Finds whether the condition that ends at a step tests only what can be a run's, and which labels. */
static sm_status survey_condition(run_chooser *c, uint32_t last, bool *is_on_runs)
{
    memset(c->is_used, 0, last);
    c->is_used[last] = true;
    c->keys.count = 0;
    *is_on_runs = false;
    for (uint32_t i = last + 1; i--;) {
        const sm_step *step = &c->filter->steps.at[i];
        for (unsigned k = 0; c->is_used[i] && k < sm_op_inputs(step->op); k++)
            c->is_used[step->inputs[k]] = true;
        if (!c->is_used[i] || step->op < SM_OP_LOAD || step->op > SM_OP_IN_RANGE)
            continue;
        const sm_field *field = step->op == SM_OP_LOOK_UP ? &c->filter->lookups.at[step->low].field : NULL;
        bool is_label = field && field->part == SM_ONE_LABEL && !is_column(c->profile, field->key);
        *is_on_runs = is_label || step->column == SM_EVENT_SOURCE || step->column == SM_EVENT_RUN;
        if (!*is_on_runs)
            return SM_OK;
        if (is_label)
            SM_TRY(SM_VEC_PUSH(&c->keys, field->key));
    }
    return SM_OK;
}

static bool agree_on_keys(const run_chooser *c, sm_labels_id left, sm_labels_id right)
{
    for (size_t i = 0; i < c->keys.count; i++) {
        const sm_label *a = sm_profile_find_label(c->profile, left, c->keys.at[i]),
                       *b = sm_profile_find_label(c->profile, right, c->keys.at[i]);
        if (a && b ? a->text.row != b->text.row || a->number != b->number : a != b)
            return false;
    }
    return true;
}

static sm_status try_condition(run_chooser *c, uint32_t last, sm_error *error)
{
    bool is_on_runs;
    SM_TRY(survey_condition(c, last, &is_on_runs));
    if (!is_on_runs)
        return SM_OK;
    if (!c->label_sets.keys.count)
        SM_TRY(list_label_sets(c));
    sm_filter condition = *c->filter;
    condition.steps.count = (size_t)last + 1;
    SM_TRY(run_on_sums(&condition, c->table, c->profile, &c->label_sets, 1, &c->passed, error));
    const sm_sum_key *sets = c->label_sets.keys.at;
    for (uint32_t first = 0, row = 0, passed = 0; first < c->label_sets.keys.count; first = row) {
        bool is_dropped = true;
        for (; row < c->label_sets.keys.count && sets[row].run == sets[first].run; row++) {
            bool passes = passed < c->passed.count && c->passed.at[passed] == row;
            passed += passes;
            is_dropped = is_dropped && !passes && agree_on_keys(c, sets[first].labels, sets[row].labels);
        }
        c->is_dropped[sets[first].run] |= is_dropped;
    }
    return SM_OK;
}

static sm_status choose_runs(run_chooser *c, sm_error *error)
{
    if (!(c->is_used = SM_NEW_ARRAY(bool, c->filter->steps.count)))
        return SM_ERR_MEMORY;
    SM_TRY(SM_VEC_PUSH(&c->pending, (uint32_t)c->filter->steps.count - 1));
    while (c->pending.count) {
        uint32_t last = c->pending.at[--c->pending.count];
        const sm_step *step = &c->filter->steps.at[last];
        if (step->op != SM_OP_AND)
            SM_TRY(try_condition(c, last, error));
        for (unsigned k = 0; step->op == SM_OP_AND && k < 2; k++)
            SM_TRY(SM_VEC_PUSH(&c->pending, step->inputs[k]));
    }
    return SM_OK;
}

static sm_status find_dropped_runs(const sm_where *where, const sm_profile *profile, const sm_events *table,
                                   bool *is_dropped, sm_error *error)
{
    run_chooser c = {profile, table, .is_dropped = is_dropped};
    sm_status status = compile(where, profile, table, &c.filter);
    if (!status && c.filter && sm_profile_keeps_runs(profile))
        status = choose_runs(&c, error);
    sm_filter_free(c.filter);
    sm_sums_fini(&c.label_sets);
    free(c.is_used);
    SM_VEC_FINI(&c.keys);
    SM_VEC_FINI(&c.pending);
    SM_VEC_FINI(&c.passed);
    return status;
}

/* Carries over the rows that match, of the sources that have no events. */
static sm_status filter_part(sm_where *where, sm_rewrite *rewrite, sm_part part, sm_error *error)
{
    sm_profile *profile = rewrite->profile;
    sm_events table;
    sm_filter *filter = NULL;
    sm_status status = sm_sums_table_init(&table, profile, part == SM_PART_SAMPLES);
    status = status ? status : compile(where, profile, &table, &filter);
    sm_profile unfiltered = *profile;
    unfiltered.parts[part] = rewrite->old[part];
    where->rows.count = 0;
    if (!status && filter)
        status = sm_filter_sums(filter, &table, &unfiltered, part, where->threads, &where->rows, error);
    source_finder finder = {0};
    for (size_t i = 0; !status && i < where->rows.count; i++) {
        sm_sum_key key = rewrite->old[part].keys.at[where->rows.at[i]];
        if (profile->sources.at[find_source(&finder, profile, key.run)].has_events)
            continue;
        key = (sm_sum_key){key.stack, {key.labels.row * where->keeps_labels}, key.run * where->keeps_runs};
        status = sm_rewrite_carry(rewrite, part, where->rows.at[i], part, key, SM_CARRY_ALL);
    }
    sm_filter_free(filter);
    sm_events_fini(&table);
    return status;
}

static sm_status filter_all(sm_where *where, sm_profile *profile, sm_error *error)
{
    if (!profile->tables.count || sm_profile_find_eventless(profile)) {
        sm_rewrite rewrite;
        sm_rewrite_init(&rewrite, profile);
        sm_status status = SM_OK;
        for (sm_part part = 0; !status && part < SM_PART_COUNT; part++)
            status = rewrite.old[part].keys.count ? filter_part(where, &rewrite, part, error) : SM_OK;
        sm_rewrite_fini(&rewrite);
        SM_TRY(status);
        swap_sums(where, profile);
    }
    for (uint32_t table = 0; table < profile->tables.count; table++)
        SM_TRY(sm_where_drain(where, profile, table, error));
    swap_sums(where, profile);
    return where->keeps_runs && profile->tables.count ? sm_profile_sort_runs(profile) : SM_OK;
}

/* The caller frees `*is_dropped`, which is by run. */
static sm_status find_rejected_runs(const sm_where *where, sm_profile *profile, bool **is_dropped,
                                    sm_error *error)
{
    sm_events sums = {0};
    *is_dropped = SM_NEW_ARRAY(bool, profile->run_count);
    sm_status status = *is_dropped ? SM_OK : SM_ERR_MEMORY;
    if (!status && !profile->tables.count)
        status = sm_sums_table_init(&sums, profile, !sm_profile_has_edges(profile));
    if (!status)
        status = find_dropped_runs(where, profile, profile->tables.count ? profile->tables.at : &sums,
                                   *is_dropped, error);
    sm_events_fini(&sums);
    return status;
}

sm_status sm_where_apply(sm_where *where, sm_profile *profile, sm_error *error)
{
    if (where->runs_are_chosen)
        return filter_all(where, profile, error);
    bool *is_dropped;
    sm_status status = find_rejected_runs(where, profile, &is_dropped, error);
    status = status ? status : filter_all(where, profile, error);
    status = status ? status : sm_profile_drop_runs(profile, is_dropped);
    free(is_dropped);
    return status;
}

sm_status sm_where_choose_runs(const char *text, sm_profile *profile, sm_error *error)
{
    bool *is_dropped;
    sm_status status = find_rejected_runs(&(sm_where){.text = text}, profile, &is_dropped, error);
    status = status ? status : sm_profile_drop_runs(profile, is_dropped);
    free(is_dropped);
    return status;
}

static sm_status check_table(const sm_profile *profile, const sm_events *table, const char *text,
                             sm_error *error)
{
    sm_filter *filter;
    sm_status status = sm_filter_new(profile, table, sm_slice_of(text), SM_NAMES_MUST_EXIST, &filter, error);
    sm_filter_free(filter);
    return status;
}

sm_status sm_where_check(sm_profile *profile, const sm_events *table, const char *text, sm_error *error)
{
    if (table)
        return check_table(profile, table, text, error);
    sm_status status = SM_ERR_ARGUMENT;
    for (size_t i = profile->tables.count; i-- && status == SM_ERR_ARGUMENT;)
        status = check_table(profile, &profile->tables.at[i], text, error);
    if (profile->tables.count)
        return status;
    sm_events sums;
    status = sm_sums_table_init(&sums, profile, !sm_profile_has_edges(profile));
    status = status ? status : check_table(profile, &sums, text, error);
    sm_events_fini(&sums);
    return status;
}

const sm_events *sm_where_find_table(const sm_profile *profile, sm_metric_id metric, const char *text)
{
    const sm_events *first = sm_metric_table(profile, metric);
    for (const sm_events *table = first;
         text && first && ++table < profile->tables.at + profile->tables.count;) {
        if (sm_events_adds_to(table, metric) && check_table(profile, first, text, &(sm_error){0}) &&
            !check_table(profile, table, text, &(sm_error){0}))
            return table;
    }
    return first;
}

/* Whether the filter tests that column or, with `any_other`, any but that. */
static bool tests_column(sm_profile *profile, const char *text, uint32_t column, bool any_other)
{
    sm_profile *empty = profile ? NULL : sm_profile_new();
    profile = profile ? profile : empty;
    sm_events sums = {0};
    sm_filter *filter = NULL;
    bool is_compiled = profile && !sm_sums_table_init(&sums, profile, true) &&
                       !compile(&(sm_where){.text = text}, profile, &sums, &filter) && filter;
    bool tests = !is_compiled && any_other;
    for (uint32_t i = 0; is_compiled && i < sums.columns.count; i++)
        tests |= (i != column) == any_other && sm_filter_uses(filter, i);
    sm_filter_free(filter);
    sm_events_fini(&sums);
    sm_profile_free(empty);
    return tests;
}

bool sm_where_tests(sm_profile *profile, const char *text, uint32_t column)
{
    return tests_column(profile, text, column, false);
}

bool sm_where_tests_only_labels(sm_profile *profile, const char *text)
{
    return !tests_column(profile, text, SM_EVENT_LABELS, true);
}

bool sm_where_suits_sums(const sm_profile *profile, const sm_events *sums, const char *text)
{
    sm_filter *filter = NULL;
    bool suits =
        !sm_filter_new(profile, sums, sm_slice_of(text), SM_NAMES_MUST_EXIST, &filter, &(sm_error){0});
    for (uint32_t column = 0; suits && column < sums->columns.count; column++)
        suits = column == SM_EVENT_STACK || column == SM_EVENT_LABELS || !sm_filter_uses(filter, column);
    sm_filter_free(filter);
    return suits;
}
