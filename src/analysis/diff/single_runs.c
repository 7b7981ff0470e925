/* Checking a function's growth against its CPU time, and against the functions that shrank. */
#include "analysis/diff/single_runs.h"

#include <math.h>

#include "analysis/diff/statistics.h"
#include "model/quantity.h"

enum {
    FEWEST_FUNCTIONS = 16,
    SPARED = 2, /* this many may have shrunk by any amount, as improvements */
    MARGIN = 4  /* over the next one's drop */
};
static const double GUESSED_NOISE = 0.1; /* of a time that was measured only once */

static sm_metric_id cpu_metric(const sm_costs *costs)
{
    const sm_profile *profile = costs->profile;
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++) {
        if (sm_slice_is(sm_profile_text(profile, profile->metrics.at[m.row].quantity), "cpu") &&
            sm_unit_ns(sm_metric_measure(profile, m).unit) && !sm_metric_find_lacking(profile, m))
            return m;
    }
    return SM_NO_METRIC;
}

static double stored_ns(sm_measure measure)
{
    return (double)sm_unit_ns(measure.unit) / (double)measure.divisor;
}

static sm_status measure_cpu_growth(sm_single_runs *single, sm_metric_id cpu, sm_cost *sums)
{
    const sm_growth *growth = single->growth;
    const sm_costs *costs = growth->costs;
    double to_metric = stored_ns(sm_metric_measure(costs->profile, cpu)) / stored_ns(costs->measure);
    for (sm_side side = 0; side < SM_SIDES; side++) {
        SM_TRY(sm_costs_of_run(costs, costs->profile, cpu, costs->comparison->sides[side].first, sums));
        double factor = to_metric * growth->noise->mean_factors[side] / (double)costs->sides[side].size;
        for (uint32_t function = 1; function < costs->function_count; function++)
            single->cpu_growth[function] +=
                (double)sums[function].self * factor *
                (side == SM_AFTER ? 1 : -sm_growth_call_ratio(&growth->items[function]));
    }
    return SM_OK;
}

/* Noise shrinks functions as much as it grows them. `changes` has a place for each. */
static double measure_scatter(const sm_single_runs *single, double *changes)
{
    size_t count = 0;
    for (uint32_t function = 1; function < single->growth->costs->function_count; function++) {
        const sm_change *of = single->growth->items[function].of;
        if (of[SM_SELF].before > 0 && of[SM_CALLS].before == of[SM_CALLS].after)
            changes[count++] = single->cpu_growth[function];
    }
    return count < FEWEST_FUNCTIONS
               ? INFINITY
               : MARGIN * fmax(0, -sm_quantile(changes, count, SPARED / (double)(count - 1)));
}

static bool is_costly(const sm_growth *growth, sm_change self)
{
    return self.before > SM_LEAST_SHARE * fabs(growth->items[0].of[SM_TOTAL].before) && self.after > 0;
}

/* How many costly functions changed by this ratio, as nearly as counts would. */
static size_t count_steady(const sm_growth *growth, double ratio)
{
    enum { MOST_ERRORS = 3 };
    size_t count = 0;
    for (uint32_t function = 1; function < growth->costs->function_count; function++) {
        sm_change self = growth->items[function].of[SM_SELF];
        count += is_costly(growth, self) &&
                 fabs(self.after - self.before * ratio) <= MOST_ERRORS * self.error * fmax(1, ratio);
    }
    return count;
}

/* Folded stacks are taken for samples, unless most costly functions moved too far for counts, also if the
 * whole run is longer or shorter. `ratios` has a place for each function. */
static bool scatter_as_times(const sm_growth *growth, double *ratios)
{
    enum { FEWEST = 4 };
    size_t count = 0;
    for (uint32_t function = 1; function < growth->costs->function_count; function++) {
        sm_change self = growth->items[function].of[SM_SELF];
        if (is_costly(growth, self))
            ratios[count++] = self.after / self.before;
    }
    return count >= FEWEST && 2 * count_steady(growth, 1) < count &&
           2 * count_steady(growth, sm_quantile(ratios, count, 0.5)) < count;
}

static sm_status measure(sm_single_runs *single, sm_cost *sums, double *values)
{
    const sm_costs *costs = single->growth->costs;
    sm_metric_id cpu = cpu_metric(costs);
    single->are_timed = costs->method == SM_TIMED || (sm_metric_is_unknown(costs->profile, costs->metric) &&
                                                      scatter_as_times(single->growth, values));
    if (!single->are_timed || cpu.row == SM_NO_METRIC.row || !sm_unit_ns(costs->measure.unit))
        return SM_OK;
    if (!(single->cpu_growth = SM_NEW_ARRAY(double, costs->function_count)))
        return SM_ERR_MEMORY;
    SM_TRY(measure_cpu_growth(single, cpu, sums));
    single->scatter = measure_scatter(single, values);
    return SM_OK;
}

sm_status sm_single_runs_init(sm_single_runs *single, const sm_growth *growth)
{
    const sm_costs *costs = growth->costs;
    *single = (sm_single_runs){.growth = growth};
    if (sm_costs_have_spread(costs))
        return SM_OK;
    sm_cost *sums = SM_NEW_ARRAY(sm_cost, costs->item_count);
    double *values = SM_NEW_ARRAY(double, costs->function_count);
    sm_status status = sums && values ? measure(single, sums, values) : SM_ERR_MEMORY;
    free(sums);
    free(values);
    return status;
}

void sm_single_runs_fini(sm_single_runs *single)
{
    free(single->cpu_growth);
    single->cpu_growth = NULL;
}

double sm_single_runs_doubt(const sm_single_runs *single, uint32_t function, double amount)
{
    if (!single->are_timed)
        return 0;
    if (!single->cpu_growth)
        return INFINITY;
    double own = GUESSED_NOISE * fabs(single->growth->items[function].of[SM_SELF].before);
    return fmax(0, amount - single->cpu_growth[function]) + fmax(own, single->scatter);
}
