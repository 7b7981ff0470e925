/* Each function and each call is a suspect. The one that explains the growth best is named, what it
 * explains is taken out of its callers and callees, and the search repeats on the rest.
 *
 * Counts of calls tell where growth begins: at a call made more often than its caller's own calls account
 * for, or in a function whose own code costs more each time. Without counts, it begins where it is
 * sharpest: above that place it is diluted by unchanged work, and below it is divided. */
#include "analysis/diff/culprits.h"

#include <math.h>

#include "analysis/diff/dispatch.h"
#include "analysis/diff/overdispersion.h"
#include "analysis/diff/single_runs.h"

static const double FALSE_ALARMS = 0.01; /* for all suspects together */
static const double SAME_COST = 0.1;     /* a call that replaces another may cost this much more by chance */
static const double PLAIN_SHARE = 0.1;   /* of the whole: a new call this large shows even in one timed run */
static const double EVERYTHING = 0.95, NOTHING_ELSE = 0.99;
static const double LOOP_SHARE = 0.2; /* of the cost of added calls: what their caller may add to it */
static const double FEWEST_SAMPLES = 8;
static const double SLOWEST_SHARE = 0.1; /* of a usual run, and of what the slow ones add to it */
/* Among suspects that fit about as well, a new call wins, then a function's own code, then one call. */
static const double TIE_BREAK = 0.01;
/* Growth that goes almost wholly into one callee begins there, though the caller has a little of it. */
static const double ALMOST_ALL = 0.8;
static const double BUILT_IN_FIT = 0.6;
/* Other callers are spared if they have this many samples, and grew by less than this part of their due. */
static const double FEWEST_ELSEWHERE = 4, SPARED_SHARE = 0.25;

enum { MAX_NARROWING = 8, FEW_SUSPECTS = 8, ALIKE_SUSPECTS = 5 };

typedef struct search {
    const sm_costs *costs;
    sm_growth growth;
    bool has_files; /* so a function without one is a built-in */
    double overdispersion;
    double least;  /* growth worth naming */
    double chance; /* of a false alarm, for one suspect */
    double *own;   /* by function: the part of its growth that does not come from new callers */
    double *kept;  /* by function: the part of its added calls' cost that dropped calls do not offset */
    sm_single_runs single;
} search;

typedef struct suspect {
    uint32_t item;
    sm_reason reason;
    double amount; /* 0 if it is innocent */
    double doubt;
    double fit; /* the best is named first */
} suspect;

/* The slowest runs were chosen for their cost, so all of it looks grown. What makes them slow has grown by
 * clearly more than the rest. */
static bool sets_slowest_apart(const search *s, sm_change change, double amount)
{
    const sm_growth_item *whole = s->growth.items;
    double rest = whole->of[SM_TOTAL].before - change.before;
    return rest <= 0 || change.before * (whole->open_total - amount) / rest <= amount / 2;
}

static bool is_real_growth(const search *s, sm_change change, double amount)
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
static bool is_uncounted_built_in(const search *s, uint32_t function)
{
    const sm_groups *groups = s->costs->groups;
    return s->has_files && !s->costs->calls.divisor &&
           !sm_is_source_file(groups->profile, groups->rows.at[function].file) &&
           !groups->rows.at[function].module.row;
}

static suspect suspect_self(const search *s, uint32_t function)
{
    const sm_growth_item *item = &s->growth.items[function];
    sm_change self = item->of[SM_SELF];
    double amount = fmin(item->open_self, self.after - self.before * sm_growth_call_ratio(item));
    amount *= s->costs->calls.divisor ? 1 : s->own[function];
    double doubt = self.error + sm_single_runs_doubt(&s->single, function, amount);
    if (item->is_absent[SM_BEFORE] || is_uncounted_built_in(s, function) || amount <= doubt ||
        !is_real_growth(s, self, amount))
        return (suspect){0};
    double fit = s->costs->calls.divisor ? amount - doubt : sharpness(self, amount) * (1 + TIE_BREAK);
    return (suspect){function, SM_SLOWER, amount, doubt, fit};
}

/* A function that grew for all its callers at once. */
static suspect suspect_total(const search *s, uint32_t function)
{
    const sm_growth_item *item = &s->growth.items[function];
    sm_change total = item->of[SM_TOTAL];
    double amount = fmin(item->open_total, (total.after - total.before) * s->own[function]);
    if (s->costs->calls.divisor || s->single.are_timed || item->is_absent[SM_BEFORE] ||
        !is_real_growth(s, total, amount))
        return (suspect){0};
    return (suspect){function, SM_MORE_OR_SLOWER, amount, total.error,
                     sharpness(total, amount) * (1 - TIE_BREAK) *
                         (is_uncounted_built_in(s, function) ? BUILT_IN_FIT : 1)};
}

