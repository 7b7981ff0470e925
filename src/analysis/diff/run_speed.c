/* Measuring each run against a yardstick of costly functions that both sides have. */
#include "analysis/diff/run_speed.h"

#include <math.h>

#include "analysis/diff/statistics.h"

enum { FEWEST_MARKS = 4, MOST_MARKS = 200, FEWEST_SAMPLES = 10, FEWEST_SHARED_SAMPLES = 100 };

/* How far a function may stray from the run's speed and still help to measure it. */
static const double TOLERANCE = 0.15;

typedef struct mark {
    uint32_t function;
    double cost, calls; /* in a usual run */
} mark;

typedef struct yardstick {
    const sm_runs *runs;
    SM_VEC(mark) marks; /* costliest first */
    double shared_cost; /* what the marks cost on both sides alike */
    double *scratch;
} yardstick;

static double side_median(const yardstick *y, sm_side side, uint32_t item, sm_figure figure)
{
    for (uint32_t i = 0; i < y->runs->size[side]; i++)
        y->scratch[i] = (double)sm_runs_value(y->runs, y->runs->start[side] + i, item, figure);
    return sm_quantile(y->scratch, y->runs->size[side], 0.5);
}

static int compare_marks(const void *left, const void *right)
{
    return SM_ORDER(((const mark *)right)->cost, ((const mark *)left)->cost);
}

static sm_status choose_marks(yardstick *y)
{
    for (uint32_t function = 1; function < y->runs->function_count; function++) {
        double before = side_median(y, SM_BEFORE, function, SM_SELF);
        double after = side_median(y, SM_AFTER, function, SM_SELF);
        double calls =
            side_median(y, SM_BEFORE, function, SM_CALLS) + side_median(y, SM_AFTER, function, SM_CALLS);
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
static double expected_cost(const yardstick *y, const mark *m, uint32_t run)
{
    double calls = (double)sm_runs_value(y->runs, run, m->function, SM_CALLS);
    return m->calls > 0 ? m->cost * calls / m->calls : m->cost;
}

/* The median over the costliest functions, which a few changed ones cannot move; 0 if they are too few. */
static double rough_slowness(const yardstick *y, uint32_t run)
{
    size_t count = 0;
    for (size_t i = 0; i < y->marks.count && count < MOST_MARKS; i++) {
        const mark *m = &y->marks.at[i];
        double expected = expected_cost(y, m, run);
        bool is_clear = count < FEWEST_MARKS || expected >= FEWEST_SAMPLES * y->runs->at[run].sample_cost;
        if (expected > 0 && is_clear)
            y->scratch[count++] = (double)sm_runs_value(y->runs, run, m->function, SM_SELF) / expected;
    }
    return count < FEWEST_MARKS ? 0 : sm_quantile(y->scratch, count, 0.5);
}

/* Samples are too few in any one function, so all that agree with the rough value are pooled. */
static double pooled_slowness(const yardstick *y, uint32_t run, double rough)
{
    double found = 0, usual = 0;
    for (size_t i = 0; i < y->marks.count; i++) {
        const mark *m = &y->marks.at[i];
        double cost = (double)sm_runs_value(y->runs, run, m->function, SM_SELF), expected = rough * m->cost;
        double counting_error = sqrt(expected * y->runs->at[run].sample_cost);
        if (fabs(cost - expected) <= fmax(TOLERANCE * expected, 2 * counting_error)) {
            found += cost;
            usual += m->cost;
        }
    }
    return found > 0 ? found / usual : rough;
}

static double side_factor(const yardstick *y, sm_side side, const double *factors)
{
    memcpy(y->scratch, factors + y->runs->start[side], y->runs->size[side] * sizeof *factors);
    return sm_quantile(y->scratch, y->runs->size[side], 0.5);
}

/* Without counts of calls, a slow-down of most functions looks like a slower machine on which the rest got
 * faster. That would make the whole shrink where it grew, and the simpler story is then the slow-down. */
static void keep_broad_growth(const yardstick *y, double *factors)
{
    double growth = side_median(y, SM_AFTER, 0, SM_TOTAL) / fmax(1, side_median(y, SM_BEFORE, 0, SM_TOTAL));
    double slowness = side_factor(y, SM_BEFORE, factors) / side_factor(y, SM_AFTER, factors);
    if (growth <= 1 + TOLERANCE || slowness <= growth * (1 + TOLERANCE / 3))
        return;
    for (uint32_t run = y->runs->start[SM_AFTER]; run < y->runs->count; run++)
        factors[run] *= slowness;
}

static void measure_runs(const yardstick *y, double *factors)
{
    for (uint32_t run = 0; run < y->runs->count; run++) {
        double slowness = rough_slowness(y, run);
        if (slowness > 0)
            factors[run] =
                1 / (y->runs->at[run].sample_cost > 0 ? pooled_slowness(y, run, slowness) : slowness);
    }
    if (!y->runs->graph.calls.divisor)
        keep_broad_growth(y, factors);
}

sm_status sm_run_speed_factors(const sm_runs *runs, double *factors)
{
    for (uint32_t run = 0; run < runs->count; run++)
        factors[run] = 1;
    if (!runs->is_sampled && !sm_unit_ns(runs->graph.measure.unit))
        return SM_OK;
    yardstick y = {runs, .scratch = SM_NEW_ARRAY(double, (size_t)runs->count + MOST_MARKS)};
    sm_status status = y.scratch ? choose_marks(&y) : SM_ERR_MEMORY;
    /* A run speed that rests on a few samples would add more noise than it takes away. */
    if (!status && y.shared_cost >= FEWEST_SHARED_SAMPLES * runs->at[0].sample_cost)
        measure_runs(&y, factors);
    free(y.scratch);
    SM_VEC_FINI(&y.marks);
    return status;
}
