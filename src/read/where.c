/* Filtering events and sums. */
#include "read/where.h"

#include "filter/filter.h"
#include "model/event_sums.h"
#include "model/rewrite.h"
#include "read/sink_events.h"

typedef struct compiled {
    sm_filter *filter; /* NULL if it makes no sense for the table, so that no row matches */
    size_t column_count;
} compiled;

struct sm_where {
    const sm_read_options *options;
    SM_VEC(compiled) filters; /* by table */
    sm_u32_vec rows;          /* that matched */
    sm_sums sums;             /* of those so far */
};

sm_where *sm_where_new(const sm_read_options *options)
{
    sm_where *where = calloc(1, sizeof *where);
    if (where)
        where->options = options;
    return where;
}

void sm_where_free(sm_where *where)
{
    if (!where)
        return;
    for (size_t i = 0; i < where->filters.count; i++)
        sm_filter_free(where->filters.at[i].filter);
    SM_VEC_FINI(&where->filters);
    SM_VEC_FINI(&where->rows);
    sm_sums_fini(&where->sums);
    free(where);
}

static sm_status match_rows(sm_sink *sink, uint32_t table)
{
    sm_where *w = sink->where;
    const sm_events *events = &sink->profile->tables.at[table];
    SM_TRY(SM_VEC_COVER(&w->filters, (size_t)table + 1));
    compiled *c = &w->filters.at[table];
    if (c->column_count != events->columns.count) {
        sm_filter_free(c->filter);
        c->column_count = events->columns.count;
        if (sm_filter_new(sink->profile, events, sm_slice_of(w->options->where), SM_NAMES_MAY_BE_LABELS,
                          &c->filter, &(sm_error){0}) == SM_ERR_MEMORY)
            return SM_ERR_MEMORY;
    }
    w->rows.count = 0;
    return c->filter ? sm_filter_run(c->filter, events, NULL, events->count, w->options->threads, &w->rows,
                                     sink->error)
                     : SM_OK;
}

static void swap_sums(sm_sink *sink)
{
    sm_sums theirs = sink->profile->parts[SM_PART_SAMPLES];
    sink->profile->parts[SM_PART_SAMPLES] = sink->where->sums;
    sink->where->sums = theirs;
}

sm_status sm_where_drain(sm_sink *sink, uint32_t table)
{
    const sm_where *w = sink->where;
    sm_events *events = &sink->profile->tables.at[table];
    SM_TRY(match_rows(sink, table));
    swap_sums(sink);
    sm_status status = sm_events_add_to_sums(sink->profile, events, w->rows.at, w->rows.count,
                                             w->options->labels, w->options->runs);
    swap_sums(sink);
    SM_TRY(status == SM_ERR_LIMIT ? sm_sink_overflow(sink) : status);
    if (w->options->events == SM_EVENTS_KEEP)
        return sm_events_gather(events, w->rows.at, (uint32_t)w->rows.count);
    events->dropped += w->rows.count;
    events->count = 0;
    return SM_OK;
}

/* Adds the table "sums", which has the profile's metrics as columns unless it is for edge data. */
static sm_status declare_sums(sm_sink *sink, bool with_metrics, uint32_t *table)
{
    SM_TRY(sm_sink_other_table(sink, SM_SLICE("sums"), table));
    uint32_t cell;
    for (sm_metric_id m = {0}; with_metrics && m.row < sink->profile->metrics.count; m.row++)
        SM_TRY(sm_sink_metric_column(sink, *table, m, &cell));
    return SM_OK;
}

static void drop_sums_table(sm_profile *profile)
{
    if (sm_profile_find_table(profile, SM_SLICE("sums")))
        sm_events_fini(&profile->tables.at[--profile->tables.count]);
}

static sm_status tabulate(const sm_profile *profile, sm_events *events, const sm_sums *sums)
{
    uint32_t source = 0, last_run = profile->sources.count > 1 ? profile->sources.at[0].runs : UINT32_MAX;
    for (events->count = 0; events->count < sums->keys.count; events->count++) {
        uint32_t row = events->count;
        sm_sum_key key = sums->keys.at[row];
        while (key.run > last_run)
            last_run += profile->sources.at[++source].runs;
        const int64_t common[SM_EVENT_COMMON] = {SM_NULL, SM_NULL,       SM_NULL,        SM_NULL,
                                                 source,  key.stack.row, key.labels.row, key.run};
        for (uint32_t i = 0; i < events->columns.count; i++)
            SM_TRY(sm_events_set(events, i, row,
                                 i < SM_EVENT_COMMON
                                     ? common[i]
                                     : sm_sums_value(sums, (sm_metric_id){i - SM_EVENT_COMMON}, row)));
    }
    return SM_OK;
}

