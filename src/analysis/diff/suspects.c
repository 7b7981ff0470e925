/* Weighing one suspect, and what all of them are held to. */
#include "analysis/diff/suspects.h"

#include <math.h>

#include "analysis/diff/overdispersion.h"

static const double FALSE_ALARMS = 0.01; /* for all suspects together */
static const double SAME_COST = 0.1;     /* a call that replaces another may cost this much more by chance */
static const double PLAIN_SHARE = 0.1;   /* of the whole: a new call this large shows even in one timed run */
static const double SLOWEST_SHARE = 0.1; /* of a usual run, and of what the slow ones add to it */
/* Among suspects that fit about as well, a new call wins, then a function's own code, then one call. */
static const double TIE_BREAK = 0.01;
static const double BUILT_IN_FIT = 0.6;

enum { FEWEST_SAMPLES = 8, FEW_SUSPECTS = 8, ALIKE_SUSPECTS = 5 };

/* The slowest runs were chosen for their cost, so all of it looks grown. What makes them slow has grown by
 * clearly more than the rest. */
static bool sets_slowest_apart(const sm_suspects *s, sm_change change, double amount)
{
    const sm_growth_item *whole = s->growth.items;
    double rest = whole->of[SM_TOTAL].before - change.before;
    return rest <= 0 || change.before * (whole->open_total - amount) / rest <= amount / 2;
}

static bool is_real_growth(const sm_suspects *s, sm_change change, double amount)
{
    if (s->costs->comparison->is_of_slowest && !sets_slowest_apart(s, change, amount))
        return false;
    change.error *= s->overdispersion;
    change.after = change.before + amount;
    return amount >= s->least && sm_change_is_real(change, s->chance);
}

/* The likelihood ratio of growth against none, as if the costs were counts (the G statistic). */
static double sharpness(sm_change change, double amount)
{
    double before = fabs(change.before), after = before + amount, middle = before + amount / 2;
    return after * log(after / middle) + (before > 0 ? before * log(before / middle) : 0);
}

/* Without counts of calls, a built-in that costs more was most likely called more, so its caller is the
 * better answer if that fits nearly as well. */
static bool is_uncounted_built_in(const sm_suspects *s, uint32_t function)
{
    const sm_groups *groups = s->costs->groups;
    return s->has_files &&
           !sm_measure_knows(&s->costs->calls, s->growth.items[function].of[SM_CALLS].after > 0) &&
           !sm_is_source_file(groups->profile, groups->rows.at[function].file) &&
           !groups->rows.at[function].module.row;
}

sm_suspect sm_suspect_self(const sm_suspects *s, uint32_t function)
{
    const sm_growth_item *item = &s->growth.items[function];
    sm_change self = item->of[SM_SELF];
    double amount = fmin(item->open_self, self.after - self.before * sm_growth_call_ratio(item));
    amount *= sm_measure_counts_all(&s->costs->calls) ? 1 : s->own[function];
    double doubt = self.error + sm_single_runs_doubt(&s->single, function, amount);
    if (item->is_absent[SM_BEFORE] || is_uncounted_built_in(s, function) || amount <= doubt ||
        !is_real_growth(s, self, amount))
        return (sm_suspect){0};
    double fit =
        sm_measure_counts_all(&s->costs->calls) ? amount - doubt : sharpness(self, amount) * (1 + TIE_BREAK);
    return (sm_suspect){function, SM_SLOWER, amount, doubt, fit};
}

/* A function that grew for all its callers at once. */
sm_suspect sm_suspect_total(const sm_suspects *s, uint32_t function)
{
    const sm_growth_item *item = &s->growth.items[function];
    sm_change total = item->of[SM_TOTAL];
    double amount = fmin(item->open_total, (total.after - total.before) * s->own[function]);
    if (sm_measure_counts_all(&s->costs->calls) || s->single.are_timed || item->is_absent[SM_BEFORE] ||
        !is_real_growth(s, total, amount))
        return (sm_suspect){0};
    return (sm_suspect){function, SM_MORE_OR_SLOWER, amount, total.error,
                        sharpness(total, amount) * (1 - TIE_BREAK) *
                            (is_uncounted_built_in(s, function) ? BUILT_IN_FIT : 1)};
}

/* The growth of an edge that comes from calls which its caller's own calls do not account for. */
static double cost_of_added_calls(const sm_suspects *s, uint32_t edge)
{
    const sm_growth_item *item = &s->growth.items[edge];
    sm_change calls = item->of[SM_CALLS], total = item->of[SM_TOTAL];
    double added = calls.after - calls.before * sm_growth_call_ratio(
                                                    &s->growth.items[sm_costs_edge(s->costs, edge).caller]);
    if (added <= 0)
        return 0;
    /* Added calls may cost more than the others, but a few of them cannot answer for any growth at all. */
    double plausible = 2 * total.after * added / calls.after;
    return fmin(plausible, (total.after - total.before) * added / (calls.after - calls.before));
}

