/* From options to questions for a store. */
#include "load/stored.h"

#include "filter/where.h"
#include "load/run_search.h"
#include "load/stored_events.h"
#include "model/labels.h"
#include "model/merge.h"
#include "model/metric.h"
#include "model/run_groups.h"
#include "model/runs.h"

/* Enough to show how much a page's runs vary. The store adds up each cell, so more would only cost time. */
enum { MAX_CELLS = 10 };

static sm_status open_store(sm_stored_input *input, sm_error *error)
{
    const sm_load_options *options = input->options;
    bool has_sides = options->store.sides[SM_BEFORE] != NULL;
    if (!options->store.service)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "name the service with --service; `stackmill store list` shows them");
    input->query =
        (sm_store_query){input->filters, has_sides ? SM_SIDES : 1, &input->read, options->label,
                         .catalogue_keys = input->read.where ? (sm_label_keys){0} : input->read.of_runs.keys};
    /* The run that an id names may be of any kind, and the viewer shows every metric's total. */
    input->query.is_for_one_metric = options->metric ? !options->any_metric || !options->is_for_viewer
                                                     : !options->any_metric && !options->run_ids.count;
    input->query.metric = options->metric;
    if (options->root_label)
        input->query.label_key =
            options->read.labels || options->label.size ? SM_SLICE("") : sm_slice_of(options->root_label);
    for (sm_side side = 0; side < input->query.filter_count; side++)
        SM_TRY(sm_store_choice_filter(&options->store, has_sides ? side : SM_SIDES, &input->filters[side],
                                      error));
    return sm_store_open(options->store.location, SM_STORE_READ, NULL, &input->store, error);
}

/* Counting is much cheaper than listing. */
static sm_status find_any_unfair(sm_stored_input *input, bool *has_any, sm_error *error)
{
    const sm_label_test tests[] = {
        {SM_SLICE(SM_LABEL_KEPT), SM_SLICE("."), .is_pattern = true},
        {SM_SLICE(SM_LABEL_KEPT), SM_SLICE(SM_KEPT_AT_RANDOM), .is_negated = true}};
    sm_store_filter *filter = input->filters;
    size_t own = filter->tests.count;
    sm_kinds kinds = {0};
    for (size_t i = 0; i < SM_COUNT(tests); i++)
        SM_TRY(sm_store_filter_add(filter, tests[i], error));
    sm_status status = sm_store_kinds(input->store, filter, &kinds, error);
    filter->tests.count = own;
    *has_any = kinds.count > 0;
    sm_kinds_fini(&kinds);
    return status;
}

static sm_status keep_named_runs(sm_profile *catalogue, const sm_words *ids, const sm_extras_index *extras,
                                 sm_error *error)
{
    sm_run_search search;
    bool *is_dropped = SM_NEW_ARRAY(bool, catalogue->run_count);
    sm_status status = sm_run_search_init(&search, ids, error);
    status = status || is_dropped ? status : SM_ERR_MEMORY;
    if (!status)
        sm_run_search_mark_others(&search, catalogue, extras, is_dropped);
    status = status ? status : sm_run_search_check(&search, error);
    status = status ? status : sm_profile_drop_runs(catalogue, is_dropped);
    sm_run_search_fini(&search);
    free(is_dropped);
    return status;
}

static sm_status filter_rows(const sm_read_options *read, bool keeps_labels, sm_profile *profile,
                             sm_error *error)
{
    sm_where where = {read->where, keeps_labels, true, .threads = read->threads, .runs_are_chosen = true};
    sm_status status = sm_where_apply(&where, profile, error);
    sm_where_fini(&where);
    return status;
}

/* A catalogue has all that a filter on labels needs. If one only rejects whole runs, the sums need no labels.
 */
static sm_status filter_catalogue(sm_stored_input *input, sm_profile *catalogue, sm_error *error)
{
    const char *where = input->read.where;
    if (sm_where_tests(NULL, where, SM_EVENT_RUN))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "a store's runs have ids, and no numbers; choose one with --run");
    SM_TRY(sm_where_choose_runs(where, catalogue, error));
    if (!sm_where_tests_only_labels(catalogue, where))
        return SM_OK;
    uint32_t rows = catalogue->parts[SM_PART_SAMPLES].keys.count;
    SM_TRY(filter_rows(&input->read, true, catalogue, error));
    if (catalogue->parts[SM_PART_SAMPLES].keys.count == rows)
        input->read.where = NULL;
    return SM_OK;
}

