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
#include "store/groups.h"
#include "store/metric_choice.h"

/* What one filter finds. The kinds are in `counted` or in `catalogue`. */
typedef struct finding {
    sm_kinds counted;
    sm_catalogue catalogue;
    sm_kind_list kinds; /* those that go into the answer, in its order */
} finding;

typedef struct loading {
    sm_store *store;
    const sm_store_query *query;
    SM_VEC(finding) found; /* by filter */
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
        sm_buffer_printf(&text, "%s%.*s%s%c%.*s", i ? ", " : " with ", SM_SLICE_ARGS(test->key),
                         test->is_negated ? "!" : "", test->is_pattern ? '~' : '=',
                         SM_SLICE_ARGS(test->value));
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
    sm_where where = {options->where, options->labels, options->runs, .threads = options->threads};
    sm_status status = sm_where_apply(&where, sum, l->error);
    sm_where_fini(&where);
    return status;
}

static sm_status explain_limit(const loading *l, sm_status status)
{
    return status == SM_ERR_LIMIT
               ? sm_fail(l->error, status, "the sums do not fit in 64 bits; choose a shorter time range")
               : status;
}

static void describe_source(const sm_kind *kind, uint32_t input)
{
    sm_source *source = kind->description->sources.at;
    source->input = input;
    source->detail |= SM_DETAIL_LABELS;
    source->start_ns = kind->first_s * SM_NS_PER_S;
    source->duration_ns = (kind->last_s - kind->first_s) * SM_NS_PER_S;
}

/* Adds what is in the kind's description to the answer, or takes it if there is nothing else. */
static sm_status merge_kind(loading *l, sm_kind *kind, size_t kind_count)
{
    if (kind_count > 1 || l->query->filter_count > 1)
        return sm_merger_add(&l->merger, kind->description, 1, NULL, l->error);
    l->merger.sum = kind->description;
    kind->description = NULL;
    return SM_OK;
}

static sm_label_keys keys_of_sums(const sm_store_query *query)
{
    if (query->options->where || (query->options->labels && !query->label_key.size))
        return (sm_label_keys){0};
    return (sm_label_keys){&query->label_key, query->options->labels};
}

/* Leaves the sum in the kind's description. With members, that has its runs already. */
static sm_status sum_kind(loading *l, uint32_t input, const sm_store_filter *filter, const sm_kind *kind,
                          const sm_members *members)
{
    const sm_read_options *options = l->query->options;
    sm_profile *sum = kind->description;
    sm_summing summing = {filter,
                          kind,
                          options->lines,
                          options->addresses,
                          keys_of_sums(l->query),
                          members,
                          sm_pipeline_threads(options->threads),
                          .profile = sum};
    SM_TRY(explain_limit(l, l->store->backend->sum(l->store, &summing, l->error)));
    if (members ? summing.profiles != members->count : !summing.profiles)
        return sm_store_fail_dropped(l->store, l->error);
    if (!members)
        SM_TRY(sm_profile_set_run_size(sum, 1, (int64_t)summing.profiles));
    describe_source(kind, input);
    SM_TRY(filter_sum(l, sum));
    return sm_store_match_functions(sum, &kind->namesakes);
}

static sm_status find_kinds(loading *l, uint32_t input, bool lists_profiles)
{
    const sm_store_query *query = l->query;
    finding *found = &l->found.at[input];
    if (lists_profiles) {
        found->catalogue = (sm_catalogue){&query->filters[input], query->catalogue_keys,
                                          .threads = query->options->threads, query->extras};
        SM_TRY(sm_store_catalogue(l->store, &found->catalogue, l->error));
    } else {
        SM_TRY(sm_store_kinds(l->store, &query->filters[input], &found->counted, l->error));
    }
    for (size_t i = 0; i < found->catalogue.kinds.count; i++)
        SM_TRY(SM_VEC_PUSH(&found->kinds, &found->catalogue.kinds.at[i].kind));
    SM_TRY(sm_kind_list_fill(&found->kinds, &found->counted));
    return found->kinds.count ? SM_OK : fail_empty(l, &query->filters[input]);
}

/* `own` is by kind. A side that lacks the metric altogether is for the comparison to refuse or to normalise.
 */
static void keep_those_with(sm_kind_list *kinds, const sm_metric_id *own)
{
    size_t kept = 0;
    for (size_t i = 0; i < kinds->count; i++) {
        if (own[i].row != SM_NO_METRIC.row)
            kinds->at[kept++] = kinds->at[i];
    }
    kinds->count = kept ? kept : kinds->count;
}

static sm_status leave_out_lacking(loading *l)
{
    sm_kind_list all = {0};
    sm_status status = SM_OK;
    for (const finding *found = l->found.at; found < l->found.at + l->found.count; found++) {
        for (size_t i = 0; !status && i < found->kinds.count; i++)
            status = SM_VEC_PUSH(&all, found->kinds.at[i]);
    }
    sm_metric_id *own = SM_NEW_ARRAY(sm_metric_id, all.count);
    if (!status)
        status = own ? sm_kind_list_choose_metric(&all, l->query->metric, own, l->error) : SM_ERR_MEMORY;
    for (size_t input = 0, first = 0; !status && input < l->found.count; input++) {
        size_t count = l->found.at[input].kinds.count;
        keep_those_with(&l->found.at[input].kinds, own + first);
        first += count;
    }
    free(own);
    SM_VEC_FINI(&all);
    return status;
}

