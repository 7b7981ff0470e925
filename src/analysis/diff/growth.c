/* With stacks, those that pass through a culprit are set aside and the rest is summed again, which is exact
 * under any recursion. Edge data does not say which those are. There the growth flows down the call graph,
 * and divides at each function in proportion to what is still open, until self costs have taken it up. */
#include "analysis/diff/growth.h"

#include <math.h>

#include "transform/selection.h"

/* A flow can circle in recursion, so it is followed only so far. */
enum { MAX_STEPS = 500 };
static const double NEGLIGIBLE = 1e-3, ALMOST_ALL = 0.8;

/* Code that ran can be missing from most sampled runs, so one that has it is proof enough. */
static bool is_absent(const sm_costs *costs, sm_side side, uint32_t item)
{
    const sm_side_costs *own = &costs->sides[side];
    const double *totals = sm_costs_batches(costs, item, SM_TOTAL),
                 *calls = sm_costs_batches(costs, item, SM_CALLS);
    if (!totals || costs->method == SM_SAMPLED)
        return sm_cost_is_zero(own->sums.at[item]);
    uint32_t present = 0;
    for (uint32_t batch = own->first; batch < own->first + own->count; batch++)
        present += totals[batch] != 0 || (calls && calls[batch] != 0);
    return 2 * present < own->count;
}

sm_status sm_growth_init(sm_growth *growth, const sm_noise *noise)
{
    *growth =
        (sm_growth){noise, noise->costs, .items = SM_NEW_ARRAY(sm_growth_item, noise->costs->item_count)};
    if (!growth->items)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < noise->costs->item_count; row++) {
        sm_growth_item *item = &growth->items[row];
        for (sm_figure figure = sm_costs_first_figure(noise->costs, row); figure < SM_FIGURES; figure++)
            item->of[figure] = sm_noise_change(noise, row, figure);
        for (sm_side side = 0; side < SM_SIDES; side++)
            item->is_absent[side] = is_absent(noise->costs, side, row);
        item->open_self = fmax(0, item->of[SM_SELF].after - item->of[SM_SELF].before);
        item->open_total = fmax(0, item->of[SM_TOTAL].after - item->of[SM_TOTAL].before);
    }
    return SM_OK;
}

void sm_growth_fini(sm_growth *growth)
{
    free(growth->items);
    free(growth->is_open);
    for (sm_side side = 0; side < SM_SIDES; side++)
        free(growth->rest[side]);
    *growth = (sm_growth){0};
}

static double open_mean(const sm_growth *growth, sm_side side, uint32_t item, sm_figure figure)
{
    const sm_side_costs *own = &growth->costs->sides[side];
    return (double)sm_cost_figure((growth->rest[side] ? growth->rest[side] : own->sums.at)[item], figure) /
           (double)own->size;
}

/* The growth of the open means, less any that is due to a slower machine. */
static double open_growth(const sm_growth *growth, uint32_t item, sm_figure figure)
{
    const double *factors = growth->noise->mean_factors;
    return open_mean(growth, SM_AFTER, item, figure) -
           open_mean(growth, SM_BEFORE, item, figure) * fmax(1, factors[SM_BEFORE] / factors[SM_AFTER]);
}

static sm_status close_stacks(sm_growth *growth, uint32_t item, sm_figure figure)
{
    const sm_costs *costs = growth->costs;
    const sm_profile *profile = costs->profile;
    bool *is_below = SM_NEW_ARRAY(bool, profile->stacks.count), is_edge = item >= costs->function_count;
    if (!is_below)
        return SM_ERR_MEMORY;
    sm_edge ends = is_edge ? sm_costs_edge(costs, item) : (sm_edge){0, item};
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        uint32_t parent = profile->stacks.at[row].parent.row;
        is_below[row] =
            (figure == SM_TOTAL && is_below[parent]) ||
            (sm_stack_group(costs->placed, profile->stacks.at, row) == ends.callee &&
             (!is_edge || sm_stack_group(costs->placed, profile->stacks.at, parent) == ends.caller));
        growth->is_open[row] &= !is_below[row];
    }
    free(is_below);
    return SM_OK;
}

