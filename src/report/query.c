/* What a query works out, and under which key each thing is kept. */
#include "report/query.h"

#include <inttypes.h>

#include "analysis/stacks.h"
#include "filter/where.h"
#include "model/event_sums.h"

/* What an item depends on, beside the profile. The range goes with the metric. */
enum { ON_PROFILE = 0, ON_WHERE = 1, ON_METRIC = 2, ON_RULES = 4 };
enum { ON_SAMPLES = ON_WHERE | ON_METRIC, ON_FRAMES = ON_SAMPLES | ON_RULES };

static void add_frames_to_key(sm_buffer *key, const sm_frame_options *frames)
{
    for (sm_frame_rule rule = 0; rule < SM_FRAME_RULES; rule++) {
        sm_buffer_printf(key, "%zu %d", frames->patterns[rule].count, frames->no_inline);
        for (size_t i = 0; i < frames->ids[rule].count; i++)
            sm_buffer_printf(key, " %" PRId64, frames->ids[rule].at[i]);
        sm_cache_key_add(key, NULL);
        for (size_t i = 0; i < frames->patterns[rule].count; i++)
            sm_cache_key_add(key, frames->patterns[rule].at[i]);
    }
}

/* `variant` tells apart the items of one kind, and the builder gets its address. */
static sm_status get(sm_query *query, const sm_cache_kind *kind, unsigned on, unsigned variant, void *item)
{
    const sm_query_options *options = &query->options;
    sm_buffer key = {0};
    sm_buffer_printf(&key, "%p %u ", (const void *)query->profile, variant);
    if (on & ON_METRIC)
        sm_buffer_printf(&key, "%u %d %" PRId64 " %" PRId64 " ", query->metric.row, options->range.is_set,
                         options->range.from_ns, options->range.to_ns);
    sm_cache_key_add(&key, on & ON_WHERE ? options->where : NULL);
    if (on & ON_RULES)
        add_frames_to_key(&key, &options->frames);
    return sm_cache_get(&query->dataset->cache, &query->user, kind, key, &variant, item);
}

/* Defines the kind of item NAME_kind, of which build_NAME(item, query, variant) makes one. */
#define KIND(name, type, kept, fini)                                                    \
    static sm_status start_##name(void *item, sm_cache_user *user, const void *variant) \
    {                                                                                   \
        return build_##name(item, (sm_query *)user, *(const unsigned *)variant);        \
    }                                                                                   \
    static void end_##name(void *item)                                                  \
    {                                                                                   \
        fini((type *)item);                                                             \
    }                                                                                   \
    static const sm_cache_kind name##_kind = {sizeof(type), kept, start_##name, end_##name}

static sm_status build_filter(sm_frame_filter *filter, sm_query *query, unsigned variant)
{
    (void)variant;
    return sm_frame_filter_init(filter, query->profile, &query->options.frames, &query->user.error);
}
KIND(filter, sm_frame_filter, 8, sm_frame_filter_fini);

/* The dataset as the command would load it for this metric and filter. */
typedef struct reloaded {
    sm_dataset dataset;
    sm_buffer metric, where;
} reloaded;

static sm_status build_reloaded(reloaded *r, sm_query *query, unsigned with_where)
{
    sm_load_options options = query->dataset->options;
    if (query->options.metric) {
        sm_buffer_text(&r->metric, query->options.metric);
        options.metric = sm_buffer_string(&r->metric);
    }
    options.any_metric = false;
    options.read.progress = NULL;
    if (with_where) {
        SM_TRY(sm_filter_check_syntax(sm_slice_of(query->options.where), &query->user.error));
        if (options.read.where)
            sm_buffer_printf(&r->where, "(%s) && (%s)", options.read.where, query->options.where);
        else
            sm_buffer_text(&r->where, query->options.where);
        options.read.where = sm_buffer_string(&r->where);
    }
    SM_TRY(r->metric.status ? r->metric.status : r->where.status);
    return sm_dataset_load(&r->dataset, &options, &query->user.error);
}

static void reloaded_fini(reloaded *r)
{
    sm_dataset_fini(&r->dataset);
    sm_buffer_fini(&r->metric);
    sm_buffer_fini(&r->where);
}
KIND(reloaded, reloaded, 3, reloaded_fini);

/* A filter applies to each input's own samples. Their sums tell as much only of stacks and labels, and only
 * if no run would have to be dropped. */
static bool can_filter_sums(const sm_query *query)
{
    const sm_dataset *dataset = query->dataset;
    return !dataset->options.mean && !dataset->options.is_diff &&
           sm_where_suits_sums(dataset->sums, &dataset->sums_table, query->options.where);
}

