/* Ranking the runs of each page. */
#include "load/slowest.h"

#include "model/labels.h"
#include "model/metric.h"
#include "model/runs.h"

typedef struct ranked {
    int64_t total;
    uint64_t id; /* breaks ties alike in files and stores, and without regard to time or labels */
    uint32_t run;
} ranked;

typedef struct ranking {
    sm_profile *profile;
    sm_metric_id metric;
    sm_decimal percent;
    sm_run_groups pages;
    ranked *order;              /* of one page, slowest first */
    bool *is_slow, *is_dropped; /* by run */
} ranking;

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->total != b->total)
        return SM_ORDER(b->total, a->total);
    return a->id != b->id ? SM_ORDER(a->id, b->id) : SM_ORDER(a->run, b->run);
}

static uint32_t count_slowest(sm_decimal percent, uint32_t runs)
{
    __int128_t whole = (__int128_t)100 * sm_power_of_ten(percent.places);
    return (uint32_t)sm_clamp((int64_t)(((__int128_t)percent.digits * runs + whole - 1) / whole), 1,
                              runs - 1);
}

/* Sampled totals often tie, and which of equal runs was chosen says nothing of its labels. So for those, the
 * line moves to whichever end of the tie changes the number of slow runs by the smaller factor. */
static uint32_t move_past_ties(const ranked *order, uint32_t runs, uint32_t slowest)
{
    uint32_t above = slowest, through = slowest;
    while (above && order[above - 1].total == order[slowest].total)
        above--;
    while (through < runs && order[through].total == order[slowest - 1].total)
        through++;
    return (uint64_t)above * through >= (uint64_t)slowest * slowest ? above : through;
}

static void rank_page(ranking *r, const uint32_t *runs, uint32_t count)
{
    sm_run *records = r->profile->runs.at;
    for (uint32_t i = 0; i < count; i++)
        r->order[i] =
            (ranked){sm_metric_total_of_runs(r->profile, r->metric, (sm_run_range){runs[i], runs[i]}),
                     records[runs[i] - 1].id.high, runs[i]};
    qsort(r->order, count, sizeof *r->order, compare_ranked);
    uint32_t slowest = count_slowest(r->percent, count), untied = move_past_ties(r->order, count, slowest);
    for (uint32_t i = 0; i < count; i++) {
        records[r->order[i].run - 1].side = i < slowest ? SM_AFTER : SM_BEFORE;
        r->is_slow[r->order[i].run] = i < untied;
    }
}

static sm_status choose(ranking *r, sm_slow_labels *labels, sm_warnings *warnings, sm_error *error)
{
    uint32_t alone = 0;
    SM_TRY(sm_run_groups_init(&r->pages, r->profile, (sm_label_keys){&SM_SLICE(SM_LABEL_PATH), 1}));
    for (uint32_t page = 0; page < r->pages.count; page++) {
        const uint32_t *runs = r->pages.runs + r->pages.starts[page];
        uint32_t count = sm_run_groups_size(&r->pages, page);
        if (count > 1)
            rank_page(r, runs, count);
        alone += r->is_dropped[*runs] = count == 1;
    }
    if (alone == r->pages.count)
        return sm_fail(error, SM_ERR_NOT_FOUND,
                       "--slowest compares the runs of a page with each other, and no page has two");
    if (alone)
        sm_warn(warnings, "%u page%s with a single run left out", alone, alone == 1 ? "" : "s");
    SM_TRY(sm_slow_labels_find(labels, r->profile, &r->pages, r->is_slow));
    return sm_profile_drop_runs(r->profile, r->is_dropped);
}

sm_status sm_slowest_choose(sm_profile *profile, sm_metric_id metric, sm_decimal percent,
                            sm_slow_labels *labels, sm_warnings *warnings, sm_error *error)
{
    ranking r = {profile,
                 metric,
                 percent,
                 .order = SM_NEW_ARRAY(ranked, profile->run_count),
                 .is_slow = SM_NEW_ARRAY(bool, profile->run_count),
                 .is_dropped = SM_NEW_ARRAY(bool, profile->run_count)};
    sm_status status =
        r.order && r.is_slow && r.is_dropped ? choose(&r, labels, warnings, error) : SM_ERR_MEMORY;
    sm_run_groups_fini(&r.pages);
    free(r.order);
    free(r.is_slow);
    free(r.is_dropped);
    return status;
}
