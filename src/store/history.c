/* Adding up the points of every kind, in one unit. */
#include "store/history.h"

#include "model/merge.h"
#include "store/metric_choice.h"

typedef struct loading {
    sm_history *history;
    sm_store *store;
    const sm_store_filter *filter;
    sm_kinds found;
    sm_kind_list kinds; /* in the end, those that have the metric */
    sm_metric_id *own;  /* like `kinds`: the metric in each */
    sm_points points;
    sm_error *error;
} loading;

/* Puts first the kind that gives the default metric of the chosen profiles. */
static sm_status follow_default(loading *l, const sm_store_filter *chosen)
{
    sm_kinds found = {0};
    sm_kind_list kinds = {0};
    sm_status status = sm_store_kinds(l->store, chosen, &found, l->error);
    status = status ? status : sm_kind_list_fill(&kinds, &found);
    for (size_t i = 0; !status && kinds.count && i < l->kinds.count; i++) {
        sm_kind *kind = l->kinds.at[i];
        if (kind->id == kinds.at[0]->id) {
            l->kinds.at[i] = l->kinds.at[0];
            l->kinds.at[0] = kind;
        }
    }
    SM_VEC_FINI(&kinds);
    sm_kinds_fini(&found);
    return status;
}

static sm_status keep_those_with(loading *l, const char *metric)
{
    if (!(l->own = SM_NEW_ARRAY(sm_metric_id, l->kinds.count)))
        return SM_ERR_MEMORY;
    SM_TRY(sm_kind_list_choose_metric(&l->kinds, metric, l->own, l->error));
    size_t kept = 0;
    for (size_t i = 0; i < l->kinds.count; i++) {
        l->kinds.at[kept] = l->kinds.at[i];
        l->own[kept] = l->own[i];
        kept += l->own[i].row != SM_NO_METRIC.row;
    }
    l->kinds.count = kept;
    return SM_OK;
}

/* A merge leaves the first profile's metrics where they were. */
static sm_status merge_descriptions(loading *l)
{
    sm_merger merger = {0};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < l->kinds.count; i++)
        status = sm_merger_add(&merger, l->kinds.at[i]->description, 1, NULL, l->error);
    l->history->metric = l->own[0];
    return sm_merger_finish(&merger, status, &l->history->description);
}

static sm_status choose_steps(loading *l, uint32_t most_steps)
{
    static const int32_t round_s[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                      600, 900, 1800, 3600, 7200, 10800, 21600, 43200, SM_DAY_S};
    int64_t first_s = SM_STORE_END_S, last_s = 0, step_s = 1;
    for (size_t i = 0; i < l->kinds.count; i++) {
        first_s = l->kinds.at[i]->first_s < first_s ? l->kinds.at[i]->first_s : first_s;
        last_s = l->kinds.at[i]->last_s > last_s ? l->kinds.at[i]->last_s : last_s;
    }
    for (size_t i = 1; last_s / step_s - first_s / step_s >= most_steps; i++)
        step_s = i < SM_COUNT(round_s) ? round_s[i] : 2 * step_s;
    sm_history *h = l->history;
    h->step_s = step_s;
    h->start_s = first_s / step_s * step_s;
    size_t count = last_s < first_s ? 0 : (size_t)((last_s - h->start_s) / step_s + 1);
    SM_TRY(SM_VEC_COVER(&h->totals, count));
    return SM_VEC_COVER(&h->profiles, count);
}

/* What a kind's stored values must be multiplied by. The merge has left the finest unit. */
static __int128_t factor_between(sm_measure own, sm_measure common)
{
    int64_t common_size = sm_unit_find(common.unit)->size;
    return (__int128_t)(common.divisor / own.divisor) *
           (common_size ? sm_unit_find(own.unit)->size / common_size : 1);
}

static sm_status add_points(loading *l, const sm_kind *kind, sm_metric_id metric)
{
    sm_history *h = l->history;
    __int128_t factor = factor_between(sm_metric_measure(kind->description, metric),
                                       sm_metric_measure(h->description, h->metric));
    l->points.count = 0;
    SM_TRY(l->store->backend->points(l->store, l->filter, kind, metric, h->step_s, &l->points, l->error));
    for (size_t i = 0; i < l->points.count; i++) {
        sm_point point = l->points.at[i];
        /* One outside the steps was pushed a moment ago. */
        if (point.start_s < h->start_s ||
            (size_t)((point.start_s - h->start_s) / h->step_s) >= h->totals.count)
            continue;
        int64_t step = (point.start_s - h->start_s) / h->step_s;
        h->profiles.at[step] += (int64_t)point.profiles;
        if (__builtin_mul_overflow(point.total, factor, &point.total) ||
            __builtin_add_overflow(h->totals.at[step], point.total, &h->totals.at[step]))
            return sm_fail(l->error, SM_ERR_LIMIT,
                           "the sums do not fit in 64 bits; choose a shorter time range");
    }
    return SM_OK;
}

static sm_status load(loading *l, const sm_store_filter *chosen, const char *metric, uint32_t most_steps)
{
    SM_TRY(sm_store_kinds(l->store, l->filter, &l->found, l->error));
    SM_TRY(sm_kind_list_fill(&l->kinds, &l->found));
    if (l->kinds.count > 1)
        SM_TRY(follow_default(l, chosen));
    if (l->kinds.count)
        SM_TRY(keep_those_with(l, metric));
    if (!l->kinds.count)
        return SM_OK;
    SM_TRY(merge_descriptions(l));
    SM_TRY(choose_steps(l, most_steps));
    for (size_t i = 0; i < l->kinds.count; i++)
        SM_TRY(add_points(l, l->kinds.at[i], l->own[i]));
    return SM_OK;
}

sm_status sm_history_load(sm_history *history, sm_store *store, const sm_store_filter *filter,
                          const sm_store_filter *chosen, const char *metric, uint32_t most_steps,
                          sm_error *error)
{
    *history = (sm_history){.step_s = 1};
    loading l = {history, store, filter, .error = error};
    sm_status status = load(&l, chosen, metric, most_steps);
    sm_kinds_fini(&l.found);
    SM_VEC_FINI(&l.kinds);
    free(l.own);
    SM_VEC_FINI(&l.points);
    return status;
}

void sm_history_fini(sm_history *history)
{
    sm_profile_free(history->description);
    SM_VEC_FINI(&history->totals);
    SM_VEC_FINI(&history->profiles);
    *history = (sm_history){0};
}