static sm_status check_damage(const sm_stored_input *input, const sm_profile *profile, sm_error *error)
{
    return input->read.strict && sm_profile_is_damaged(profile)
               ? sm_fail(error, SM_ERR_FORMAT,
                         "a profile was pushed from a damaged input, which is fatal with --strict")
               : SM_OK;
}

/* Round robin, so that each cell spans all the time that its side does. */
static sm_status deal_cells(const sm_profile *catalogue, sm_slice label, uint32_t *cell_of_run)
{
    const sm_slice keys[] = {SM_SLICE(SM_LABEL_PATH), label};
    sm_run_groups strata;
    sm_status status = sm_run_groups_init(&strata, catalogue, (sm_label_keys){keys, 1 + (label.size > 0)});
    for (uint32_t stratum = 0, cells = 0; !status && stratum < strata.count; stratum++) {
        uint32_t dealt[SM_SIDES] = {0}, own_cells[SM_SIDES][MAX_CELLS] = {0};
        for (uint32_t i = strata.starts[stratum]; i < strata.starts[stratum + 1]; i++) {
            sm_side side = sm_profile_run(catalogue, strata.runs[i]).side;
            uint32_t *cell = &own_cells[side][dealt[side]++ % MAX_CELLS];
            cell_of_run[strata.runs[i]] = *cell = *cell ? *cell : ++cells;
        }
    }
    sm_run_groups_fini(&strata);
    return status;
}

static sm_status sum_groups(sm_stored_input *input, const uint32_t *group_of_run, sm_profile **profile,
                            sm_error *error)
{
    sm_read_options unfiltered = input->read;
    sm_store_query query = input->query;
    query.options = &unfiltered;
    if (unfiltered.where) {
        unfiltered.where = NULL;
        unfiltered.labels = true;
        query.label_key = SM_SLICE("");
    }
    sm_profile *sums;
    SM_TRY(sm_store_load_groups(input->store, &query, *profile, group_of_run, &sums, error));
    sm_profile_free(*profile);
    *profile = sums;
    if (input->read.where)
        SM_TRY(filter_rows(&input->read, input->read.labels, sums, error));
    return check_damage(input, sums, error);
}

sm_status sm_stored_input_sum(sm_stored_input *input, bool each_run, sm_profile **profile, sm_error *error)
{
    const sm_profile *catalogue = *profile;
    input->is_catalogue = false;
    if (!catalogue->run_count)
        return SM_OK;
    uint32_t *group_of_run = SM_NEW_ARRAY(uint32_t, catalogue->run_count);
    if (!group_of_run)
        return SM_ERR_MEMORY;
    for (uint32_t run = 1; run <= catalogue->run_count; run++)
        group_of_run[run] = each_run ? run : 1;
    sm_status status = !each_run && input->options->is_diff
                           ? deal_cells(catalogue, input->options->label, group_of_run)
                           : SM_OK;
    status = status ? status : sum_groups(input, group_of_run, profile, error);
    free(group_of_run);
    return status;
}

/* A store may hold any mix of profiles. */
static sm_status keep_heap_profiles(sm_profile *catalogue)
{
    bool *is_dropped = SM_NEW_ARRAY(bool, catalogue->run_count), has_any = false;
    if (!is_dropped)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0, run = 1; i < catalogue->sources.count; run += catalogue->sources.at[i++].runs) {
        bool has_heap = false;
        for (sm_metric_id m = {0}; m.row < catalogue->metrics.count; m.row++)
            has_heap |= catalogue->metrics.at[m.row].roles & (SM_ROLE_ALLOC_SPACE | SM_ROLE_INUSE_SPACE) &&
                        !sm_metric_is_lacking(catalogue, m, i);
        memset(is_dropped + run, !has_heap, catalogue->sources.at[i].runs);
        has_any |= has_heap && catalogue->sources.at[i].runs;
    }
    sm_status status = has_any ? sm_profile_drop_runs(catalogue, is_dropped) : SM_OK;
    free(is_dropped);
    return status;
}