/* Takes the cheapest profile that gives the true answer: the sums, the events, or the inputs read again. */
static sm_status choose_profile(sm_query *query)
{
    sm_dataset *dataset = query->dataset;
    sm_query_options *options = &query->options;
    sm_events_state state = dataset->state;
    query->metric = dataset->metric;
    if (options->metric)
        SM_TRY(sm_metric_choose(query->profile, options->metric, &query->metric, &query->user.error));
    bool needs_samples = options->where && !can_filter_sums(query);
    bool has_events = state == SM_EVENTS_READY || state == SM_EVENTS_LOADING;
    if (options->needs_events || options->range.is_set || (needs_samples && has_events)) {
        query->must_wait = state == SM_EVENTS_LOADING;
        if (state != SM_EVENTS_READY)
            return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "%s",
                           query->must_wait            ? "the events are still loading"
                           : state == SM_EVENTS_FAILED ? dataset->events_error.message
                                                       : "the input has only sums, and no events");
        query->profile = dataset->events;
        return sm_metric_choose(query->profile, options->metric ? options->metric : dataset->options.metric,
                                &query->metric, &query->user.error);
    }
    if (needs_samples && !dataset->can_reload)
        return sm_fail(
            &query->user.error, SM_ERR_NOT_FOUND,
            "this filter needs the input read again, which a pipe cannot be; give it with --where");
    if (!needs_samples && !(dataset->options.is_for_viewer && dataset->can_reload &&
                            sm_dataset_must_leave_out(dataset, query->metric)))
        return SM_OK;
    const reloaded *again;
    SM_TRY(get(query, &reloaded_kind, ON_SAMPLES, needs_samples, (void *)&again));
    query->dataset = (sm_dataset *)&again->dataset;
    query->profile = again->dataset.sums;
    query->metric = again->dataset.metric;
    options->where = needs_samples ? NULL : options->where;
    return SM_OK;
}

sm_status sm_query_begin(sm_query *query, sm_dataset *dataset, const sm_query_options *options)
{
    query->dataset = dataset;
    query->options = options ? *options : (sm_query_options){.frames = dataset->pending};
    query->profile = dataset->sums;
    query->threads = dataset->options.read.threads;
    SM_TRY(choose_profile(query));
    sm_warnings_add(&query->warnings, &query->dataset->warnings);
    if (query->dataset == dataset && dataset->options.is_for_viewer && query->profile == dataset->sums)
        sm_dataset_warn_of_lacking(dataset, query->metric, &query->warnings);
    SM_TRY(get(query, &filter_kind, ON_RULES, 0, (void *)&query->filter));
    sm_warnings_add(&query->warnings, &query->filter->warnings);
    return SM_OK;
}

void sm_query_fini(sm_query *query)
{
    sm_cache_release(&query->user.holds);
    sm_pool_fini(&query->warnings);
}

sm_status sm_whole_query_begin(sm_whole_query *whole, const sm_profile *profile, sm_metric_id metric)
{
    whole->dataset = (sm_dataset){.sums = profile, .metric = metric};
    sm_cache_init(&whole->dataset.cache);
    return sm_query_begin(&whole->query, &whole->dataset, NULL);
}

void sm_whole_query_fini(sm_whole_query *whole)
{
    sm_query_fini(&whole->query);
    sm_dataset_fini(&whole->dataset);
}

/* Only the metric's own table must know every name; to the others an unknown one is a label. */
static sm_status build_matching(sm_rowset *rows, sm_query *query, unsigned position)
{
    const sm_events *table = &query->profile->tables.at[position / 2];
    sm_filter *filter;
    *rows = sm_rowset_of(query->profile, table, query->threads);
    sm_status status = sm_filter_new(query->profile, table, sm_slice_of(query->options.where),
                                     position % 2 ? SM_NAMES_MAY_BE_LABELS : SM_NAMES_MUST_EXIST, &filter,
                                     &query->user.error);
    if (status == SM_ERR_ARGUMENT && position % 2) {
        rows->count = 0;
        return SM_OK;
    }
    status = status ? status : sm_rowset_filter(rows, filter, &query->user.error);
    sm_filter_free(filter);
    return status;
}
KIND(matching, sm_rowset, 8, sm_rowset_fini);

static sm_status find_events(sm_query *query, const sm_events *table, bool is_lenient, sm_time_range range,
                             sm_stretches *found)
{
    *found = (sm_stretches){.rows = sm_rowset_of(query->profile, table, query->threads)};
    if (query->options.where) {
        const sm_rowset *rows;
        unsigned position = (unsigned)(table - query->profile->tables.at) * 2 + is_lenient;
        SM_TRY(get(query, &matching_kind, ON_WHERE, position, (void *)&rows));
        found->rows = *rows;
    }
    return sm_stretches_find(found, range);
}

