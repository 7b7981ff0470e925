/* Explained growth spreads through the call graph like a flow: at each function it divides among the
 * edges in proportion to the growth that is still open there. */
#include "analysis/diff/growth.h"

#include <math.h>

typedef enum direction { TO_CALLERS, TO_CALLEES } direction;

/* A flow can circle in recursion, so it is followed only so far. */
enum { MAX_STEPS = 500 };
static const double NEGLIGIBLE = 1e-3;

/* Code that ran can be missing from most sampled runs, so one that has it is proof enough. */
static bool is_absent(const sm_runs *runs, sm_side side, uint32_t item)
{
    uint32_t present = 0;
    for (uint32_t i = 0, run = runs->start[side]; i < runs->size[side]; i++, run++)
        present += sm_runs_value(runs, run, item, SM_TOTAL) || sm_runs_value(runs, run, item, SM_CALLS);
    return runs->is_sampled ? !present : 2 * present < runs->size[side];
}

sm_status sm_growth_init(sm_growth *growth, const sm_noise *noise)
{
    *growth = (sm_growth){noise->runs, SM_NEW_ARRAY(sm_growth_item, noise->runs->item_count)};
    if (!growth->items)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < noise->runs->item_count; row++) {
        sm_growth_item *item = &growth->items[row];
        for (sm_figure figure = sm_runs_first_figure(noise->runs, row); figure < SM_FIGURES; figure++)
            item->of[figure] = sm_noise_change(noise, row, figure);
        for (sm_side side = 0; side < SM_SIDES; side++)
            item->is_absent[side] = is_absent(noise->runs, side, row);
        item->open_self = fmax(0, item->of[SM_SELF].after - item->of[SM_SELF].before);
        item->open_total = fmax(0, item->of[SM_TOTAL].after - item->of[SM_TOTAL].before);
    }
    return SM_OK;
}

void sm_growth_fini(sm_growth *growth)
{
    free(growth->items);
    growth->items = NULL;
}

/* Takes from one outlet its part of what leaves the function. */
static double drain(const sm_growth_item *function, double *open)
{
    double taken = function->outlets > 0 ? *open * fmin(1, function->leaving / function->outlets) : 0;
    *open -= taken;
    return taken;
}

/* Moves the flow on by one call, and returns how much is still under way. */
static double step(sm_growth *growth, direction way)
{
    const sm_runs *runs = growth->runs;
    sm_growth_item *items = growth->items;
    for (sm_growth_item *function = items; function < items + runs->function_count; function++) {
        function->leaving = function->arrived;
        function->arrived = 0;
        function->outlets = way == TO_CALLEES ? function->open_self : 0;
    }
    for (uint32_t item = runs->function_count; item < runs->item_count; item++) {
        sm_edge edge = sm_runs_edge(runs, item);
        items[way == TO_CALLEES ? edge.caller : edge.callee].outlets += items[item].open_total;
    }
    double moved = 0;
    for (uint32_t item = runs->function_count; item < runs->item_count; item++) {
        sm_edge edge = sm_runs_edge(runs, item);
        sm_growth_item *to = &items[way == TO_CALLEES ? edge.callee : edge.caller];
        double taken = drain(&items[way == TO_CALLEES ? edge.caller : edge.callee], &items[item].open_total);
        to->arrived += taken;
        to->open_total = fmax(0, to->open_total - taken);
        moved += taken;
    }
    for (uint32_t function = 0; way == TO_CALLEES && function < runs->function_count; function++)
        drain(&items[function], &items[function].open_self);
    return moved;
}

static void spread(sm_growth *growth, direction way, uint32_t start, double amount)
{
    for (uint32_t function = 0; function < growth->runs->function_count; function++)
        growth->items[function].arrived = function == start ? amount : 0;
    for (unsigned steps = 0; steps < MAX_STEPS && step(growth, way) > NEGLIGIBLE * amount;)
        steps++;
}

static void close_total(sm_growth *growth, uint32_t item, double amount)
{
    growth->items[item].open_total = fmax(0, growth->items[item].open_total - amount);
}

void sm_growth_explain_self(sm_growth *growth, uint32_t function, double amount)
{
    growth->items[function].open_self = 0;
    close_total(growth, function, amount);
    spread(growth, TO_CALLERS, function, amount);
}

void sm_growth_explain_total(sm_growth *growth, uint32_t item, double amount)
{
    sm_edge ends = {item, item};
    growth->items[item].open_total = 0;
    if (item >= growth->runs->function_count) {
        ends = sm_runs_edge(growth->runs, item);
        close_total(growth, ends.caller, amount);
        close_total(growth, ends.callee, amount);
    }
    spread(growth, TO_CALLERS, ends.caller, amount);
    spread(growth, TO_CALLEES, ends.callee, amount);
}