/* Adds what the store's owner has left to do, if that may be why something was not found. */
static sm_status blame_store(const sm_stored_input *input, sm_status status, sm_error *error)
{
    if (status == SM_ERR_NOT_FOUND && sm_store_remaining(input->store))
        sm_error_append(error, "\n%s", sm_store_remaining(input->store));
    return status;
}

/* Whether the answer would be another if these runs had their events too. */
static bool misses_events(const sm_stored_input *input, sm_profile *catalogue, uint32_t eventless)
{
    const sm_read_options *read = &input->read;
    sm_events sums = {0};
    bool filters_events = read->where && (sm_sums_table_init(&sums, catalogue, true) ||
                                          !sm_where_suits_sums(catalogue, &sums, read->where));
    sm_events_fini(&sums);
    /* Stacks and totals are the same, but no order in time is shown unless every run has one. */
    bool loses_order =
        eventless < catalogue->run_count && read->events == SM_EVENTS_KEEP && !read->events_only_for_peak;
    /* The peak of what --focus leaves is found by replaying the events. */
    bool replays_heap = input->options->is_for_heap && !read->where && !read->events_only_for_peak;
    return input->options->needs_events || filters_events || loses_order || replays_heap;
}

/* `count` of the chosen runs have no events. */
static sm_status tell_of_eventless(const sm_stored_input *input, sm_profile *catalogue, uint32_t count,
                                   sm_error *error)
{
    const sm_load_options *options = input->options;
    if (!count || !misses_events(input, catalogue, count))
        return SM_OK;
    sm_error text;
    if (catalogue->run_count == 1)
        sm_error_set(&text, "the chosen run has only sums");
    else
        sm_error_set(&text, "%u of the %u chosen runs %s only sums", count, catalogue->run_count,
                     count == 1 ? "has" : "have");
    if (options->needs_events && count < catalogue->run_count)
        sm_error_append(&text, ", and %s left out", count == 1 ? "is" : "are");
    sm_error_append(&text, ": a store keeps the events of slow, failed and triggered PHP requests");
    /* SQL has a better error for a table that is merely misspelled. */
    if (options->needs_events && count == catalogue->run_count && !options->is_for_sql)
        return blame_store(input, sm_fail(error, SM_ERR_NOT_FOUND, "%s", text.message), error);
    sm_warn(input->warnings, "%s", text.message);
    return SM_OK;
}

/* Replaces the rest of the catalogue with the sum of its runs and of `with_events`. */
static sm_status add_eventless(sm_stored_input *input, const sm_profile *with_events, sm_profile **profile,
                               sm_error *error)
{
    const sm_read_options read = input->read;
    input->read.labels |= read.where != NULL;
    input->read.where = NULL;
    sm_status status = sm_stored_input_sum(input, true, profile, error);
    input->read = read;
    SM_TRY(status);
    sm_profile *sums = *profile;
    status = sm_profiles_add_up((const sm_profile *[]){with_events, sums}, 2, true, true, profile, error);
    sm_profile_free(sums);
    return status;
}

/* Replaces the catalogue. The filter comes last, since only the events tell its columns from labels. */
static sm_status read_events(sm_stored_input *input, sm_profile **profile, sm_error *error)
{
    const sm_read_options *read = &input->read;
    sm_profile *with_events;
    SM_TRY(sm_stored_events_read(&(sm_stored_events){input->store, input->options, *read, input->extras},
                                 *profile, &with_events, error));
    sm_profile *spent = with_events;
    sm_status status = SM_OK;
    if ((*profile)->run_count && !input->options->needs_events) {
        status = add_eventless(input, with_events, profile, error);
    } else {
        spent = *profile;
        *profile = with_events;
    }
    sm_profile_free(spent);
    input->is_catalogue = false;
    input->has_events = true;
    if (status || !read->where)
        return status;
    sm_where where = {read->where, read->labels, true, read->events == SM_EVENTS_KEEP,
                      .threads = read->threads};
    status = sm_where_apply(&where, *profile, error);
    sm_where_fini(&where);
    return status;
}

