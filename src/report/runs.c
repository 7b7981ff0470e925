/* The rows of `runs`. A row of the report is a run's number, or a group's. */
#include "report/runs.h"

#include "events/quickselect.h"
#include "model/labels.h"
#include "model/run_groups.h"
#include "model/runs.h"
#include "store/times.h"

/* A label's field is LABELS plus the position of its key. */
enum { COUNT, TOTAL, MEAN, P50, P95, P99, MAX, FIGURES, RUN = FIGURES, TIME, START, PATH, TRACE, LABELS };
enum { AS_MEAN = SM_AS_CALLS + 1 };

static const sm_column of_runs[] = {{"run", RUN, .is_text = true},
                                    {"time", TIME, .is_text = true, .optional = true},
                                    {"total", TOTAL, .measure = SM_AS_COST},
                                    {"trace_id", TRACE, .is_text = true, .optional = true}};
static const sm_column of_groups[] = {
    {"count", COUNT, .is_text = false},  {"total", TOTAL, .measure = SM_AS_COST},
    {"mean", MEAN, .measure = AS_MEAN},  {"p50", P50, .measure = SM_AS_COST},
    {"p95", P95, .measure = SM_AS_COST}, {"p99", P99, .measure = SM_AS_COST},
    {"max", MAX, .measure = SM_AS_COST}};

typedef struct run_texts {
    sm_slice id, time, trace;
    uint32_t source;
} run_texts;

typedef struct group_row {
    uint32_t run;   /* its first */
    sm_slice route; /* if the runs are grouped by `path`, and have one */
    int64_t of[FIGURES];
} group_row;

typedef struct runs_report {
    const sm_profile *profile;
    int64_t *totals;  /* by run */
    run_texts *texts; /* by run, unless they are grouped */
    group_row *groups;
    SM_VEC(sm_slice) keys;
    SM_VEC(sm_column) columns;
    sm_arena arena;
    sm_buffer text;
} runs_report;

static void runs_report_fini(void *context)
{
    runs_report *r = context;
    free(r->totals);
    free(r->texts);
    free(r->groups);
    SM_VEC_FINI(&r->keys);
    SM_VEC_FINI(&r->columns);
    sm_arena_fini(&r->arena);
    sm_buffer_fini(&r->text);
}

static sm_cell label_cell(const runs_report *r, uint32_t run, unsigned field)
{
    const sm_label *label =
        sm_profile_find_label(r->profile, sm_profile_run(r->profile, run).labels, r->keys.at[field - LABELS]);
    return label && label->text.row ? sm_cell_text(sm_profile_text(r->profile, label->text))
                                    : sm_cell_number_if(label != NULL, label ? label->number : 0);
}

static sm_cell run_cell(const void *context, uint32_t run, unsigned field)
{
    const runs_report *r = context;
    switch (field) {
    case TOTAL:
        return sm_cell_number(r->totals[run]);
    case RUN:
        return sm_cell_text(r->texts[run].id);
    case TIME:
        return sm_cell_text_if_any(r->texts[run].time);
    case TRACE:
        return sm_cell_text_if_any(r->texts[run].trace);
    case START:
        return sm_cell_number_if(r->texts[run].time.size, sm_profile_run(r->profile, run).start_ns);
    case PATH:
        return sm_cell_text(sm_profile_text(r->profile, r->profile->sources.at[r->texts[run].source].path));
    default:
        return label_cell(r, run, field);
    }
}

static sm_cell group_cell(const void *context, uint32_t group, unsigned field)
{
    const runs_report *r = context;
    const group_row *row = &r->groups[group];
    if (field < FIGURES)
        return sm_cell_number(row->of[field]);
    return row->route.size && sm_slice_is(r->keys.at[field - LABELS], SM_LABEL_PATH)
               ? sm_cell_text(row->route)
               : label_cell(r, row->run, field);
}

static sm_status add_columns(runs_report *r, sm_columns columns)
{
    for (size_t i = 0; i < columns.count; i++)
        SM_TRY(SM_VEC_PUSH(&r->columns, columns.at[i]));
    return SM_OK;
}

