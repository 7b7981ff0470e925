/* A dispatcher belongs to code that was there before, does little itself, and calls code that was not. */
#include "analysis/diff/dispatch.h"

#include "analysis/packages.h"

static const double HANDED_ON = 0.85; /* of a dispatcher's cost */

/* Whether the function is PHP's own way to call back, or its class had a part in the earlier runs. */
static bool is_old_code(const sm_growth *growth, uint32_t function)
{
    const sm_groups *groups = growth->costs->groups;
    sm_slice name = sm_groups_name(groups, function), class = sm_class_of(name);
    sm_slice_skip(&name, "php::");
    if (sm_slice_starts(name, "call_user_func"))
        return true;
    for (uint32_t other = 1; class.size && other < growth->costs->function_count; other++) {
        if (!growth->items[other].is_absent[SM_BEFORE] &&
            sm_slice_equal(class, sm_class_of(sm_groups_name(groups, other))))
            return true;
    }
    return false;
}

/* The edge to a new function that takes almost all of this one's cost, in no more calls than it gets. */
static uint32_t handed_on(const sm_growth *growth, uint32_t function)
{
    const sm_growth_item *from = &growth->items[function];
    for (uint32_t edge = growth->costs->function_count; edge < growth->costs->item_count; edge++) {
        sm_edge ends = sm_costs_edge(growth->costs, edge);
        const sm_growth_item *call = &growth->items[edge];
        if (ends.caller == function && ends.callee != function &&
            growth->items[ends.callee].is_absent[SM_BEFORE] &&
            call->open_total > HANDED_ON * from->of[SM_TOTAL].after &&
            call->of[SM_CALLS].after <= from->of[SM_CALLS].after)
            return edge;
    }
    return 0;
}

uint32_t sm_dispatched_call(const sm_growth *growth, uint32_t edge)
{
    enum { MOST_LAYERS = 8 };
    uint32_t function = sm_costs_edge(growth->costs, edge).callee;
    if (!growth->items[function].is_absent[SM_BEFORE] || !is_old_code(growth, function))
        return 0;
    for (unsigned layer = 0; layer < MOST_LAYERS && (edge = handed_on(growth, function)); layer++) {
        function = sm_costs_edge(growth->costs, edge).callee;
        if (!is_old_code(growth, function))
            return edge;
    }
    return 0;
}