/* The growth of an edge that comes from calls which its caller's own calls do not account for. */
static double cost_of_added_calls(const search *s, uint32_t edge)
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

static suspect suspect_call(const search *s, uint32_t edge)
{
    const sm_growth_item *item = &s->growth.items[edge];
    sm_edge ends = sm_costs_edge(s->costs, edge);
    uint32_t caller = ends.caller;
    if (s->growth.items[caller].is_absent[SM_BEFORE])
        return (suspect){0};
    bool is_new = item->is_absent[SM_BEFORE];
    sm_change total = item->of[SM_TOTAL];
    if (s->costs->calls.divisor) {
        double amount = fmin(item->open_total, cost_of_added_calls(s, edge) * s->kept[caller]);
        if (amount < s->least || !sm_change_is_real(item->of[SM_CALLS], s->chance))
            return (suspect){0};
        return (suspect){edge, is_new ? SM_NEW_CALL : SM_MORE_CALLS, amount, 0, amount};
    }
    double amount = item->open_total * (is_new ? s->kept[caller] : 1);
    bool is_plain = is_new && amount >= PLAIN_SHARE * s->growth.items[0].of[SM_TOTAL].after;
    if ((s->single.are_timed && !is_plain) || !is_real_growth(s, total, amount))
        return (suspect){0};
    return (suspect){edge, is_new ? SM_NEW_CALL : SM_MORE_OR_SLOWER, amount, total.error,
                     sharpness(total, amount) * (is_new                                  ? 1 + 2 * TIE_BREAK
                                                 : is_uncounted_built_in(s, ends.callee) ? BUILT_IN_FIT
                                                                                         : 1)};
}

/* A call that takes the place of another, as after a renaming, is to blame only for the difference. */
static sm_status offset_dropped_calls(search *s)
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

static void offset_new_callers(search *s)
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

static void set_limits(search *s)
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

static sm_edge ends_of(const search *s, uint32_t item)
{
    return item < s->costs->function_count ? (sm_edge){0, item} : sm_costs_edge(s->costs, item);
}

/* Ties break by name, so that no answer depends on the order of the input. */
static bool is_named_first(const search *s, uint32_t left, uint32_t right)
{
    const sm_groups *groups = s->costs->groups;
    sm_edge a = ends_of(s, left), b = ends_of(s, right);
    int order = sm_slice_compare(sm_groups_name(groups, a.callee), sm_groups_name(groups, b.callee));
    return (order ? order
                  : sm_slice_compare(sm_groups_name(groups, a.caller), sm_groups_name(groups, b.caller))) < 0;
}

static void consider(const search *s, suspect *best, suspect other)
{
    if (other.amount > 0 &&
        (other.fit > best->fit || (other.fit == best->fit && is_named_first(s, other.item, best->item))))
        *best = other;
}

static suspect best_suspect(const search *s)
{
    suspect best = {0};
    for (uint32_t function = 1; function < s->costs->function_count; function++) {
        consider(s, &best, suspect_self(s, function));
        consider(s, &best, suspect_total(s, function));
    }
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++)
        consider(s, &best, suspect_call(s, edge));
    return best;
}

/* The part of a suspect's callee that holds almost all its growth, as sharply; none if there is no such. */
static suspect narrower_suspect(const search *s, suspect wide)
{
    uint32_t function = ends_of(s, wide.item).callee;
    suspect best = suspect_self(s, function);
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++) {
        if (sm_costs_edge(s->costs, edge).caller == function &&
            sm_costs_edge(s->costs, edge).callee != function)
            consider(s, &best, suspect_call(s, edge));
    }
    return best.amount >= ALMOST_ALL * wide.amount && best.fit >= ALMOST_ALL * wide.fit ? best : (suspect){0};
}

/* Had the callee changed, it would cost its other callers more too. If it does not, the call is to blame. */
static bool spares_other_callers(const search *s, uint32_t item)
{
    const sm_side_costs *earlier = &s->costs->sides[SM_BEFORE];
    sm_change call = s->growth.items[item].of[SM_TOTAL],
              all = s->growth.items[ends_of(s, item).callee].of[SM_TOTAL];
    double before = all.before - call.before, grown = all.after - call.after - before;
    double expected = before * (call.after - call.before) / call.before;
    return before > FEWEST_ELSEWHERE * earlier->sample_cost / earlier->count && expected >= s->least &&
           grown < SPARED_SHARE * expected;
}

static suspect narrow(const search *s, suspect best)
{
    for (unsigned steps = 0;
         steps < MAX_NARROWING && best.reason == SM_MORE_OR_SLOWER && !spares_other_callers(s, best.item);
         steps++) {
        suspect narrower = narrower_suspect(s, best);
        if (!narrower.item)
            break;
        best = narrower;
    }
    return best;
}

