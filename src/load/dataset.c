/* From options to a dataset: read, filter, choose the metric and the runs, and transform. */
#include "load/dataset.h"

#include <sys/resource.h>

#include "analysis/heap/columns.h"
#include "filter/where.h"
#include "load/detail.h"
#include "load/fair_runs.h"
#include "load/file_choice.h"
#include "load/inputs.h"
#include "load/sides.h"
#include "load/slowest.h"
#include "load/stored.h"
#include "load/transforms.h"
#include "model/copy.h"
#include "model/event_sums.h"
#include "model/labels.h"
#include "model/rewrite.h"
#include "model/runs.h"
#include "model/secrets.h"
#include "model/snapshots.h"
#include "read/detect.h"
#include "read/part_list.h"

typedef struct loading {
    sm_dataset *dataset;
    const sm_load_options *options;
    sm_load_detail detail;
    sm_paths paths;
    bool *skips;          /* by path */
    uint32_t later_input; /* the first of a comparison's later side */
    bool is_adopted;
    sm_error *error;
    uint64_t dropped_as_unfair;
    sm_stored_input stored;
    sm_catalog symbols;
} loading;

static sm_status find_table(const sm_profile *profile, const char *name, const sm_events **table,
                            sm_error *error)
{
    *table = sm_profile_find_table(profile, sm_slice_of(name));
    if (*table)
        return SM_OK;
    sm_error_set(error, "there is no event table '%s'; the input has", name);
    for (size_t i = 0; i < profile->tables.count; i++)
        sm_error_append(error, "%s %s", i ? "," : "",
                        sm_profile_text(profile, profile->tables.at[i].name).at);
    return SM_ERR_NOT_FOUND;
}

sm_status sm_dataset_table(const sm_dataset *dataset, const sm_events **table, sm_error *error)
{
    const sm_load_options *options = &dataset->options;
    const sm_profile *profile = dataset->sums;
    const sm_source *lacking =
        profile->tables.count ? sm_profile_find_eventless(profile) : profile->sources.at;
    if (lacking)
        return sm_fail(error, SM_ERR_NOT_FOUND, "%s has only sums, and no events",
                       sm_profile_text(profile, lacking->path).at);
    if (options->table)
        return find_table(profile, options->table, table, error);
    *table = sm_where_find_table(profile, dataset->metric, options->read.where);
    *table = *table ? *table : profile->tables.at;
    bool is_free = options->read.where && options->any_metric && !options->metric;
    for (size_t i = 0; is_free && i < profile->tables.count &&
                       sm_where_check(dataset->owned, *table, options->read.where, &(sm_error){0});
         i++)
        *table = &profile->tables.at[i];
    return SM_OK;
}

sm_estimating sm_dataset_estimating(const sm_dataset *dataset, sm_metric_id metric)
{
    const sm_load_options *options = &dataset->options;
    return (sm_estimating){metric, options->root_label || options->label.size || options->is_for_export,
                           options->is_diff || options->read.runs || options->root_label ||
                               (options->mean && options->label.size)};
}

bool sm_dataset_must_leave_out(const sm_dataset *dataset, sm_metric_id metric)
{
    const sm_profile *profile = dataset->sums;
    if (!sm_metric_find_lacking(profile, metric))
        return false;
    bool has_calls = false;
    for (size_t i = 0; i < profile->metrics.count; i++)
        has_calls |= (profile->metrics.at[i].roles & SM_ROLE_CALLS) != 0;
    return has_calls || sm_profile_keeps_runs(profile) || sm_profile_has_edges(profile) ||
           profile->tables.count || sm_profile_is_damaged(profile);
}