static bool is_secondary(const sm_query *query, const sm_events *table)
{
    return sm_events_adds_to(table, query->metric) &&
           table != sm_where_find_table(query->profile, query->metric, query->options.where);
}

sm_status sm_query_events(sm_query *query, const sm_events *table, bool obeys_range, sm_rowset *rows)
{
    *rows = sm_rowset_of(query->profile, table, query->threads);
    bool *stacks = NULL;
    if (sm_frame_filter_drops(query->filter) &&
        !(stacks = sm_frame_filter_stacks(query->filter, query->profile)))
        return SM_ERR_MEMORY;
    sm_stretches found;
    sm_status status = find_events(query, table, is_secondary(query, table),
                                   obeys_range ? query->options.range : (sm_time_range){0}, &found);
    status = status ? status : sm_stretches_gather(&found, stacks, rows);
    SM_VEC_FINI(&found.positions);
    free(stacks);
    return status;
}

static sm_status sum_tables(sm_selection *selection, sm_query *query, unsigned needs, sm_stretches *found,
                            sm_u32_vec *metrics)
{
    const sm_profile *profile = query->profile;
    const sm_events *own = sm_where_find_table(profile, query->metric, query->options.where);
    if (!own)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND,
                       "no events add to '%s', so it cannot be filtered",
                       sm_metric_measure(profile, query->metric).name.at);
    for (sm_metric_id m = {0}, calls = sm_metric_calls_for(profile, query->metric);
         m.row < profile->metrics.count; m.row++) {
        if (needs & SM_NEED_ALL_METRICS || m.row == query->metric.row || m.row == calls.row)
            SM_TRY(SM_VEC_PUSH(metrics, m.row));
    }
    for (size_t i = 0; i < profile->tables.count; i++) {
        const sm_events *table = &profile->tables.at[i];
        if (needs & SM_NEED_ALL_METRICS || sm_events_adds_to(table, query->metric))
            SM_TRY(find_events(query, table, table != own, query->options.range, &found[i]));
    }
    return sm_selection_sum_events(selection, found, profile->tables.count, metrics, query->threads);
}

static sm_status sum_events(sm_selection *selection, sm_query *query, unsigned needs)
{
    sm_stretches *found = SM_NEW_ARRAY(sm_stretches, query->profile->tables.count);
    sm_u32_vec metrics = {0};
    sm_status status = found ? sum_tables(selection, query, needs, found, &metrics) : SM_ERR_MEMORY;
    for (size_t i = 0; found && i < query->profile->tables.count; i++)
        SM_VEC_FINI(&found[i].positions);
    free(found);
    SM_VEC_FINI(&metrics);
    return status;
}

static sm_status filter_sums(sm_selection *selection, sm_query *query)
{
    const sm_events *table = &query->dataset->sums_table;
    sm_filter *filter;
    sm_u32_vec kept = {0};
    sm_status status = sm_filter_new(query->profile, table, sm_slice_of(query->options.where),
                                     SM_NAMES_MUST_EXIST, &filter, &query->user.error);
    for (sm_part part = 0; !status && part < SM_PART_COUNT; part++) {
        status =
            sm_filter_sums(filter, table, query->profile, part, query->threads, &kept, &query->user.error);
        status = status ? status : sm_selection_keep_rows(selection, part, kept.at, (uint32_t)kept.count);
    }
    sm_filter_free(filter);
    SM_VEC_FINI(&kept);
    return status;
}

/* The first half of a selection: the filter, the range, and estimated stacks. */
static sm_status build_samples(sm_selection *selection, sm_query *query, unsigned needs)
{
    const sm_query_options *options = &query->options;
    sm_selection_init(selection, query->profile);
    if (options->range.is_set ||
        (options->where && (query->profile != query->dataset->sums || !can_filter_sums(query))))
        SM_TRY(sum_events(selection, query, needs));
    else if (options->where)
        SM_TRY(filter_sums(selection, query));
    return needs & SM_NEED_STACKS
               ? sm_selection_estimate_stacks(selection, sm_dataset_estimating(query->dataset, query->metric))
               : SM_OK;
}
KIND(samples, sm_selection, 4, sm_selection_fini);

/* The needs as they bear on this query, so that equal selections have one key. */
static unsigned settle(const sm_query *query, unsigned needs)
{
    if (!sm_profile_has_edges(query->profile))
        return needs & ~(unsigned)SM_NEED_STACKS;
    return needs | (sm_selection_needs_stacks(query->filter) ? SM_NEED_STACKS : 0);
}

