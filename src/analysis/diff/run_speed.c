/* Measuring each run against a yardstick of costly functions that both sides have. */
#include "analysis/diff/run_speed.h"

#include <math.h>

#include "analysis/diff/statistics.h"

enum {
    FEWEST_MARKS = 4,
    MANY_MARKS = 32,
    MOST_MARKS = 200,
    FEWEST_SAMPLES = 10,
    FEWEST_SHARED_SAMPLES = 100
};

/* How far a function may stray from the run's speed and still help to measure it. */
static const double TOLERANCE = 0.15;

typedef struct mark {
    uint32_t function;
    double cost, calls; /* in a usual run */
} mark;

typedef struct yardstick {
    const sm_costs *costs;
    SM_VEC(mark) marks; /* costliest first */
    double shared_cost; /* what the marks cost on both sides alike */
} yardstick;

static double side_median(const yardstick *y, sm_side side, const double *batches)
{
    const sm_side_costs *own = &y->costs->sides[side];
    double values[SM_MAX_BATCHES];
    if (!batches)
        return 0;
    memcpy(values, batches + own->first, own->count * sizeof *values);
    return sm_quantile(values, own->count, 0.5);
}

static double usual(const yardstick *y, sm_side side, uint32_t item, sm_figure figure)
{
    return side_median(y, side, sm_costs_batches(y->costs, item, figure));
}

static double sample_cost(const yardstick *y, uint32_t batch)
{
    return y->costs->sides[sm_costs_side_of(y->costs, batch)].sample_cost;
}

static int compare_marks(const void *left, const void *right)
{
    return SM_ORDER(((const mark *)right)->cost, ((const mark *)left)->cost);
}

static sm_status choose_marks(yardstick *y)
{
    for (uint32_t function = 1; function < y->costs->function_count; function++) {
        double before = usual(y, SM_BEFORE, function, SM_SELF);
        double after = usual(y, SM_AFTER, function, SM_SELF);
        double calls = usual(y, SM_BEFORE, function, SM_CALLS) + usual(y, SM_AFTER, function, SM_CALLS);
        if (before > 0 && after > 0) {
            SM_TRY(SM_VEC_PUSH(&y->marks, (mark){function, (before + after) / 2, calls / 2}));
            y->shared_cost += fmin(before, after);
        }
    }
    if (y->marks.count)
        qsort(y->marks.at, y->marks.count, sizeof *y->marks.at, compare_marks);
    return SM_OK;
}

/* What the function would cost in this run at the usual speed. */
static double expected_cost(const yardstick *y, const mark *m, uint32_t batch)
{
    return m->calls > 0 ? m->cost * sm_costs_batches(y->costs, m->function, SM_CALLS)[batch] / m->calls
                        : m->cost;
}

/* The median over the costliest functions, which a few changed ones cannot move; 0 if they are too few. */
static double rough_slowness(const yardstick *y, uint32_t batch)
{
    double ratios[MOST_MARKS];
    size_t count = 0;
    for (size_t i = 0; i < y->marks.count && count < MOST_MARKS; i++) {
        const mark *m = &y->marks.at[i];
        double expected = expected_cost(y, m, batch);
        bool is_clear = count < FEWEST_MARKS || expected >= FEWEST_SAMPLES * sample_cost(y, batch);
        if (expected > 0 && is_clear)
            ratios[count++] = sm_costs_batches(y->costs, m->function, SM_SELF)[batch] / expected;
    }
    return count < FEWEST_MARKS ? 0 : sm_quantile(ratios, count, 0.5);
}

/* Samples are too few in any one function, so all that agree with the rough value are pooled. */
static double pooled_slowness(const yardstick *y, uint32_t batch, double rough)
{
    double found = 0, yard = 0;
    for (size_t i = 0; i < y->marks.count; i++) {
        const mark *m = &y->marks.at[i];
        double cost = sm_costs_batches(y->costs, m->function, SM_SELF)[batch], expected = rough * m->cost;
        double counting_error = sqrt(expected * sample_cost(y, batch));
        if (fabs(cost - expected) <= fmax(TOLERANCE * expected, 2 * counting_error)) {
            found += cost;
            yard += m->cost;
        }
    }
    return found > 0 ? found / yard : rough;
}

/* Without counts of calls, a slow-down of most functions looks like a slower machine on which the rest got
 * faster. That would make the whole shrink where it grew, and the simpler story is then the slow-down. */
static void keep_broad_growth(const yardstick *y, double *factors)
{
    double growth = usual(y, SM_AFTER, 0, SM_TOTAL) / fmax(1, usual(y, SM_BEFORE, 0, SM_TOTAL));
    double slowness = side_median(y, SM_BEFORE, factors) / side_median(y, SM_AFTER, factors);
    if (growth <= 1 + TOLERANCE || slowness <= growth * (1 + TOLERANCE / 3))
        return;
    for (uint32_t batch = y->costs->sides[SM_AFTER].first; batch < y->costs->batch_count; batch++)
        factors[batch] *= slowness;
}

static void measure_runs(const yardstick *y, double *factors)
{
    for (uint32_t batch = 0; batch < y->costs->batch_count; batch++) {
        double slowness = rough_slowness(y, batch);
        if (slowness > 0)
            factors[batch] = 1 / (sample_cost(y, batch) > 0 ? pooled_slowness(y, batch, slowness) : slowness);
    }
    if (!sm_measure_counts_all(&y->costs->calls))
        keep_broad_growth(y, factors);
}

/* Whether the usual function varies less at a common speed, over the batches of both sides. A speed that was
 * measured on a few can add more noise than it takes away. */
static bool steadies(const yardstick *y, const double *factors, double widening)
{
    uint32_t count = y->costs->batch_count;
    size_t steadier = 0;
    for (const mark *m = y->marks.at; m < y->marks.at + y->marks.count; m++) {
        double plain[SM_SIDES * SM_MAX_BATCHES], equalised[SM_SIDES * SM_MAX_BATCHES];
        for (uint32_t batch = 0; batch < count; batch++) {
            plain[batch] = sm_costs_batches(y->costs, m->function, SM_SELF)[batch];
            equalised[batch] = plain[batch] * factors[batch];
        }
        steadier += sm_spread_of(equalised, count, 0).variance * widening * widening <
                    sm_spread_of(plain, count, 0).variance;
    }
    return 2 * steadier >= y->marks.count;
}

static void forget_speeds(const sm_costs *costs, double *factors, double *widening)
{
    *widening = 1;
    for (uint32_t batch = 0; batch < costs->batch_count; batch++)
        factors[batch] = 1;
}

sm_status sm_run_speed_factors(const sm_costs *costs, double *factors, double *widening)
{
    forget_speeds(costs, factors, widening);
    if (costs->method == SM_COUNTED)
        return SM_OK;
    yardstick y = {.costs = costs};
    sm_status status = choose_marks(&y);
    /* A run speed that rests on a few samples would add more noise than it takes away. */
    if (!status && y.shared_cost >= FEWEST_SHARED_SAMPLES * sample_cost(&y, 0) &&
        y.marks.count >= FEWEST_MARKS) {
        measure_runs(&y, factors);
        *widening = (double)y.marks.count / (double)(y.marks.count - 1);
        if (y.marks.count < MANY_MARKS && !steadies(&y, factors, *widening))
            forget_speeds(costs, factors, widening);
    }
    SM_VEC_FINI(&y.marks);
    return status;
}