void sm_dataset_warn_of_lacking(const sm_dataset *dataset, sm_metric_id metric, sm_warnings *warnings)
{
    const sm_profile *profile = dataset->sums;
    const sm_source *first = sm_metric_find_lacking(profile, metric);
    if (!first || dataset->options.store.location)
        return;
    size_t count = 0;
    for (uint32_t i = 0; i < profile->sources.count; i++)
        count += sm_metric_is_lacking(profile, metric, i);
    sm_warn(warnings, "%zu of %zu inputs left out, as metric %s is missing from %s%s", count,
            profile->sources.count, sm_metric_describe(profile, metric).message,
            sm_profile_text(profile, first->path).at, count > 1 ? " and others" : "");
}

static sm_status list_inputs(loading *l)
{
    const sm_load_options *options = l->options;
    bool is_store = options->store.location != NULL,
         chooses_sides = !is_store && options->store.sides[SM_BEFORE];
    if (options->in_memory)
        SM_TRY(SM_VEC_PUSH(&l->paths.list, *options->in_memory));
    else if (!is_store)
        SM_TRY(sm_inputs_list(&options->inputs, &l->paths, l->error));
    SM_TRY(sm_paths_group_parts(&l->paths, chooses_sides ? 0 : options->earlier_inputs, l->error));
    l->dataset->can_reload = is_store || !sm_inputs_have_pipe(&l->paths);
    if (chooses_sides)
        SM_TRY(sm_inputs_list_twice(&l->paths, l->error));
    l->later_input = is_store;
    for (size_t i = 0; i < l->paths.list.count; i++)
        l->later_input += l->paths.list.at[i].operand < (chooses_sides ? SM_AFTER : options->earlier_inputs);
    return sm_load_detail_choose(&l->detail, options, l->paths.list.count, l->dataset->can_reload, l->error);
}

static sm_status read_files(loading *l, sm_read_options read)
{
    sm_file_choice choice;
    sm_status status = sm_file_choice_init(&choice, l->options, l->detail.unfair, &read.of_runs, l->error);
    status =
        status ? status : sm_inputs_read_files(l->options, &l->paths, read, &l->dataset->owned, l->error);
    status = status ? status : sm_file_choice_check(&choice, l->error);
    l->dropped_as_unfair = choice.dropped_as_unfair;
    sm_file_choice_fini(&choice);
    return status;
}

static bool is_named_by_its_reader(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        const sm_format *format = sm_format_named(sm_profile_text(profile, source->format));
        if (source->is_stored || !format || !format->names_addresses)
            return false;
    }
    return profile->sources.count;
}

static sm_status read_and_filter(loading *l)
{
    sm_dataset *d = l->dataset;
    sm_read_options read = l->detail.read;
    read.skips = l->skips;
    read.symbols = &l->symbols;
    if (l->detail.filters_later) {
        SM_TRY(sm_filter_check_syntax(sm_slice_of(read.where), l->error));
        read.where = NULL;
        read.labels = read.runs = true;
        read.events = SM_EVENTS_KEEP;
    }
    sm_status status = SM_OK;
    if (l->options->store.location)
        status = sm_stored_input_read(&l->stored, read, &d->owned, l->error);
    else if (!l->is_adopted)
        status = read_files(l, read);
    else if (sm_profile_keeps_runs(d->owned))
        status = sm_profile_find_run_labels(d->owned);
    d->sums = d->owned;
    d->is_summed_by_store = l->options->store.location && !l->stored.has_events;
    SM_TRY(status);
    if (l->options->symbols.count && !l->stored.is_catalogue &&
        (l->is_adopted || !is_named_by_its_reader(d->owned)))
        SM_TRY(sm_load_symbols(l->options, &l->symbols, d->owned, &d->warnings));
    if (!l->detail.filters_later)
        return SM_OK;
    sm_where where = {l->detail.read.where, l->detail.read.labels, l->detail.read.runs,
                      l->detail.read.events == SM_EVENTS_KEEP, .threads = read.threads};
    status = sm_where_apply(&where, d->owned, l->error);
    sm_where_fini(&where);
    return status == SM_ERR_LIMIT ? sm_fail(l->error, status, "the values that match do not fit in 64 bits")
                                  : status;
}