static sm_status sum_open_stacks(sm_growth *growth)
{
    const sm_costs *costs = growth->costs;
    const sm_run_range *sides = costs->comparison->sides;
    sm_selection rest;
    sm_selection_init(&rest, costs->profile);
    sm_status status = sm_selection_keep_stacks(&rest, growth->is_open,
                                                (sm_run_range){sides[SM_BEFORE].first, sides[SM_AFTER].last});
    for (sm_side side = 0; !status && side < SM_SIDES; side++)
        status = sm_costs_of_run(costs, &rest.profile, costs->metric, sides[side].first, growth->rest[side]);
    sm_selection_fini(&rest);
    return status;
}

static sm_status set_aside(sm_growth *growth, uint32_t item, sm_figure figure)
{
    const sm_costs *costs = growth->costs;
    if (!growth->is_open) {
        for (sm_side side = 0; side < SM_SIDES; side++)
            growth->rest[side] = SM_NEW_ARRAY(sm_cost, costs->item_count);
        growth->is_open = SM_NEW_ARRAY(bool, costs->profile->stacks.count);
        if (!growth->is_open || !growth->rest[SM_BEFORE] || !growth->rest[SM_AFTER])
            return SM_ERR_MEMORY;
        memset(growth->is_open, true, costs->profile->stacks.count);
    }
    SM_TRY(close_stacks(growth, item, figure));
    SM_TRY(sum_open_stacks(growth));
    for (uint32_t row = 0; row < costs->item_count; row++) {
        sm_growth_item *open = &growth->items[row];
        open->open_self = fmax(0, fmin(open->open_self, open_growth(growth, row, SM_SELF)));
        open->open_total = fmax(0, fmin(open->open_total, open_growth(growth, row, SM_TOTAL)));
    }
    return SM_OK;
}

/* Takes from one outlet its part of what leaves the function. */
static double drain(const sm_growth_item *function, double *open)
{
    double taken = function->outlets > 0 ? *open * fmin(1, function->leaving / function->outlets) : 0;
    *open -= taken;
    return taken;
}

/* Moves the flow on by one call, adds to `*absorbed` what stays behind, and returns what is still under way.
 */
static double step(sm_growth *growth, double *absorbed)
{
    const sm_costs *costs = growth->costs;
    sm_growth_item *items = growth->items;
    for (sm_growth_item *function = items; function < items + costs->function_count; function++) {
        function->leaving = function->arrived;
        function->arrived = 0;
        function->outlets = function->open_self;
    }
    for (uint32_t item = costs->function_count; item < costs->item_count; item++)
        items[sm_costs_edge(costs, item).caller].outlets += items[item].open_total;
    double moved = 0;
    for (uint32_t item = costs->function_count; item < costs->item_count; item++) {
        sm_edge edge = sm_costs_edge(costs, item);
        sm_growth_item *to = &items[edge.callee];
        double taken = drain(&items[edge.caller], &items[item].open_total);
        to->arrived += taken;
        to->open_total = fmax(0, to->open_total - taken);
        moved += taken;
    }
    for (uint32_t function = 0; function < costs->function_count; function++)
        *absorbed += drain(&items[function], &items[function].open_self);
    return moved;
}

/* Returns how much of an item's open total the self costs below it had left to explain. */
static double flow_down(sm_growth *growth, uint32_t item)
{
    const sm_costs *costs = growth->costs;
    uint32_t start = item < costs->function_count ? item : sm_costs_edge(costs, item).callee;
    double amount = growth->items[item].open_total, absorbed = 0;
    growth->items[start].open_total = fmax(0, growth->items[start].open_total - amount);
    growth->items[item].open_total = 0;
    for (uint32_t function = 0; function < costs->function_count; function++)
        growth->items[function].arrived = function == start ? amount : 0;
    for (unsigned steps = 0; steps < MAX_STEPS && step(growth, &absorbed) > NEGLIGIBLE * amount;)
        steps++;
    return absorbed;
}

sm_status sm_growth_explain(sm_growth *growth, uint32_t item, sm_figure figure, double *explained)
{
    *explained = open_growth(growth, item, figure);
    if (!sm_profile_has_edges(growth->costs->profile))
        return set_aside(growth, item, figure);
    sm_growth_item *own = &growth->items[item];
    double whole = own->of[figure].after - own->of[figure].before;
    double open = figure == SM_SELF ? own->open_self : own->open_total;
    /* The flow loses a little on its way. If it loses much, an earlier culprit lies below this one. */
    if (figure == SM_TOTAL) {
        double absorbed = flow_down(growth, item);
        open = absorbed > ALMOST_ALL * open ? open : absorbed;
    } else {
        own->open_self = 0;
    }
    *explained *= open / whole;
    return SM_OK;
}
