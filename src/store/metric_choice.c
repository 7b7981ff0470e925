/* Ordering kinds by their default metrics, and finding a metric in each. */
#include "store/metric_choice.h"

#include "model/merge.h"
#include "model/metric.h"

enum { RARE_ONE_IN = 10 };

/* The kinds' metrics as a merge would leave them, with a source for each kind. */
static sm_status merge_metrics(const sm_kind_list *kinds, sm_profile **merged, sm_error *error)
{
    sm_merger merger = {0};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < kinds->count; i++) {
        /* The means of kinds that will not be added up need no common divisor. */
        sm_profile whole = *kinds->at[i]->description;
        whole.divisor = 1;
        status = sm_merger_add(&merger, &whole, 1, NULL, error);
    }
    return sm_merger_finish(&merger, status, merged);
}

typedef struct ranked {
    sm_kind *kind;
    bool is_rare;
    size_t preference;
    sm_slice quantity, format;
} ranked;

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    int order = SM_ORDER(a->is_rare, b->is_rare);
    order = order ? order : SM_ORDER(a->preference, b->preference);
    order = order ? order : sm_slice_compare(a->quantity, b->quantity);
    order = order ? order : sm_slice_compare(a->format, b->format);
    return order ? order : SM_ORDER(a->kind->id, b->kind->id);
}

static ranked rank(sm_kind *kind, bool is_rare)
{
    static const char *const preferred[] = {"wall", "cpu", "cycles", "unknown"};
    const sm_profile *own = kind->description;
    ranked r = {kind, is_rare, 0, SM_SLICE(""), sm_profile_text(own, own->sources.at[0].format)};
    if (own->metrics.count)
        r.quantity = sm_profile_text(own, own->metrics.at[own->default_metric.row].quantity);
    while (r.preference < SM_COUNT(preferred) && !sm_slice_is(r.quantity, preferred[r.preference]))
        r.preference++;
    return r;
}

static void order_by(sm_kind_list *kinds, const sm_profile *merged, uint64_t *profiles, ranked *ranks)
{
    uint64_t most = 0;
    for (size_t i = 0; i < kinds->count; i++) {
        uint64_t *count = &profiles[merged->sources.at[i].default_metric.row];
        *count += kinds->at[i]->profiles;
        most = *count > most ? *count : most;
    }
    for (size_t i = 0; i < kinds->count; i++)
        ranks[i] =
            rank(kinds->at[i], profiles[merged->sources.at[i].default_metric.row] * RARE_ONE_IN < most);
    qsort(ranks, kinds->count, sizeof *ranks, compare_ranked);
    for (size_t i = 0; i < kinds->count; i++)
        kinds->at[i] = ranks[i].kind;
}

sm_status sm_kind_list_order(sm_kind_list *kinds)
{
    if (kinds->count < 2)
        return SM_OK;
    sm_profile *merged;
    SM_TRY(merge_metrics(kinds, &merged, &(sm_error){0}));
    uint64_t *profiles = SM_NEW_ARRAY(uint64_t, merged->metrics.count);
    ranked *ranks = SM_NEW_ARRAY(ranked, kinds->count);
    sm_status status = profiles && ranks ? SM_OK : SM_ERR_MEMORY;
    if (!status)
        order_by(kinds, merged, profiles, ranks);
    free(profiles);
    free(ranks);
    sm_profile_free(merged);
    return status;
}

sm_status sm_kind_list_fill(sm_kind_list *list, const sm_kinds *kinds)
{
    for (size_t i = 0; i < kinds->count; i++)
        SM_TRY(SM_VEC_PUSH(list, &kinds->at[i]));
    return sm_kind_list_order(list);
}

sm_status sm_kind_list_choose_metric(const sm_kind_list *kinds, const char *name, sm_metric_id *own,
                                     sm_error *error)
{
    sm_profile *merged;
    sm_metric_id chosen;
    SM_TRY(merge_metrics(kinds, &merged, error));
    sm_status status = sm_metric_choose(merged, name, &chosen, error);
    /* The merged offers are each kind's own, in order. */
    for (size_t k = 0, offer = 0; !status && k < kinds->count; k++) {
        const sm_profile *description = kinds->at[k]->description;
        own[k] = SM_NO_METRIC;
        for (size_t i = 0; i < description->offers.count; i++) {
            if (merged->offers.at[offer++].metric.row == chosen.row)
                own[k] = description->offers.at[i].metric;
        }
    }
    sm_profile_free(merged);
    return status;
}