/* The peak depends on which rows are kept, so its metric is added last. Until then another stands in. */
static sm_status choose_metric(loading *l, bool *adds_peak)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    d->metric = d->sums->default_metric;
    if (options->any_metric && !options->metric && !options->is_for_viewer)
        return SM_OK;
    /* An input can have it as a metric of its own, which stands unless there are rows to replay. */
    *adds_peak = sm_load_wants_peak(options) &&
                 ((sm_heap_table(d->sums) && sm_heap_known(d->sums).peak) ||
                  sm_metric_choose(d->sums, options->metric, &(sm_metric_id){0}, &(sm_error){0}));
    return *adds_peak ? sm_load_check_events_fit(options, l->error)
                      : sm_metric_choose(d->sums, options->metric, &d->metric, l->error);
}

static sm_status check_where(loading *l, bool adds_peak)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    const sm_events *table = adds_peak ? sm_heap_table(d->sums) : NULL;
    if (options->table)
        SM_TRY(sm_dataset_table(d, &table, l->error));
    else if (!adds_peak && (!options->any_metric || options->metric || options->is_for_viewer))
        table = sm_where_find_table(d->sums, d->metric, options->read.where);
    return sm_where_check(d->owned, table, options->read.where, l->error);
}

static void warn_if_empty(sm_dataset *d)
{
    bool is_empty = !d->sums->parts[SM_PART_SAMPLES].keys.count && !sm_profile_has_edges(d->sums);
    for (size_t i = 0; i < d->sums->tables.count; i++)
        is_empty &= !d->sums->tables.at[i].count && !d->sums->tables.at[i].dropped;
    if (is_empty)
        sm_warn(&d->warnings, "--where matches nothing");
}

static sm_status drop_lacking_runs(sm_dataset *d)
{
    const sm_profile *profile = d->sums;
    bool *is_dropped = SM_NEW_ARRAY(bool, profile->run_count);
    if (!is_dropped)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0, run = 1; i < profile->sources.count; run += profile->sources.at[i++].runs)
        memset(is_dropped + run, sm_metric_is_lacking(profile, d->metric, i), profile->sources.at[i].runs);
    sm_status status = sm_profile_drop_runs(d->owned, is_dropped);
    free(is_dropped);
    return status;
}

static sm_status reread_without_lacking(loading *l)
{
    sm_dataset *d = l->dataset;
    const sm_profile *profile = d->sums;
    if (!(l->skips = SM_NEW_ARRAY(bool, l->paths.list.count)))
        return SM_ERR_MEMORY;
    memset(l->skips, true, l->paths.list.count);
    for (uint32_t i = 0; i < profile->sources.count; i++)
        l->skips[profile->sources.at[i].input] &= sm_metric_is_lacking(profile, d->metric, i);
    if (!memchr(l->skips, true, l->paths.list.count))
        return SM_OK;
    sm_buffer quantity = {0};
    sm_buffer_add(&quantity, sm_profile_text(profile, profile->metrics.at[d->metric.row].quantity));
    sm_profile_free(d->owned);
    sm_status status = read_and_filter(l);
    if (!status && sm_metric_choose(d->sums, l->options->metric, &d->metric, &(sm_error){0}))
        status = sm_metric_choose(d->sums, sm_buffer_string(&quantity), &d->metric, l->error);
    sm_buffer_fini(&quantity);
    return status;
}

static bool has_run_with(const sm_profile *profile, sm_metric_id metric)
{
    for (uint32_t i = 0; i < profile->sources.count; i++) {
        if (profile->sources.at[i].runs && !sm_metric_is_lacking(profile, metric, i))
            return true;
    }
    return false;
}

/* Runs that are kept apart can just be dropped. Otherwise the rest is read again, which is rare. If it cannot
 * be, the metric's own sums are right anyway, and the calls are unknown. */