/* A label that is named like one of the `fixed` columns is "label.KEY", as in a filter. */
static sm_status add_label_columns(runs_report *r, sm_columns fixed)
{
    for (size_t i = 0; i < r->keys.count; i++) {
        sm_slice name = r->keys.at[i];
        bool is_taken = sm_slice_starts(name, "label.");
        for (size_t k = 0; k < fixed.count; k++)
            is_taken |= sm_slice_is(name, fixed.at[k].name);
        r->text.count = 0;
        sm_buffer_text(&r->text, is_taken ? "label." : "");
        sm_buffer_add(&r->text, name);
        SM_TRY(sm_arena_keep(&r->arena, &r->text, &name));
        SM_TRY(SM_VEC_PUSH(&r->columns, (sm_column){name.at, LABELS + (unsigned)i, .is_text = true,
                                                    .optional = !r->groups}));
    }
    return SM_OK;
}

static int compare_keys(const void *left, const void *right)
{
    return sm_slice_compare(*(const sm_slice *)left, *(const sm_slice *)right);
}

/* Those that any run has, in order. */
static sm_status find_keys(runs_report *r)
{
    const sm_profile *profile = r->profile;
    bool *is_met = SM_NEW_ARRAY(bool, profile->strings.count);
    sm_status status = is_met ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        for (sm_labels_id set = sm_profile_run(profile, run).labels; !status && set.row;
             set = profile->labels.at[set.row].rest) {
            sm_string_id key = profile->labels.at[set.row].key;
            status = is_met[key.row] ? SM_OK : SM_VEC_PUSH(&r->keys, sm_profile_text(profile, key));
            is_met[key.row] = true;
        }
    }
    free(is_met);
    if (r->keys.count)
        qsort(r->keys.at, r->keys.count, sizeof *r->keys.at, compare_keys);
    return status;
}

static void add_hex(sm_buffer *text, uint64_t half)
{
    char digits[2 * sizeof half];
    for (size_t i = sizeof digits; i--; half >>= 4)
        digits[i] = "0123456789abcdef"[half & 0xf];
    sm_buffer_add(text, (sm_slice){digits, sizeof digits});
}

static sm_status spell_run(runs_report *r, sm_run run, sm_run_id trace, run_texts *texts)
{
    if (sm_run_id_is_set(trace)) {
        r->text.count = 0;
        add_hex(&r->text, trace.high);
        add_hex(&r->text, trace.low);
        SM_TRY(sm_arena_keep(&r->arena, &r->text, &texts->trace));
    }
    r->text.count = 0;
    add_hex(&r->text, run.id.high);
    SM_TRY(sm_arena_keep(&r->arena, &r->text, &texts->id));
    r->text.count = 0;
    if (run.start_ns)
        sm_time_print(&r->text, run.start_ns / SM_NS_PER_S);
    return sm_arena_keep(&r->arena, &r->text, &texts->time);
}

static sm_status list_runs(sm_report *report, runs_report *r, const sm_dataset *dataset)
{
    const sm_profile *profile = r->profile;
    sm_alias_finder finder = {profile, .stored = &dataset->extras};
    bool has_traces = false;
    if (!(r->texts = SM_NEW_ARRAY(run_texts, profile->run_count)))
        return SM_ERR_MEMORY;
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        for (uint32_t end = run + profile->sources.at[source].runs; run < end; run++) {
            r->texts[run].source = source;
            sm_run_id trace = sm_alias_finder_get(&finder, run).trace;
            has_traces |= sm_run_id_is_set(trace);
            SM_TRY(spell_run(r, sm_profile_run(profile, run), trace, &r->texts[run]));
            SM_TRY(SM_VEC_PUSH(&report->rows, run));
        }
    }
    SM_TRY(find_keys(r));
    sm_columns fixed = {of_runs, SM_COUNT(of_runs) - !has_traces};
    SM_TRY(add_columns(r, fixed));
    SM_TRY(add_label_columns(r, fixed));
    SM_TRY(SM_VEC_PUSH(&r->columns, (sm_column){"file", PATH, .is_text = true}));
    report->exact = (sm_columns){r->columns.at, r->columns.count - 1};
    report->for_people =
        (sm_columns){r->columns.at, r->columns.count - (dataset->options.store.location != NULL)};
    report->cell = run_cell;
    return SM_OK;
}