/* That the whole program grew is no answer. */
static bool is_everything(const search *s, suspect best)
{
    const sm_growth_item *items = s->growth.items;
    return best.reason == SM_MORE_OR_SLOWER &&
           items[best.item].of[SM_TOTAL].before > EVERYTHING * items[0].of[SM_TOTAL].before;
}

/* A function that does nothing but call a shared helper cannot be told from that call, and its name says
 * more. */
static suspect past_helper(const search *s, suspect best)
{
    uint32_t caller = ends_of(s, best.item).caller;
    if (best.reason != SM_MORE_OR_SLOWER || !caller || !spares_other_callers(s, best.item))
        return best;
    suspect wrapper = suspect_total(s, caller);
    bool is_same = s->growth.items[best.item].of[SM_TOTAL].after >=
                   NOTHING_ELSE * s->growth.items[caller].of[SM_TOTAL].after;
    return wrapper.item && is_same && !is_everything(s, wrapper) ? wrapper : best;
}

static sm_edge call_to_blame(const search *s, uint32_t item)
{
    uint32_t best = item;
    double most = -INFINITY;
    for (uint32_t edge = s->costs->function_count;
         item < s->costs->function_count && edge < s->costs->item_count; edge++) {
        sm_edge ends = sm_costs_edge(s->costs, edge);
        sm_change total = s->growth.items[edge].of[SM_TOTAL];
        double grown = total.after - total.before;
        if (ends.callee == item && ends.caller != item &&
            (grown > most || (grown == most && is_named_first(s, edge, best)))) {
            best = edge;
            most = grown;
        }
    }
    return ends_of(s, best);
}

static void insert(sm_culprits *culprits, sm_culprit culprit)
{
    size_t at = culprits->count++;
    for (; at && culprits->at[at - 1].blame < culprit.blame; at--)
        culprits->at[at] = culprits->at[at - 1];
    culprits->at[at] = culprit;
}

/* The loop that makes added calls costs a little itself, and is no second slow-down. */
static bool join_to_call(const search *s, sm_culprits *culprits, sm_culprit own)
{
    for (sm_culprit *call = culprits->at; own.reason == SM_SLOWER && call < culprits->at + culprits->count;
         call++) {
        bool is_of_calls = call->reason != SM_SLOWER || !s->costs->calls.divisor;
        if (is_of_calls && call->call.caller == own.item && own.explains <= LOOP_SHARE * call->explains) {
            call->explains += own.explains;
            return true;
        }
    }
    return false;
}

static sm_status name_culprits(search *s, sm_culprits *culprits)
{
    set_limits(s);
    for (uint32_t function = 1; function < s->costs->function_count; function++)
        s->has_files |= sm_is_source_file(s->costs->profile, s->costs->groups->rows.at[function].file);
    offset_new_callers(s);
    SM_TRY(sm_overdispersion(s->growth.noise, &s->overdispersion));
    SM_TRY(offset_dropped_calls(s));
    for (unsigned round = 0; round < 2 * SM_MAX_CULPRITS && culprits->count < SM_MAX_CULPRITS; round++) {
        suspect best = past_helper(s, narrow(s, best_suspect(s)));
        if (!best.item)
            break;
        uint32_t hook = best.reason == SM_NEW_CALL ? sm_dispatched_call(&s->growth, best.item) : 0;
        uint32_t item = hook ? hook : best.item;
        const sm_growth_item *own = &s->growth.items[best.item];
        sm_figure figure = best.reason == SM_SLOWER ? SM_SELF : SM_TOTAL;
        double explained, part = best.amount / (figure == SM_SELF ? own->open_self : own->open_total);
        SM_TRY(sm_growth_explain(&s->growth, best.item, figure, &explained));
        sm_culprit culprit = {call_to_blame(s, item), item, best.reason, best.amount - best.doubt,
                              explained * part};
        /* The test passes over stray runs, but the means are what is shown, and must bear it out. */
        if (culprit.explains >= s->least / 2 && !is_everything(s, best) &&
            !join_to_call(s, culprits, culprit))
            insert(culprits, culprit);
    }
    return SM_OK;
}

sm_status sm_culprits_find(sm_culprits *culprits, const sm_noise *noise)
{
    culprits->count = 0;
    search s = {noise->costs, .own = SM_NEW_ARRAY(double, noise->costs->function_count),
                .kept = SM_NEW_ARRAY(double, noise->costs->function_count)};
    sm_status status = s.own && s.kept ? sm_growth_init(&s.growth, noise) : SM_ERR_MEMORY;
    status = status ? status : sm_single_runs_init(&s.single, &s.growth);
    status = status ? status : name_culprits(&s, culprits);
    sm_single_runs_fini(&s.single);
    sm_growth_fini(&s.growth);
    free(s.own);
    free(s.kept);
    return status;
}