static sm_status leave_out(loading *l)
{
    sm_dataset *d = l->dataset;
    if (!has_run_with(d->sums, d->metric))
        return SM_OK;
    if (sm_profile_keeps_runs(d->sums))
        return drop_lacking_runs(d);
    return d->can_reload && l->paths.list.count ? reread_without_lacking(l) : SM_OK;
}

static void check_perf_options(const loading *l)
{
    const sm_profile *profile = l->dataset->sums;
    const sm_perf_naming *perf = &l->detail.read.perf;
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (!profile->sources.at[i].is_stored &&
            sm_slice_starts(sm_profile_text(profile, profile->sources.at[i].format), "perf-"))
            return;
    }
    const struct {
        bool is_given;
        const char *name;
    } options[] = {{perf->pid, "pid"},
                   {perf->tid, "tid"},
                   {perf->kernel && perf->jit, "all"},
                   {perf->kernel && !perf->jit, "kernel"},
                   {perf->jit && !perf->kernel, "jit"},
                   {perf->addresses, "addrs"},
                   {perf->event != NULL, "event-filter"}};
    for (size_t i = 0; i < SM_COUNT(options); i++) {
        if (options[i].is_given)
            sm_warn(&l->dataset->warnings, "--%s changes nothing: it is for perf.data and `perf script` text",
                    options[i].name);
    }
}

static void publish_events(sm_dataset *d, const sm_profile *profile)
{
    d->events = profile;
    d->events_end_ns = sm_events_end_ns(profile);
    d->state =
        profile->tables.count && !sm_profile_find_eventless(profile) ? SM_EVENTS_READY : SM_EVENTS_ABSENT;
}

/* `info` and SQL show the dictionaries, which still hold what only the runs that were not chosen had. */
static sm_status forget_unchosen(sm_dataset *d)
{
    const sm_load_options *options = &d->options;
    const sm_store_choice *words = &options->store;
    if (!(options->run_ids.count || words->labels.count || words->since || words->until) || words->location ||
        !(options->is_for_sql || options->read.events == SM_EVENTS_COUNT))
        return SM_OK;
    sm_profile *copy;
    SM_TRY(sm_profile_copy(d->owned, true, &copy));
    sm_profile_free(d->owned);
    d->sums = d->owned = copy;
    return SM_OK;
}

static sm_status transform(loading *l)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    bool filters_frames = l->detail.read.events != SM_EVENTS_NONE || options->is_diff || options->prunes ||
                          options->keeps.count || options->is_for_export || options->is_for_viewer ||
                          options->is_for_sql || l->is_adopted;
    if (!filters_frames)
        d->pending = options->frames;
    if (options->mean)
        SM_TRY(sm_profile_take_mean(d->owned, l->error));
    if (l->detail.read.labels && !options->is_for_export && !l->is_adopted)
        SM_TRY(sm_labels_unify_units(d->owned));
    if (options->label.size)
        SM_TRY(sm_labels_require(d->sums, options->label, l->error));
    sm_status status = sm_load_transforms(options, sm_dataset_estimating(d, d->metric), filters_frames,
                                          &d->owned, &d->warnings, l->error);
    d->sums = d->owned;
    SM_TRY(status);
    for (size_t i = 0; options->is_for_export && sm_load_changes_runs(options) && i < d->sums->runs.count;
         i++)
        d->owned->runs.at[i].id = (sm_run_id){0};
    if (options->drops_secrets)
        SM_TRY(sm_profile_drop_secrets(d->owned));
    return options->mean && options->is_for_export ? sm_profile_join_runs(d->owned) : SM_OK;
}

/* Runs that were not drawn at random are better than none. */
static sm_status read_with_metric(loading *l, bool *adds_peak)
{
    sm_dataset *d = l->dataset;
    SM_TRY(read_and_filter(l));
    sm_status status = choose_metric(l, adds_peak);
    if (l->detail.unfair != SM_DROP_UNFAIR || !l->dropped_as_unfair ||
        (!status && has_run_with(d->sums, d->metric)))
        return status;
    l->detail.unfair = SM_KEEP_UNFAIR;
    sm_profile_free(d->owned);
    SM_TRY(read_and_filter(l));
    return choose_metric(l, adds_peak);
}