static sm_status filter_part(sm_sink *sink, uint32_t table, sm_rewrite *rewrite, sm_part part)
{
    const sm_where *w = sink->where;
    SM_TRY(tabulate(sink->profile, &sink->profile->tables.at[table], &rewrite->old[part]));
    SM_TRY(match_rows(sink, table));
    const sm_filter *filter = w->filters.at[table].filter;
    if (part != SM_PART_SAMPLES && rewrite->old[part].keys.count && filter &&
        sm_filter_uses(filter, SM_EVENT_STACK))
        return sm_fail(sink->error, SM_ERR_NOT_FOUND,
                       "%s has a call graph and no stacks, so --where cannot test `stack` or `leaf`; --focus "
                       "estimates them",
                       sink->name);
    for (size_t i = 0; i < w->rows.count; i++)
        SM_TRY(sm_rewrite_carry(rewrite, part, w->rows.at[i], part, rewrite->old[part].keys.at[w->rows.at[i]],
                                SM_CARRY_ALL));
    return SM_OK;
}

/* A call graph's labels are those of a whole run. One that does not match is no run of 0, but no run at all.
 */
static sm_status drop_empty_runs(sm_profile *profile)
{
    uint32_t *number = SM_NEW_ARRAY(uint32_t, profile->run_count + 1);
    if (!number)
        return SM_ERR_MEMORY;
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            number[sums->keys.at[row].run] = 1;
    }
    for (uint32_t run = 1; run <= profile->run_count; run++)
        number[run] += number[run - 1];
    for (uint32_t i = 0, before = 0; i < profile->sources.count; i++) {
        uint32_t last = before + profile->sources.at[i].runs;
        profile->sources.at[i].runs = number[last] - number[before];
        before = last;
    }
    profile->run_count = number[profile->run_count];
    /* This spoils the index of the keys, which sm_profile_collapse() does not use. */
    for (sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            sums->keys.at[row].run = number[sums->keys.at[row].run];
    }
    free(number);
    return SM_OK;
}

static sm_status filter_sums(sm_sink *sink, bool has_runs)
{
    bool has_edges = sm_profile_has_edges(sink->profile);
    uint32_t table;
    sm_status status = declare_sums(sink, !has_edges, &table);
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, sink->profile);
    for (sm_part part = 0; !status && part < SM_PART_COUNT; part++)
        status = filter_part(sink, table, &rewrite, part);
    sm_rewrite_fini(&rewrite);
    drop_sums_table(sink->profile);
    SM_TRY(status);
    if (has_edges && has_runs)
        SM_TRY(drop_empty_runs(sink->profile));
    return sm_profile_collapse(sink->profile, sink->where->options->labels, sink->where->options->runs);
}

static sm_status filter_events(sm_sink *sink)
{
    for (uint32_t table = 0; table < sink->profile->tables.count; table++)
        SM_TRY(sm_where_drain(sink, table));
    swap_sums(sink);
    return SM_OK;
}

sm_status sm_where_finish(sm_sink *sink)
{
    if (!sink->profile->tables.count)
        return filter_sums(sink, true);
    return sink->where->options->where_later ? SM_OK : filter_events(sink);
}

sm_status sm_where_apply(sm_profile *profile, const sm_read_options *options, sm_error *error)
{
    if (!profile->tables.count)
        return SM_OK;
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (!profile->sources.at[i].has_events && profile->sources.at[i].runs)
            return sm_fail(
                error, SM_ERR_NOT_FOUND,
                "%s has no events, so it cannot be filtered together with inputs that get --symbols",
                sm_profile_text(profile, profile->sources.at[i].path).at);
    }
    sm_sink sink = {profile, options, "the input", error, .where = sm_where_new(options)};
    sm_status status = sink.where ? filter_events(&sink) : SM_ERR_MEMORY;
    sm_where_free(sink.where);
    return status;
}

sm_status sm_where_apply_to_sums(sm_profile *profile, const sm_read_options *options, sm_error *error)
{
    sm_sink sink = {profile, options, sm_profile_text(profile, profile->sources.at[0].path).at, error,
                    .where = sm_where_new(options)};
    sm_status status = sink.where ? filter_sums(&sink, false) : SM_ERR_MEMORY;
    sm_where_free(sink.where);
    return status;
}

static sm_status check_table(const sm_profile *profile, const sm_events *table, const char *where,
                             sm_error *error)
{
    sm_filter *filter;
    sm_status status = sm_filter_new(profile, table, sm_slice_of(where), SM_NAMES_MUST_EXIST, &filter, error);
    sm_filter_free(filter);
    return status;
}

sm_status sm_where_check(sm_profile *profile, const sm_events *table, const char *where, sm_error *error)
{
    if (table)
        return check_table(profile, table, where, error);
    sm_status status = SM_ERR_ARGUMENT;
    for (size_t i = profile->tables.count; i-- && status == SM_ERR_ARGUMENT;)
        status = check_table(profile, &profile->tables.at[i], where, error);
    if (profile->tables.count)
        return status;
    uint32_t sums;
    status = declare_sums(&(sm_sink){profile, .name = "the input", .error = error},
                          !sm_profile_has_edges(profile), &sums);
    if (!status)
        status = check_table(profile, &profile->tables.at[sums], where, error);
    drop_sums_table(profile);
    return status;
}
