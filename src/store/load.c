/* The store sums each kind of profile, and these sums are merged as inputs are. */
#include "store/load.h"

#include <inttypes.h>

#include "base/pipeline.h"
#include "base/text.h"
#include "filter/filter.h"
#include "model/merge.h"
#include "model/runs.h"
#include "read/where.h"
#include "store/function_matching.h"
#include "store/store.h"

/* Enough to show how much a side varies; with more, each would be the mean of too few requests. */
enum { MAX_RUNS = 15 };

typedef struct loading {
    sm_store *store;
    const sm_store_query *query;
    sm_profile *profile; /* NULL until the first sum arrives */
    sm_function_matcher namesakes;
    sm_i64_vec *run_sizes;
    uint64_t profiles;
    sm_error *error;
} loading;

static void explain_service(const sm_profile_counts *services, sm_slice wanted, sm_error *error)
{
    enum { MAX_LISTED = 8 };
    sm_suggestion suggestion = {.typed = wanted};
    for (size_t i = 0; i < services->list.count; i++) {
        sm_slice name = services->list.at[i].key;
        sm_suggestion_offer(&suggestion, name);
        if (i < MAX_LISTED)
            sm_error_append(error, "%s%.*s", i ? ", " : " (it has ", SM_SLICE_ARGS(name));
    }
    sm_error_append(error, !services->list.count               ? "; it is empty"
                           : services->list.count > MAX_LISTED ? ", ...)"
                                                               : ")");
    sm_suggestion_explain(&suggestion, error);
}

static void explain_filter(const sm_store_filter *filter, const sm_profile_count *service, sm_error *error)
{
    sm_buffer text = {0};
    for (size_t i = 0; i < filter->tests.count; i++) {
        const sm_label_test *test = &filter->tests.at[i];
        sm_buffer_printf(&text, "%s%.*s%s=%.*s", i ? ", " : " with ", SM_SLICE_ARGS(test->key),
                         test->is_negated ? "!" : "", SM_SLICE_ARGS(test->value));
    }
    if (filter->since_s) {
        sm_buffer_text(&text, " since ");
        sm_time_print(&text, filter->since_s);
    }
    if (filter->until_s < SM_STORE_END_S) {
        sm_buffer_text(&text, " until ");
        sm_time_print(&text, filter->until_s);
    }
    sm_buffer_printf(&text, "; it has %" PRIu64 " in all, from ", service->profiles);
    sm_time_print(&text, service->first_s);
    sm_buffer_text(&text, " to ");
    sm_time_print(&text, service->last_s);
    sm_error_append(error, "%s (`stackmill store list` shows their labels)", sm_buffer_string(&text));
    sm_buffer_fini(&text);
}

static sm_status fail_empty(loading *l, const sm_store_filter *filter)
{
    sm_profile_counts services = {0};
    sm_status status = sm_store_services(l->store, &SM_STORE_EVERYTHING, &services, l->error);
    const sm_profile_count *service = NULL;
    for (size_t i = 0; i < services.list.count; i++)
        service = sm_slice_equal(services.list.at[i].key, filter->service) ? &services.list.at[i] : service;
    if (!status) {
        status = sm_fail(l->error, SM_ERR_NOT_FOUND, "%s has no %s '%.*s'", sm_store_name(l->store),
                         service ? "profile of" : "service", SM_SLICE_ARGS(filter->service));
        if (service)
            explain_filter(filter, service, l->error);
        else
            explain_service(&services, filter->service, l->error);
    }
    sm_profile_counts_fini(&services);
    return status;
}

static sm_status filter_sum(loading *l, sm_profile *sum)
{
    const sm_read_options *options = l->query->options;
    if (!options->where)
        return SM_OK;
    if (sm_profile_has_edges(sum) && (options->runs || options->mean))
        return sm_fail(l->error, SM_ERR_ARGUMENT,
                       "to choose which stored call graphs count, use --label, not --where");
    return sm_where_apply_to_sums(sum, options, l->error);
}