static sm_status build_selection(sm_selection *selection, sm_query *query, unsigned needs)
{
    const sm_selection *samples;
    SM_TRY(get(query, &samples_kind, ON_SAMPLES, needs, (void *)&samples));
    sm_selection_init(selection, &samples->profile);
    return sm_selection_filter_frames(selection, query->filter,
                                      sm_dataset_estimating(query->dataset, query->metric));
}
KIND(selection, sm_selection, 4, sm_selection_fini);

static bool has_values(const sm_profile *profile, sm_metric_id metric)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        if (sm_sums_value(samples, metric, row))
            return true;
    }
    return sm_profile_has_edges(profile);
}

sm_status sm_query_sums(sm_query *query, unsigned needs, const sm_profile **sums)
{
    const sm_selection *selection;
    SM_TRY(get(query, &selection_kind, ON_FRAMES, settle(query, needs), (void *)&selection));
    *sums = &selection->profile;
    if (query->options.where && !has_values(selection->whole, query->metric))
        sm_warn(&query->warnings, "--where matches nothing");
    sm_selection_warn(selection->whole, *sums, query->filter, &query->warnings);
    return SM_OK;
}

/* A variant for what has both needs and a kind of its own. */
enum { NEED_BITS = 2, NEEDS = (1 << NEED_BITS) - 1 };

/* Estimating adds frames and stacks; nothing else that a query does changes the dictionaries for good. */
static sm_status find_dictionaries(sm_query *query, unsigned needs, const sm_profile **profile)
{
    const sm_selection *samples = NULL;
    if (needs & SM_NEED_STACKS)
        SM_TRY(get(query, &samples_kind, ON_SAMPLES, needs, (void *)&samples));
    *profile = samples ? &samples->profile : query->profile;
    return SM_OK;
}

static sm_status get_by_dictionaries(sm_query *query, const sm_cache_kind *kind, unsigned own, unsigned needs,
                                     void *item)
{
    needs = settle(query, needs) & SM_NEED_STACKS;
    return get(query, kind, needs ? ON_SAMPLES : ON_PROFILE, own << NEED_BITS | needs, item);
}

static sm_status build_groups(sm_groups *groups, sm_query *query, unsigned variant)
{
    const sm_profile *profile;
    SM_TRY(find_dictionaries(query, variant & NEEDS, &profile));
    return sm_groups_build(groups, profile, (sm_group_by)(variant >> NEED_BITS),
                           query->dataset->options.label);
}
KIND(groups, sm_groups, 8, sm_groups_fini);

sm_status sm_query_groups(sm_query *query, sm_group_by by, unsigned needs, const sm_groups **groups)
{
    return get_by_dictionaries(query, &groups_kind, by, needs, (void *)groups);
}

/* Hiding a function leaves each other one where it was on its stacks, but not each file or line. */
static bool moves_groups(const sm_query *query, sm_group_by by)
{
    return query->filter->no_inline || (query->filter->hides && by != SM_BY_FUNCTION);
}

static sm_status build_placed(sm_stack_groups *placed, sm_query *query, unsigned variant)
{
    unsigned own = variant >> NEED_BITS;
    sm_group_by by = (sm_group_by)(own / 2);
    const sm_profile *profile;
    const sm_groups *groups;
    SM_TRY(moves_groups(query, by) ? sm_query_sums(query, 0, &profile)
                                   : find_dictionaries(query, variant & NEEDS, &profile));
    SM_TRY(sm_query_groups(query, by, 0, &groups));
    return sm_stack_groups_build(placed, profile, groups, own % 2);
}
KIND(placed, sm_stack_groups, 4, sm_stack_groups_fini);

static sm_status get_placed(sm_query *query, sm_group_by by, bool for_all_edges,
                            const sm_stack_groups **placed)
{
    unsigned own = by * 2 + (for_all_edges && !query->filter->hides && !query->filter->no_inline);
    return moves_groups(query, by) ? get(query, &placed_kind, ON_FRAMES, own << NEED_BITS, (void *)placed)
                                   : get_by_dictionaries(query, &placed_kind, own, 0, (void *)placed);
}

static sm_run_range runs_of(const sm_query *query)
{
    return query->dataset->options.is_diff ? query->dataset->diff.sides[SM_AFTER] : (sm_run_range){0};
}

static sm_status build_totals(int64_t **totals, sm_query *query, unsigned needs)
{
    const sm_profile *sums;
    SM_TRY(sm_query_sums(query, needs, &sums));
    return (*totals = sm_stacks_sum(sums, query->metric, runs_of(query), true)) ? SM_OK : SM_ERR_MEMORY;
}