/* The sums may have fewer metrics than their catalogue, and another default. */
static sm_status sum_catalogue(loading *l, bool each_run, bool *adds_peak)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    if (options->mean && options->label.size) {
        SM_TRY(sm_labels_unify_units(d->owned));
        SM_TRY(sm_catalogue_count_values(d->sums, d->metric, options->label, &d->label_counts));
    }
    sm_error ranked_by = {""};
    if (options->slowest_percent.digits && sm_metric_unique_name(d->sums, d->metric))
        sm_error_set(&ranked_by, "%s", sm_metric_unique_name(d->sums, d->metric));
    sm_status status = sm_stored_input_sum(&l->stored, each_run, &d->owned, l->error);
    d->sums = d->owned;
    SM_TRY(status);
    if (options->symbols.count)
        SM_TRY(sm_load_symbols(options, &l->symbols, d->owned, &d->warnings));
    return ranked_by.message[0] && !sm_metric_choose(d->sums, ranked_by.message, &d->metric, &(sm_error){0})
               ? SM_OK
               : choose_metric(l, adds_peak);
}

static sm_status choose_runs(loading *l)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    bool is_ranked = d->diff.is_of_slowest = options->slowest_percent.digits;
    if (options->is_diff && !is_ranked)
        SM_TRY(sm_sides_by_input(d->owned, l->later_input));
    if (options->run_ids.count)
        SM_TRY(sm_profile_drop_repeated_runs(d->owned));
    if (sm_load_wants_fair_runs(options))
        SM_TRY(sm_fair_runs_keep(d->owned, d->metric, l->dropped_as_unfair, &d->diff.judges_nothing,
                                 &d->warnings));
    if (!is_ranked)
        return SM_OK;
    sm_dataset_warn_of_lacking(d, d->metric, &d->warnings);
    SM_TRY(drop_lacking_runs(d));
    SM_TRY(sm_slowest_choose(d->owned, d->metric, options->slowest_percent, &d->slow_labels, &d->warnings,
                             l->error));
    d->slow_labels.count *= !d->diff.judges_nothing;
    return SM_OK;
}

/* A catalogue's totals are those of the whole runs. A question that needs what is left of each must get them
 * all. */
static sm_status read_chosen_runs(loading *l, bool *adds_peak)
{
    const sm_load_options *options = l->options;
    SM_TRY(read_with_metric(l, adds_peak));
    if (options->read.where)
        SM_TRY(check_where(l, *adds_peak));
    bool is_filtered = l->stored.read.where != NULL;
    bool needs_each = options->is_of_runs ? is_filtered || sm_load_looks_at_frames(options)
                                          : options->slowest_percent.digits && is_filtered;
    if (l->stored.is_catalogue && needs_each)
        SM_TRY(sum_catalogue(l, true, adds_peak));
    SM_TRY(choose_runs(l));
    if (l->stored.is_catalogue && !options->is_of_runs)
        SM_TRY(sum_catalogue(l, options->run_ids.count || options->is_for_heap, adds_peak));
    if (options->read.where)
        warn_if_empty(l->dataset);
    return SM_OK;
}

/* Each job of a PHP worker tells all that the worker holds, so a sum over them takes only the last. */
static sm_status drop_outdated_snapshots(loading *l, bool *adds_peak)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    bool is_of_each_run = options->mean || options->weights || options->is_diff || options->is_of_runs ||
                          options->is_for_sql || (options->is_for_export && l->detail.read.runs);
    bool may_show_it = options->any_metric || options->is_for_viewer || options->is_for_export ||
                       options->is_for_heap ||
                       (d->metric.row < d->sums->metrics.count &&
                        d->sums->metrics.at[d->metric.row].roles & SM_ROLE_INUSE_SPACE);
    if (is_of_each_run || !may_show_it || !sm_profile_has_outdated_snapshots(d->sums))
        return SM_OK;
    if (sm_profile_keeps_runs(d->sums))
        return sm_profile_keep_latest_snapshots(d->owned);
    if (!d->can_reload || !l->paths.list.count)
        return SM_OK;
    sm_profile_free(d->owned);
    l->detail.read.runs = true;
    SM_TRY(read_chosen_runs(l, adds_peak));
    l->detail.read.runs = false;
    SM_TRY(sm_profile_keep_latest_snapshots(d->owned));
    return sm_profile_collapse(d->owned, l->detail.read.labels, false);
}