static sm_status count_runs(loading *l, const sm_summing *summing)
{
    uint32_t runs = 0;
    for (uint32_t run = summing->runs > 0; run <= summing->runs; run++) {
        l->profiles += summing->run_sizes[run];
        runs += summing->run_sizes[run] > 0;
        if (summing->run_sizes[run])
            SM_TRY(SM_VEC_PUSH(l->run_sizes, (int64_t)summing->run_sizes[run]));
    }
    if (runs != (summing->runs ? summing->runs : 1))
        return sm_fail(l->error, SM_ERR_IO, "profiles were dropped from %s while it was read; try again",
                       sm_store_name(l->store));
    summing->profile->run_count = summing->profile->sources.at[0].runs = runs;
    return summing->runs ? sm_profile_sort_runs(summing->profile) : SM_OK;
}

/* Takes the kind's description, or leaves the sum in it. */
static sm_status add_kind(loading *l, uint32_t input, sm_kind *kind, bool is_alone)
{
    const sm_read_options *options = l->query->options;
    uint64_t run_sizes[MAX_RUNS + 1] = {0};
    sm_summing summing = {&l->query->filters[input],
                          kind,
                          options->lines,
                          options->addresses,
                          options->labels || options->where,
                          options->where ? SM_SLICE("") : l->query->label_key,
                          .threads = sm_pipeline_threads(options->threads),
                          .profile = kind->description,
                          run_sizes};
    if (options->runs)
        summing.runs = kind->profiles < MAX_RUNS ? (uint32_t)kind->profiles : MAX_RUNS;
    sm_status status = l->store->backend->sum(l->store, &summing, l->error);
    if (status == SM_ERR_LIMIT)
        return sm_fail(l->error, status, "the sums do not fit in 64 bits; choose a shorter time range");
    SM_TRY(status);
    sm_source *source = summing.profile->sources.at;
    source->input = input;
    source->detail |= SM_DETAIL_LABELS;
    source->start_ns = kind->first_s * SM_NS_PER_S;
    source->duration_ns = (kind->last_s - kind->first_s) * SM_NS_PER_S;
    SM_TRY(count_runs(l, &summing));
    SM_TRY(filter_sum(l, summing.profile));
    SM_TRY(sm_store_match_functions(summing.profile, &kind->namesakes));
    if (is_alone) {
        l->profile = kind->description;
        kind->description = NULL;
        return SM_OK;
    }
    if (!l->profile && !(l->profile = sm_profile_new()))
        return SM_ERR_MEMORY;
    sm_importer importer = {summing.profile, .to = l->profile, .keeps_label_keys = options->where != NULL};
    status = sm_profile_merge(&importer, &l->namesakes, 1, l->error);
    sm_importer_fini(&importer);
    return status;
}

static sm_status add_filter(loading *l, uint32_t input)
{
    sm_kinds kinds = {0};
    sm_status status = sm_store_kinds(l->store, &l->query->filters[input], &kinds, l->error);
    if (!status && !kinds.count)
        status = fail_empty(l, &l->query->filters[input]);
    for (size_t i = 0; i < kinds.count && !status; i++)
        status = add_kind(l, input, &kinds.at[i], kinds.count == 1 && l->query->filter_count == 1);
    sm_kinds_fini(&kinds);
    return status;
}

static sm_status load(loading *l)
{
    const sm_read_options *options = l->query->options;
    if (options->where)
        SM_TRY(sm_filter_check_syntax(sm_slice_of(options->where), l->error));
    for (uint32_t input = 0; input < l->query->filter_count; input++)
        SM_TRY(add_filter(l, input));
    if (!options->mean || !l->profile)
        return SM_OK;
    if (l->profiles > (uint64_t)(INT64_MAX / sm_power_of_ten(SM_MAX_PLACES) / l->profile->divisor))
        return sm_fail(l->error, SM_ERR_LIMIT, "there are too many profiles for an exact mean");
    l->profile->divisor *= (int64_t)l->profiles;
    return SM_OK;
}

sm_status sm_store_load(sm_store *store, const sm_store_query *query, sm_profile **profile,
                        sm_i64_vec *run_sizes, sm_error *error)
{
    loading l = {store, query, .run_sizes = run_sizes, .error = error};
    sm_status status = load(&l);
    sm_function_matcher_fini(&l.namesakes);
    if (status)
        sm_profile_free(l.profile);
    *profile = status ? NULL : l.profile;
    return status;
}