static void totals_fini(int64_t **totals)
{
    free(*totals);
}
KIND(totals, int64_t *, 4, totals_fini);

static sm_status make_graph(sm_graph *graph, sm_query *query, sm_group_by by, bool edges, const bool *around)
{
    sm_graph_options options = {NULL, query->metric, runs_of(query), edges, .around = around};
    const sm_profile *sums;
    const int64_t *const *totals = NULL;
    SM_TRY(sm_query_sums(query, 0, &sums));
    SM_TRY(get_placed(query, by, edges && !around, &options.placed));
    if (by != SM_BY_LABEL && sums->parts[SM_PART_SAMPLES].keys.count)
        SM_TRY(get(query, &totals_kind, ON_FRAMES, settle(query, 0), (void *)&totals));
    options.totals = totals ? *totals : NULL;
    return sm_graph_build(graph, sums, &options);
}

static sm_status build_graph(sm_graph *graph, sm_query *query, unsigned variant)
{
    return make_graph(graph, query, (sm_group_by)(variant / 2), variant % 2, NULL);
}
KIND(graph, sm_graph, 6, sm_graph_fini);

sm_status sm_query_graph(sm_query *query, sm_group_by by, bool edges, const sm_graph **graph)
{
    const sm_profile *sums;
    SM_TRY(sm_query_sums(query, 0, &sums));
    return get(query, &graph_kind, ON_FRAMES, by * 2 + (edges || !sums->parts[SM_PART_SAMPLES].keys.count),
               (void *)graph);
}

sm_status sm_query_edges_around(sm_query *query, const bool *functions, sm_graph *scratch,
                                const sm_graph **graph)
{
    if (sm_profile_has_edges(query->profile))
        return sm_query_graph(query, SM_BY_FUNCTION, true, graph);
    *graph = scratch;
    return make_graph(scratch, query, SM_BY_FUNCTION, true, functions);
}

static sm_status build_diff(sm_diff *diff, sm_query *query, unsigned variant)
{
    (void)variant;
    const sm_profile *sums;
    const sm_stack_groups *placed;
    SM_TRY(sm_query_sums(query, 0, &sums));
    SM_TRY(get_placed(query, SM_BY_FUNCTION, false, &placed));
    const sm_dataset *dataset = query->dataset;
    SM_TRY(
        sm_diff_build(diff, sums, placed, query->metric, &dataset->diff, query->threads, &query->user.error));
    diff->slow_labels = dataset->diff.is_of_slowest ? &dataset->slow_labels : NULL;
    return SM_OK;
}
KIND(diff, sm_diff, 4, sm_diff_fini);

sm_status sm_query_diff(sm_query *query, const sm_diff **diff)
{
    return get(query, &diff_kind, ON_FRAMES, 0, (void *)diff);
}

static sm_status build_keys(sm_tree_keys *keys, sm_query *query, unsigned variant)
{
    const sm_groups *functions;
    SM_TRY(sm_query_groups(query, SM_BY_FUNCTION, variant & NEEDS, &functions));
    return sm_tree_keys_build(keys, functions, variant >> NEED_BITS);
}
KIND(keys, sm_tree_keys, 4, sm_tree_keys_fini);

static sm_status build_costs(sm_stack_costs *costs, sm_query *query, unsigned folded)
{
    const sm_dataset *dataset = query->dataset;
    const sm_profile *sums;
    const sm_tree_keys *keys;
    const int64_t *const *totals;
    SM_TRY(sm_query_sums(query, SM_NEED_STACKS, &sums));
    SM_TRY(get_by_dictionaries(query, &keys_kind, folded, SM_NEED_STACKS, (void *)&keys));
    SM_TRY(get(query, &totals_kind, ON_FRAMES, settle(query, SM_NEED_STACKS), (void *)&totals));
    return sm_stack_costs_build(costs, sums, keys, query->metric, *totals,
                                dataset->options.is_diff ? dataset->diff.sides : NULL,
                                dataset->diff.normalize);
}
KIND(costs, sm_stack_costs, 4, sm_stack_costs_fini);

sm_status sm_query_tree(sm_query *query, bool invert, bool folded, sm_tree *tree)
{
    const sm_profile *sums;
    const sm_stack_costs *costs;
    *tree = (sm_tree){0};
    SM_TRY(sm_query_sums(query, SM_NEED_STACKS, &sums));
    SM_TRY(get(query, &costs_kind, ON_FRAMES, folded, (void *)&costs));
    return sm_tree_init(tree, costs, invert);
}