typedef struct summary {
    runs_report *report;
    int64_t mean_scale;
    bool takes_all;           /* the runs were named */
    int64_t *values, *copies; /* room for one group's */
    uint32_t left_out, biased_groups;
} summary;

/* Gathers the totals of the fair runs or, if there are none, of all. Returns their number. */
static uint32_t gather_fair(summary *s, const uint32_t *runs, uint32_t count)
{
    uint32_t fair = 0;
    for (uint32_t i = 0; i < count; i++) {
        s->values[fair] = s->report->totals[runs[i]];
        fair += s->takes_all || sm_profile_is_fair_run(s->report->profile, runs[i]);
    }
    for (uint32_t i = 0; !fair && i < count; i++)
        s->values[i] = s->report->totals[runs[i]];
    s->biased_groups += !fair;
    s->left_out += fair ? count - fair : 0;
    return fair ? fair : count;
}

static group_row summarise(summary *s, const uint32_t *runs, uint32_t count)
{
    static const uint32_t millionths[] = {[P50] = 500000, [P95] = 950000, [P99] = 990000};
    group_row row = {runs[0], .of = {[COUNT] = count, [MAX] = INT64_MIN}};
    for (uint32_t i = 0; i < count; i++) {
        int64_t total = s->report->totals[runs[i]];
        row.of[TOTAL] += total;
        row.of[MAX] = total > row.of[MAX] ? total : row.of[MAX];
    }
    count = gather_fair(s, runs, count);
    __int128_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += s->values[i];
    row.of[MEAN] = (int64_t)sm_divide_rounded(sum * s->mean_scale, count);
    for (unsigned field = P50; field <= P99; field++) {
        memcpy(s->copies, s->values, count * sizeof *s->values);
        row.of[field] = sm_quickselect(s->copies, count, sm_percentile_place(count, millionths[field]));
    }
    return row;
}

/* What keeps six more places of any mean, or as many as fit. */
static int64_t find_mean_scale(const runs_report *r, int64_t divisor)
{
    uint64_t largest = (uint64_t)divisor;
    for (uint32_t run = 1; run <= r->profile->run_count; run++)
        largest = sm_magnitude(r->totals[run]) > largest ? sm_magnitude(r->totals[run]) : largest;
    int64_t scale = sm_power_of_ten(SM_MAX_PLACES);
    while (scale > 1 && (largest > (uint64_t)(INT64_MAX / scale) ||
                         divisor > INT64_MAX / sm_power_of_ten(SM_MAX_PLACES) / scale))
        scale /= 10;
    return scale;
}

static sm_status summarise_groups(sm_report *report, runs_report *r, sm_query *query,
                                  const sm_run_groups *groups)
{
    sm_measure mean = report->measures.at[0];
    int64_t *values = SM_NEW_ARRAY(int64_t, 2 * (size_t)r->profile->run_count);
    r->groups = SM_NEW_ARRAY(group_row, groups->count);
    if (!values || !r->groups) {
        free(values);
        return SM_ERR_MEMORY;
    }
    summary s = {r, find_mean_scale(r, mean.divisor), query->dataset->options.run_ids.count > 0, values,
                 .copies = values + r->profile->run_count};
    for (uint32_t group = 0; group < groups->count; group++)
        r->groups[group] =
            summarise(&s, groups->runs + groups->starts[group], sm_run_groups_size(groups, group));
    free(values);
    if (s.left_out)
        sm_warn(&query->warnings,
                "%u run%s left out of the means and percentiles for not being drawn at random (see the label "
                "`kept`)",
                s.left_out, s.left_out == 1 ? "" : "s");
    if (s.biased_groups)
        sm_warn(
            &query->warnings,
            "in %u group%s no run was drawn at random (see the label `kept`), so the figures are not typical",
            s.biased_groups, s.biased_groups == 1 ? "" : "s");
    mean.divisor *= s.mean_scale;
    return SM_VEC_PUSH(&report->measures, mean);
}

