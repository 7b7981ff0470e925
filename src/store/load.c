/* The store sums each kind of profile, and these sums are merged as inputs are. */
#include "store/load.h"

#include <inttypes.h>

#include "base/pipeline.h"
#include "base/text.h"
#include "filter/filter.h"
#include "filter/where.h"
#include "model/merge.h"
#include "model/runs.h"
#include "store/function_matching.h"
#include "store/store.h"

/* Enough to show how much a side varies; with more, each would be the mean of too few requests. */
enum { MAX_RUNS = 15 };

typedef struct loading {
    sm_store *store;
    const sm_store_query *query;
    sm_merger merger;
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

/* A run here is the sum of many profiles, so a filter cannot tell how many of them it rejects. */
static sm_status filter_sum(loading *l, sm_profile *sum)
{
    const sm_read_options *options = l->query->options;
    if (!options->where)
        return SM_OK;
    if (sm_profile_has_edges(sum)
            ? options->runs || l->query->is_for_mean
            : l->query->is_for_mean && sm_where_tests(sum, options->where, SM_EVENT_LABELS))
        return sm_fail(l->error, SM_ERR_ARGUMENT,
                       "to choose which stored profiles count, use --label, not --where");
    sm_where where = {options->where, options->labels, options->runs, .threads = options->threads};
    sm_status status = sm_where_apply(&where, sum, l->error);
    sm_where_fini(&where);
    return status;
}

static sm_status count_runs(loading *l, const sm_summing *summing)
{
    uint32_t runs = 0;
    for (uint32_t run = summing->runs > 0; run <= summing->runs; run++) {
        if (summing->run_sizes[run])
            SM_TRY(sm_profile_set_run_size(summing->profile, ++runs, (int64_t)summing->run_sizes[run]));
    }
    if (runs != (summing->runs ? summing->runs : 1))
        return sm_fail(l->error, SM_ERR_IO, "profiles were dropped from %s while it was read; try again",
                       sm_store_name(l->store));
    summing->profile->run_count = summing->profile->sources.at[0].runs = runs;
    return sm_profile_sort_runs(summing->profile);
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
    if (!is_alone)
        return sm_merger_add(&l->merger, summing.profile, 1, NULL, l->error);
    l->merger.sum = kind->description;
    kind->description = NULL;
    return SM_OK;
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

sm_status sm_store_load(sm_store *store, const sm_store_query *query, sm_profile **profile, sm_error *error)
{
    const char *where = query->options->where;
    loading l = {store, query, .merger.keeps_label_keys = where != NULL, error};
    sm_status status = where ? sm_filter_check_syntax(sm_slice_of(where), error) : SM_OK;
    for (uint32_t input = 0; !status && input < query->filter_count; input++)
        status = add_filter(&l, input);
    return sm_merger_finish(&l.merger, status, profile);
}