sm_suspect sm_suspect_call(const sm_suspects *s, uint32_t edge)
{
    const sm_growth_item *item = &s->growth.items[edge];
    sm_edge ends = sm_costs_edge(s->costs, edge);
    uint32_t caller = ends.caller;
    if (s->growth.items[caller].is_absent[SM_BEFORE])
        return (sm_suspect){0};
    bool is_new = item->is_absent[SM_BEFORE];
    sm_change total = item->of[SM_TOTAL];
    if (sm_measure_counts_all(&s->costs->calls)) {
        double amount = fmin(item->open_total, cost_of_added_calls(s, edge) * s->kept[caller]);
        if (amount < s->least || !sm_change_is_real(item->of[SM_CALLS], s->chance))
            return (sm_suspect){0};
        return (sm_suspect){edge, is_new ? SM_NEW_CALL : SM_MORE_CALLS, amount, 0, amount};
    }
    double amount = item->open_total * (is_new ? s->kept[caller] : 1);
    bool is_plain = is_new && amount >= PLAIN_SHARE * s->growth.items[0].of[SM_TOTAL].after;
    if ((s->single.are_timed && !is_plain) || !is_real_growth(s, total, amount))
        return (sm_suspect){0};
    return (sm_suspect){edge, is_new ? SM_NEW_CALL : SM_MORE_OR_SLOWER, amount, total.error,
                        sharpness(total, amount) * (is_new ? 1 + 2 * TIE_BREAK
                                                    : is_uncounted_built_in(s, ends.callee) ? BUILT_IN_FIT
                                                                                            : 1)};
}

/* A call that takes the place of another, as after a renaming, is to blame only for the difference. */
static sm_status offset_dropped_calls(sm_suspects *s)
{
    double *dropped = SM_NEW_ARRAY(double, s->costs->function_count);
    if (!dropped)
        return SM_ERR_MEMORY;
    double *added = s->kept;
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++) {
        const sm_growth_item *item = &s->growth.items[edge];
        uint32_t caller = sm_costs_edge(s->costs, edge).caller;
        if (item->is_absent[SM_AFTER] && item->of[SM_TOTAL].before >= s->least)
            dropped[caller] += item->of[SM_TOTAL].before;
        added[caller] +=
            item->is_absent[SM_BEFORE] ? item->open_total : fmax(0, cost_of_added_calls(s, edge));
    }
    for (uint32_t function = 0; function < s->costs->function_count; function++) {
        double replaced = dropped[function] * (1 + SAME_COST);
        s->kept[function] = added[function] > 0 ? fmax(0, 1 - replaced / added[function]) : 1;
    }
    free(dropped);
    return SM_OK;
}

static void offset_new_callers(sm_suspects *s)
{
    const sm_growth_item *items = s->growth.items;
    for (uint32_t function = 0; function < s->costs->function_count; function++)
        s->own[function] = 1;
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++) {
        sm_edge ends = sm_costs_edge(s->costs, edge);
        double growth = items[ends.callee].open_total;
        if (items[ends.caller].is_absent[SM_BEFORE] && growth > 0)
            s->own[ends.callee] = fmax(0, s->own[ends.callee] - items[edge].open_total / growth);
    }
}

static void set_limits(sm_suspects *s)
{
    sm_change whole = s->growth.items[0].of[SM_TOTAL];
    s->least = fmax(SM_LEAST_SHARE * fmax(fabs(whole.before), fabs(whole.after)), 1e-9);
    /* Fewer samples could never pass the test, so they need not make it harder for the rest. */
    const sm_side_costs *later = &s->costs->sides[SM_AFTER];
    s->least = fmax(s->least, FEWEST_SAMPLES * later->sample_cost / later->count);
    if (s->costs->comparison->is_of_slowest)
        s->least = fmax(s->least, SLOWEST_SHARE * fmax(whole.before, whole.after - whole.before));
    double suspects = 1;
    for (uint32_t row = 1; row < s->costs->item_count; row++) {
        const sm_growth_item *item = &s->growth.items[row];
        if (row < s->costs->function_count)
            suspects += item->of[SM_SELF].after >= s->least;
        else
            suspects += item->of[SM_TOTAL].after >= s->least;
    }
    /* Bonferroni's correction is too strict for a deep program, where most suspects hold the same cost as
     * another. One run a side hides more of its noise, though, and needs the margin. */
    if (sm_costs_have_spread(s->costs) && suspects > FEW_SUSPECTS)
        suspects = FEW_SUSPECTS + (suspects - FEW_SUSPECTS) / ALIKE_SUSPECTS;
    /* Only growth raises an alarm, which is one of the two tails. */
    s->chance = 2 * FALSE_ALARMS / suspects;
}

sm_status sm_suspects_init(sm_suspects *s, const sm_noise *noise)
{
    const sm_costs *costs = noise->costs;
    *s = (sm_suspects){costs, .own = SM_NEW_ARRAY(double, costs->function_count),
                       .kept = SM_NEW_ARRAY(double, costs->function_count)};
    if (!s->own || !s->kept)
        return SM_ERR_MEMORY;
    for (uint32_t function = 1; function < costs->function_count; function++)
        s->has_files |= sm_is_source_file(costs->profile, costs->groups->rows.at[function].file);
    SM_TRY(sm_growth_init(&s->growth, noise));
    SM_TRY(sm_single_runs_init(&s->single, &s->growth));
    SM_TRY(sm_overdispersion(noise, &s->overdispersion));
    set_limits(s);
    offset_new_callers(s);
    return offset_dropped_calls(s);
}

void sm_suspects_fini(sm_suspects *s)
{
    sm_single_runs_fini(&s->single);
    sm_growth_fini(&s->growth);
    free(s->own);
    free(s->kept);
}