static sm_status read_catalogue(sm_stored_input *input, sm_profile **profile, sm_error *error)
{
    const sm_load_options *options = input->options;
    bool wants_events = sm_stored_events_are_wanted(options, &input->read);
    bool lists_runs = options->is_of_runs && !options->run_keys.count && !options->is_for_sql;
    input->extras->only_traced = !wants_events && !options->run_ids.count;
    input->query.extras = lists_runs || !input->extras->only_traced ? input->extras : NULL;
    SM_TRY(sm_store_load_runs(input->store, &input->query, profile, error));
    sm_profile *catalogue = *profile;
    if (options->run_ids.count)
        SM_TRY(
            blame_store(input, keep_named_runs(catalogue, &options->run_ids, input->extras, error), error));
    if (options->is_for_heap)
        SM_TRY(keep_heap_profiles(catalogue));
    if (wants_events) {
        uint32_t count = sm_stored_events_count(catalogue, input->extras);
        SM_TRY(tell_of_eventless(input, catalogue, catalogue->run_count - count, error));
        if (count)
            return read_events(input, profile, error);
    }
    if (input->read.where)
        SM_TRY(filter_catalogue(input, catalogue, error));
    for (size_t i = catalogue->sources.count; catalogue->sources.count > 1 && i--;) {
        if (catalogue->sources.at[i].runs)
            catalogue->default_metric = catalogue->sources.at[i].default_metric;
    }
    return SM_OK;
}

sm_status sm_stored_input_read(sm_stored_input *input, sm_read_options read, sm_profile **profile,
                               sm_error *error)
{
    const sm_load_options *options = input->options;
    *input = (sm_stored_input){options, input->extras, input->warnings, .read = read};
    *profile = NULL;
    SM_TRY(open_store(input, error));
    input->is_catalogue =
        read.runs || options->needs_events || (options->mean && (read.where || options->label.size));
    if (!input->is_catalogue && options->mean)
        SM_TRY(find_any_unfair(input, &input->is_catalogue, error));
    SM_TRY(input->is_catalogue ? read_catalogue(input, profile, error)
                               : sm_store_load(input->store, &input->query, profile, error));
    return check_damage(input, *profile, error);
}

void sm_stored_input_fini(sm_stored_input *input)
{
    sm_store_close(input->store);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_store_filter_fini(&input->filters[side]);
}

/* `last_run` is by row of the counts. */
static sm_status count_values(const sm_profile *catalogue, sm_row_range rows, sm_slice key,
                              sm_profile_counts *counts, sm_u32_vec *last_run, sm_buffer *value)
{
    for (uint32_t row = rows.begin, found; row < rows.end; row++) {
        sm_sum_key sum = catalogue->parts[SM_PART_SAMPLES].keys.at[row];
        const sm_label *label = sm_profile_find_label(catalogue, sum.labels, key);
        if (!label)
            continue;
        value->count = 0;
        sm_label_print(value, catalogue, label);
        SM_TRY(value->status);
        SM_TRY(sm_profile_counts_find(counts, key, sm_buffer_slice(value), 0, &found));
        SM_TRY(SM_VEC_COVER(last_run, (size_t)found + 1));
        counts->list.at[found].profiles += last_run->at[found] != sum.run;
        last_run->at[found] = sum.run;
    }
    return SM_OK;
}

sm_status sm_catalogue_count_values(const sm_profile *catalogue, sm_metric_id metric, sm_slice key,
                                    sm_profile_counts *counts)
{
    sm_u32_vec last_run = {0};
    sm_buffer value = {0};
    sm_status status = SM_OK;
    for (uint32_t i = 0, run = 0; !status && i < catalogue->sources.count;
         run += catalogue->sources.at[i++].runs) {
        uint32_t runs = catalogue->sources.at[i].runs;
        if (runs && !sm_metric_is_lacking(catalogue, metric, i))
            status = count_values(catalogue,
                                  sm_sums_of_runs(&catalogue->parts[SM_PART_SAMPLES], run + 1, run + runs),
                                  key, counts, &last_run, &value);
    }
    SM_VEC_FINI(&last_run);
    sm_buffer_fini(&value);
    return status;
}