static sm_status load(loading *l)
{
    sm_dataset *d = l->dataset;
    const sm_load_options *options = l->options;
    bool adds_peak = false;
    for (size_t i = 0; i < options->symbols.count; i++)
        SM_TRY(sm_catalog_add(&l->symbols, options->symbols.at[i], l->error));
    SM_TRY(read_chosen_runs(l, &adds_peak));
    SM_TRY(drop_outdated_snapshots(l, &adds_peak));
    check_perf_options(l);
    if (options->compares_two_counts && !options->metric && !options->mean) {
        sm_status status = sm_sides_from_two_counts(d->owned, &d->options.is_diff);
        SM_TRY(status == SM_ERR_LIMIT ? sm_fail(l->error, status, SM_TOO_LARGE_TO_COMPARE) : status);
    }
    d->diff.normalize = options->normalize;
    if (options->is_diff && !adds_peak && !d->diff.is_of_slowest)
        SM_TRY(sm_sides_agree(d->owned, &d->diff, &d->metric, &d->warnings, l->error));
    if (!options->any_metric && !adds_peak) {
        sm_dataset_warn_of_lacking(d, d->metric, &d->warnings);
        if (sm_dataset_must_leave_out(d, d->metric))
            SM_TRY(leave_out(l));
    }
    SM_TRY(forget_unchosen(d));
    SM_TRY(transform(l));
    if (options->mean && options->label.size && !d->is_summed_by_store)
        SM_TRY(sm_profile_show_empty_runs(d->owned));
    if (adds_peak)
        SM_TRY(sm_heap_add_peak(d->owned, l->detail.read.labels, l->detail.read.runs, &d->metric,
                                &(sm_heap_peak){0}, l->error));
    if (options->adds_live &&
        (!options->table ||
         sm_heap_table(d->sums) == sm_profile_find_table(d->sums, sm_slice_of(options->table))))
        SM_TRY(sm_heap_add_live(d->owned));
    if (options->is_diff) {
        for (size_t i = 0; i < d->owned->metrics.count; i++)
            d->owned->metrics.at[i].base = 0; /* it is of both sides together */
        SM_TRY(sm_sides_reduce(&d->owned, &d->diff, d->metric, options->label, &d->label_changes,
                               &d->warnings, l->error));
        d->sums = d->owned;
    }
    if (!options->is_for_viewer)
        return SM_OK;
    if (l->detail.read.events == SM_EVENTS_KEEP &&
        (sm_profile_detail(d->sums) & SM_DETAIL_TIMES || !d->can_reload))
        publish_events(d, d->sums);
    return sm_sums_table_init(&d->sums_table, d->owned, !sm_profile_has_edges(d->sums));
}

sm_status sm_dataset_adopt(sm_dataset *dataset, const sm_load_options *options, sm_profile *adopted,
                           sm_error *error)
{
    *dataset = (sm_dataset){*options, .owned = adopted};
    dataset->options.is_diff |= options->slowest_percent.digits != 0;
    sm_cache_init(&dataset->cache);
    loading l = {dataset,
                 &dataset->options,
                 {options->read, .filters_later = options->read.where != NULL},
                 .later_input = (uint32_t)options->earlier_inputs,
                 .is_adopted = adopted != NULL,
                 error,
                 .stored = {&dataset->options, &dataset->extras, .warnings = &dataset->warnings}};
    l.detail.read.labels |= l.is_adopted;
    l.detail.read.runs |= l.is_adopted;
    sm_status status = adopted ? SM_OK : list_inputs(&l);
    status = status ? status : load(&l);
    sm_paths_fini(&l.paths);
    free(l.skips);
    SM_VEC_FINI(&l.detail.run_keys);
    sm_stored_input_fini(&l.stored);
    sm_catalog_fini(&l.symbols);
    return status;
}

