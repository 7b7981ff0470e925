/* The suspect that explains the growth best is named, what it explains is taken out of its callers and
 * callees, and the search repeats on the rest. */
#include "analysis/diff/culprits.h"

#include <math.h>

#include "analysis/diff/dispatch.h"

/* Growth that goes almost wholly into one callee begins there, though the caller has a little of it. */
static const double ALMOST_ALL = 0.8;
/* A function that grew for all its callers was not just called more, so there less will do. */
static const double MOST = 0.6;
static const double EVERYTHING = 0.95;   /* of the whole */
static const double NOTHING_ELSE = 0.99; /* of a function's cost, in one call */
static const double LOOP_SHARE = 0.5;    /* of the cost of added calls: what their caller may add to it */
/* Other callers are spared if they have this many samples, and grew by less than this part of their due. */
static const double FEWEST_ELSEWHERE = 4, SPARED_SHARE = 0.25;
static const double BUSIER_ERRORS = 2.5;

enum { MAX_NARROWING = 8 };

static sm_edge ends_of(const sm_suspects *s, uint32_t item)
{
    return item < s->costs->function_count ? (sm_edge){0, item} : sm_costs_edge(s->costs, item);
}

/* Ties break by name, so that no answer depends on the order of the input. */
static bool is_named_first(const sm_suspects *s, uint32_t left, uint32_t right)
{
    const sm_groups *groups = s->costs->groups;
    sm_edge a = ends_of(s, left), b = ends_of(s, right);
    int order = sm_slice_compare(sm_groups_name(groups, a.callee), sm_groups_name(groups, b.callee));
    return (order ? order
                  : sm_slice_compare(sm_groups_name(groups, a.caller), sm_groups_name(groups, b.caller))) < 0;
}

static void consider(const sm_suspects *s, sm_suspect *best, sm_suspect other)
{
    if (other.amount > 0 &&
        (other.fit > best->fit || (other.fit == best->fit && is_named_first(s, other.item, best->item))))
        *best = other;
}

static sm_suspect best_suspect(const sm_suspects *s)
{
    sm_suspect best = {0};
    for (uint32_t function = 1; function < s->costs->function_count; function++) {
        consider(s, &best, sm_suspect_self(s, function));
        consider(s, &best, sm_suspect_total(s, function));
    }
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++)
        consider(s, &best, sm_suspect_call(s, edge));
    return best;
}

/* The part of a suspect's callee that holds almost all its growth, as sharply; none if there is no such. */
static sm_suspect narrower_suspect(const sm_suspects *s, sm_suspect wide)
{
    uint32_t function = ends_of(s, wide.item).callee;
    sm_suspect best = sm_suspect_self(s, function);
    for (uint32_t edge = s->costs->function_count; edge < s->costs->item_count; edge++) {
        if (sm_costs_edge(s->costs, edge).caller == function &&
            sm_costs_edge(s->costs, edge).callee != function)
            consider(s, &best, sm_suspect_call(s, edge));
    }
    double part = wide.item == function ? MOST : ALMOST_ALL;
    return best.amount >= part * wide.amount && best.fit >= part * wide.fit ? best : (sm_suspect){0};
}

/* Had the callee changed, it would cost its other callers more too. If it does not, the call is to blame. */
static bool spares_other_callers(const sm_suspects *s, uint32_t item)
{
    const sm_side_costs *earlier = &s->costs->sides[SM_BEFORE];
    sm_change call = s->growth.items[item].of[SM_TOTAL],
              all = s->growth.items[ends_of(s, item).callee].of[SM_TOTAL];
    double before = all.before - call.before, grown = all.after - call.after - before;
    double expected = before * (call.after - call.before) / call.before;
    return before > FEWEST_ELSEWHERE * earlier->sample_cost / earlier->count && expected >= s->least &&
           grown < SPARED_SHARE * expected;
}

/* Making more calls costs the caller a little too. If its own cost has grown, the change is in its code. */
static bool has_busier_caller(const sm_suspects *s, uint32_t item)
{
    sm_change self = s->growth.items[ends_of(s, item).caller].of[SM_SELF];
    return self.after - self.before > BUSIER_ERRORS * self.error * s->overdispersion;
}

static sm_suspect narrow(const sm_suspects *s, sm_suspect best)
{
    for (unsigned steps = 0; steps < MAX_NARROWING && best.reason == SM_MORE_OR_SLOWER; steps++) {
        if (spares_other_callers(s, best.item) || has_busier_caller(s, best.item))
            break;
        sm_suspect narrower = narrower_suspect(s, best);
        if (!narrower.item)
            break;
        best = narrower;
    }
    return best;
}

/* That the whole program grew is no answer. */
static bool is_everything(const sm_suspects *s, sm_suspect best)
{
    const sm_growth_item *items = s->growth.items;
    return best.reason == SM_MORE_OR_SLOWER &&
           items[best.item].of[SM_TOTAL].before > EVERYTHING * items[0].of[SM_TOTAL].before;
}

/* A function that does nothing but call a shared helper cannot be told from that call, and its name says
 * more. */
static sm_suspect past_helper(const sm_suspects *s, sm_suspect best)
{
    uint32_t caller = ends_of(s, best.item).caller;
    if (best.reason != SM_MORE_OR_SLOWER || !caller || !spares_other_callers(s, best.item))
        return best;
    sm_suspect wrapper = sm_suspect_total(s, caller);
    bool is_same = s->growth.items[best.item].of[SM_TOTAL].after >=
                   NOTHING_ELSE * s->growth.items[caller].of[SM_TOTAL].after;
    return wrapper.item && is_same && !is_everything(s, wrapper) ? wrapper : best;
}

static sm_edge call_to_blame(const sm_suspects *s, uint32_t item)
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
static bool join_to_call(const sm_suspects *s, sm_culprits *culprits, sm_culprit own)
{
    for (sm_culprit *call = culprits->at; own.reason == SM_SLOWER && call < culprits->at + culprits->count;
         call++) {
        bool is_of_calls = call->reason != SM_SLOWER || !sm_measure_counts_all(&s->costs->calls);
        if (is_of_calls && call->call.caller == own.item && own.explains <= LOOP_SHARE * call->explains) {
            call->explains += own.explains;
            return true;
        }
    }
    return false;
}

static sm_status name_culprits(sm_suspects *s, sm_culprits *culprits)
{
    for (unsigned round = 0; round < 2 * SM_MAX_CULPRITS && culprits->count < SM_MAX_CULPRITS; round++) {
        sm_suspect best = past_helper(s, narrow(s, best_suspect(s)));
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
    sm_suspects suspects;
    sm_status status = sm_suspects_init(&suspects, noise);
    status = status ? status : name_culprits(&suspects, culprits);
    sm_suspects_fini(&suspects);
    return status;
}