static sm_status add_runs(loading *l, uint32_t input, const sm_kind *kind)
{
    sm_kind_entries *listed;
    SM_TRY(sm_catalogue_find_kind(&l->found.at[input].catalogue, kind->id, &listed));
    describe_source(kind, input);
    return explain_limit(l, sm_kind_entries_make_runs(listed, input ? SM_AFTER : SM_BEFORE));
}

/* Adds up all that the filters find, or lists it. */
static sm_status add_all(loading *l, bool lists_profiles)
{
    SM_TRY(SM_VEC_COVER(&l->found, l->query->filter_count));
    for (uint32_t input = 0; input < l->found.count; input++)
        SM_TRY(find_kinds(l, input, lists_profiles));
    if (l->query->is_for_one_metric)
        SM_TRY(leave_out_lacking(l));
    for (uint32_t input = 0; input < l->found.count; input++) {
        const sm_kind_list *kinds = &l->found.at[input].kinds;
        for (size_t i = 0; i < kinds->count; i++) {
            SM_TRY(lists_profiles ? add_runs(l, input, kinds->at[i])
                                  : sum_kind(l, input, &l->query->filters[input], kinds->at[i], NULL));
            SM_TRY(merge_kind(l, kinds->at[i], kinds->count));
        }
    }
    return SM_OK;
}

/* The profiles are listed once more, for their kinds and namesakes and to see that none has gone. */
static sm_status add_groups(loading *l, uint32_t input, const sm_grouping *grouping)
{
    sm_catalogue catalogue = {&grouping->filter, SM_NO_LABEL_KEYS, &grouping->ids,
                              .threads = l->query->options->threads};
    sm_members members = {0};
    sm_status status = sm_store_catalogue(l->store, &catalogue, l->error);
    uint64_t found = 0;
    for (size_t i = 0; i < catalogue.kinds.count; i++)
        found += catalogue.kinds.at[i].kind.profiles;
    if (!status && found != grouping->ids.count)
        status = sm_store_fail_dropped(l->store, l->error);
    if (!status)
        sm_grouping_order_kinds(grouping, &catalogue);
    for (size_t i = 0; i < catalogue.kinds.count && !status; i++) {
        sm_kind_entries *kind = &catalogue.kinds.at[i];
        members.count = 0;
        status = sm_grouping_make_runs(grouping, kind, &members);
        status = status ? status : sum_kind(l, input, &grouping->filter, &kind->kind, &members);
        status = status ? status : merge_kind(l, &kind->kind, catalogue.kinds.count);
    }
    SM_VEC_FINI(&members);
    sm_catalogue_fini(&catalogue);
    return status;
}

static sm_status begin(loading *l, sm_store *store, const sm_store_query *query, sm_error *error)
{
    const char *where = query->options->where;
    *l = (loading){store, query, .merger.keeps_label_keys = where != NULL, error};
    return where ? sm_filter_check_syntax(sm_slice_of(where), error) : SM_OK;
}

static sm_status finish(loading *l, sm_status status, sm_profile **profile)
{
    for (size_t i = 0; i < l->found.count; i++) {
        sm_kinds_fini(&l->found.at[i].counted);
        sm_catalogue_fini(&l->found.at[i].catalogue);
        SM_VEC_FINI(&l->found.at[i].kinds);
    }
    SM_VEC_FINI(&l->found);
    return sm_merger_finish(&l->merger, status, profile);
}

sm_status sm_store_load_runs(sm_store *store, const sm_store_query *query, sm_profile **profile,
                             sm_error *error)
{
    loading l;
    sm_status status = begin(&l, store, query, error);
    return finish(&l, status ? status : add_all(&l, true), profile);
}

sm_status sm_store_load_groups(sm_store *store, const sm_store_query *query, const sm_profile *catalogue,
                               const uint32_t *group_of_run, sm_profile **profile, sm_error *error)
{
    loading l;
    sm_status status = begin(&l, store, query, error);
    for (uint32_t input = 0; !status && input < query->filter_count; input++) {
        sm_grouping grouping;
        status = sm_grouping_init(&grouping, catalogue, group_of_run, &query->filters[input], input);
        if (!status && grouping.ids.count)
            status = add_groups(&l, input, &grouping);
        sm_grouping_fini(&grouping);
    }
    if (!status && !l.merger.sum)
        status = sm_fail(error, SM_ERR_NOT_FOUND, "no stored profile is chosen");
    return finish(&l, status, profile);
}

sm_status sm_store_load(sm_store *store, const sm_store_query *query, sm_profile **profile, sm_error *error)
{
    loading l;
    sm_status status = begin(&l, store, query, error);
    return finish(&l, status ? status : add_all(&l, false), profile);
}