sm_status sm_dataset_load(sm_dataset *dataset, const sm_load_options *options, sm_error *error)
{
    return sm_dataset_adopt(dataset, options, NULL, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): the one with events has no other. */
void sm_dataset_fini(sm_dataset *dataset)
{
    if (dataset->has_loader)
        pthread_join(dataset->loader, NULL);
    sm_cache_fini(&dataset->cache);
    sm_profile_free(dataset->owned);
    sm_slow_labels_fini(&dataset->slow_labels);
    sm_pool_fini(&dataset->warnings);
    sm_label_changes_fini(&dataset->label_changes);
    sm_profile_counts_fini(&dataset->label_counts);
    sm_extras_index_fini(&dataset->extras);
    sm_events_fini(&dataset->sums_table);
    if (dataset->with_events)
        sm_dataset_fini(dataset->with_events);
    free(dataset->with_events);
}

static void note_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    sm_dataset *dataset = context;
    if (done_bytes < total_bytes)
        dataset->loaded_per_mille = (unsigned)(1000.0 * (double)done_bytes / (double)total_bytes);
}

static void *load_events(void *context)
{
    enum { NICENESS = 10 };
    sm_dataset *d = context;
    /* On Linux this is for the one thread and those that it starts, so queries go first. */
    setpriority(PRIO_PROCESS, 0, NICENESS);
    sm_load_options options = d->options;
    options.read.events = SM_EVENTS_KEEP;
    options.read.progress = note_progress;
    options.read.progress_context = d;
    options.is_for_viewer = false;
    sm_error error = {""};
    sm_status status = sm_dataset_load(d->with_events, &options, &error);
    if (!status) {
        publish_events(d, d->with_events->sums);
        return NULL;
    }
    sm_error_set(&d->events_error, "%s", sm_error_text(&error, status));
    d->state = SM_EVENTS_FAILED;
    return NULL;
}

sm_status sm_dataset_start_events(sm_dataset *dataset)
{
    const sm_load_options *options = &dataset->options;
    bool has_times = !options->store.location && !options->is_diff && !sm_load_option_on_sums(options);
    for (size_t i = 0; i < dataset->sums->sources.count; i++)
        has_times &=
            !dataset->sums->sources.at[i].runs || (dataset->sums->sources.at[i].detail & SM_DETAIL_TIMES);
    if (!has_times || dataset->events || !dataset->can_reload)
        return SM_OK;
    if (!(dataset->with_events = calloc(1, sizeof *dataset)))
        return SM_ERR_MEMORY;
    dataset->state = SM_EVENTS_LOADING;
    dataset->has_loader = pthread_create(&dataset->loader, NULL, load_events, dataset) == 0;
    return dataset->has_loader ? SM_OK : SM_ERR_MEMORY;
}

void sm_dataset_title(const sm_dataset *dataset, sm_buffer *title)
{
    const sm_profile *profile = dataset->sums;
    size_t count = profile->sources.count;
    if (dataset->options.store.location) {
        sm_buffer_text(title, dataset->options.store.service);
        return;
    }
    for (size_t i = 0; i < (count > 2 ? 1 : count); i++) {
        sm_buffer_text(title, !i                                                         ? ""
                              : dataset->options.is_diff && !dataset->diff.is_of_slowest ? " against "
                                                                                         : " and ");
        sm_buffer_add(title, sm_slice_basename(sm_profile_text(profile, profile->sources.at[i].path)));
    }
    if (count > 2)
        sm_buffer_printf(title, " and %zu more", count - 1);
}