static sm_status add_key(runs_report *r, sm_query *query, sm_slice key)
{
    bool is_shared = false;
    for (uint32_t run = 1; run <= r->profile->run_count && !is_shared; run++)
        is_shared = sm_profile_find_label(r->profile, sm_profile_run(r->profile, run).labels, key) != NULL;
    if (!is_shared && r->profile->run_count) {
        SM_TRY(sm_labels_require(r->profile, key, &query->user.error));
        sm_warn(&query->warnings, "no run has one value of the label '%.*s' in all its samples",
                SM_SLICE_ARGS(key));
    }
    return SM_VEC_PUSH(&r->keys, key);
}

static sm_status spell_route(runs_report *r, group_row *row)
{
    r->text.count = 0;
    if (!sm_labels_print_page(&r->text, r->profile, sm_profile_run(r->profile, row->run).labels))
        return SM_OK;
    return sm_arena_keep(&r->arena, &r->text, &row->route);
}

static sm_status list_groups(sm_report *report, runs_report *r, sm_query *query, sm_label_keys keys)
{
    for (size_t i = 0; i < keys.count; i++)
        SM_TRY(add_key(r, query, keys.at[i]));
    sm_run_groups groups;
    sm_status status = sm_run_groups_init(&groups, r->profile, keys);
    status = status ? status : summarise_groups(report, r, query, &groups);
    for (uint32_t group = 0; !status && group < groups.count; group++) {
        status = spell_route(r, &r->groups[group]);
        status = status ? status : SM_VEC_PUSH(&report->rows, group);
    }
    sm_run_groups_fini(&groups);
    SM_TRY(status);
    SM_TRY(add_label_columns(r, (sm_columns)SM_COLUMNS(of_groups)));
    SM_TRY(add_columns(r, (sm_columns)SM_COLUMNS(of_groups)));
    report->exact = report->for_people = (sm_columns){r->columns.at, r->columns.count};
    report->cell = group_cell;
    return SM_OK;
}

static sm_status find_totals(sm_report *report, runs_report *r, sm_query *query)
{
    const sm_profile *sums;
    SM_TRY(sm_query_sums(query, 0, &sums));
    if (!(r->totals = SM_NEW_ARRAY(int64_t, sums->run_count)))
        return SM_ERR_MEMORY;
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        for (uint32_t row = 0; row < sums->parts[part].keys.count; row++)
            r->totals[sums->parts[part].keys.at[row].run] +=
                sm_sums_value(&sums->parts[part], query->metric, row);
    }
    return sm_report_set_total(report, sums, sm_metric_measure(sums, query->metric), (sm_measure){0},
                               sm_metric_total(sums, query->metric));
}

sm_status sm_report_runs(sm_report *report, sm_query *query, const char *sort, size_t limit)
{
    static const sm_order costliest = {{{TOTAL, true}}, 1}, slowest = {{{P95, true}, {TOTAL, true}}, 2};
    const sm_load_options *options = &query->dataset->options;
    runs_report *r = sm_report_new_context(report, sizeof *r, runs_report_fini);
    if (!r)
        return SM_ERR_MEMORY;
    r->profile = query->profile;
    SM_TRY(find_totals(report, r, query));
    SM_TRY(options->run_keys.count ? list_groups(report, r, query, options->run_keys)
                                   : list_runs(report, r, query->dataset));
    sm_page page = {.limit = limit};
    SM_TRY(sm_order_parse(&page.order, report->exact, sort, &query->user.error));
    for (size_t i = 0; i < page.order.count; i++) /* a time is shown only to the second */
        page.order.keys[i].field = page.order.keys[i].field == TIME ? START : page.order.keys[i].field;
    return sm_report_take_page(report, &page, r->groups ? &slowest : &costliest, 0);
}
