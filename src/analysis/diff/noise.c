/* Welch's test on the means of two sides' batches. A few runs say little of one function's variance,
 * so it is blended with that of functions of like cost, and it is never less than the counting error. */
#include "analysis/diff/noise.h"

#include <math.h>

#include "analysis/diff/statistics.h"

enum {
    FEWEST_PEERS = 2,
    PEERS = 32,       /* costs that make one entry of the usual noise */
    PEERS_FREEDOM = 6 /* what that entry counts for, beside a function's own runs */
};

/* Values that vary far less than counts do are no counts. So many degrees of freedom can show that, within a
 * factor. */
enum { FEWEST_FREEDOM = 4, COUNTING_LEEWAY = 8 };

/* A batch strays if the variance is this many times as large with it. Without peers, a few batches can agree
 * that well by chance, so it takes more. */
enum { STRAY = 2, LONE_STRAY = 20 };

static sm_spread side_spread(const sm_noise *noise, sm_side side, const double *batches, sm_figure figure,
                             bool trims)
{
    const sm_side_costs *own = &noise->costs->sides[side];
    double values[SM_MAX_BATCHES];
    for (uint32_t i = 0, batch = own->first; i < own->count; i++, batch++)
        values[i] = batches[batch] * (figure == SM_CALLS ? 1 : noise->factors[batch]);
    return sm_spread_of(values, own->count, trims ? own->count / 5 : 0);
}

/* What the variance of a cost is usually in proportion to: a count's to itself, and a time's to its square.
 */
static double variance_scale(const sm_noise *noise, double size)
{
    return noise->costs->method == SM_SAMPLED ? fabs(size) : size * size;
}

static int compare_sizes(const void *left, const void *right)
{
    const sm_usual_noise *a = left, *b = right;
    return a->size != b->size ? SM_ORDER(a->size, b->size) : SM_ORDER(a->dispersion, b->dispersion);
}

/* Replaces each PEERS entries with one, or all if they are fewer. Variances are skewed, so their upper
 * quartile is near their mean. */
static void summarise_peers(sm_noise *noise)
{
    size_t count = noise->usual.count, size = count < PEERS ? count : PEERS,
           groups = count < FEWEST_PEERS ? 0 : count / size;
    if (groups)
        qsort(noise->usual.at, count, sizeof *noise->usual.at, compare_sizes);
    for (size_t group = 0; group < groups; group++) {
        const sm_usual_noise *peers = noise->usual.at + count % size + group * size;
        double dispersions[PEERS];
        for (size_t i = 0; i < size; i++)
            dispersions[i] = peers[i].dispersion;
        noise->usual.at[group] = (sm_usual_noise){peers[size - 1].size, sm_quantile(dispersions, size, 0.75)};
    }
    noise->usual.count = groups;
}

sm_status sm_noise_init(sm_noise *noise, const sm_costs *costs, const double *factors, bool is_equalised)
{
    *noise = (sm_noise){costs, factors, is_equalised, .widening = 1, .counting = 1};
    for (uint32_t batch = 0; batch < costs->batch_count; batch++) {
        sm_side side = sm_costs_side_of(costs, batch);
        noise->mean_factors[side] += factors[batch] / costs->sides[side].count;
    }
    double found = 0, counted = 0, freedom = 0;
    for (uint32_t function = 1; sm_costs_have_spread(costs) && function < costs->function_count; function++) {
        for (sm_side side = 0; side < SM_SIDES; side++) {
            sm_spread self =
                side_spread(noise, side, sm_costs_batches(costs, function, SM_SELF), SM_SELF, true);
            double size = fabs(self.centre);
            if (self.freedom <= 0 || size <= 0)
                continue;
            SM_TRY(SM_VEC_PUSH(&noise->usual,
                               (sm_usual_noise){size, self.variance / variance_scale(noise, size)}));
            found += self.freedom * self.variance / size;
            counted += self.freedom * costs->sides[side].sample_cost;
            freedom += self.freedom;
        }
    }
    if (freedom >= FEWEST_FREEDOM && counted > 0)
        noise->counting = fmin(1, COUNTING_LEEWAY * found / counted);
    summarise_peers(noise);
    return SM_OK;
}

void sm_noise_fini(sm_noise *noise)
{
    SM_VEC_FINI(&noise->usual);
}

static void blend_with_peers(const sm_noise *noise, sm_spread *spread)
{
    size_t low = 0, high = noise->usual.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (noise->usual.at[middle].size < fabs(spread->centre))
            low = middle + 1;
        else
            high = middle;
    }
    double usual = noise->usual.at[low].dispersion * variance_scale(noise, spread->centre);
    double blend =
        (spread->freedom * spread->variance + PEERS_FREEDOM * usual) / (spread->freedom + PEERS_FREEDOM);
    /* Some functions are erratic by nature, and calm peers must not hide that. */
    spread->variance = fmax(blend, spread->variance);
    spread->freedom += PEERS_FREEDOM;
}

/* The plain mean is the surer unless some batch strays, as after a pause of the machine. */
static sm_spread best_spread(const sm_noise *noise, sm_side side, const double *batches, sm_figure figure,
                             bool has_peers)
{
    sm_spread both[2];
    for (int trims = 0; trims < 2; trims++) {
        both[trims] = side_spread(noise, side, batches, figure, trims);
        if (has_peers && both[trims].freedom > 0)
            blend_with_peers(noise, &both[trims]);
    }
    return both[both[0].variance > (has_peers ? STRAY : LONE_STRAY) * both[1].variance];
}

/* The variance of one batch that comes from the coarseness of its measurement alone. */
static double least_variance(const sm_noise *noise, sm_side side, double cost)
{
    const sm_side_costs *own = &noise->costs->sides[side];
    double sample_cost = own->sample_cost * noise->mean_factors[side];
    if (sample_cost > 0)
        return sample_cost * fmax(cost * noise->counting, sample_cost);
    /* A clock can be off by a tick. */
    return noise->costs->method == SM_TIMED ? 1 / own->runs_in_batch : 0;
}

sm_change sm_noise_change(const sm_noise *noise, uint32_t item, sm_figure figure)
{
    const sm_costs *costs = noise->costs;
    const double *batches = sm_costs_batches(costs, item, figure);
    if (!batches) {
        const double *factors = figure == SM_CALLS ? (const double[]){1, 1} : noise->mean_factors;
        return (sm_change){sm_costs_mean(costs, SM_BEFORE, item, figure) * factors[SM_BEFORE],
                           sm_costs_mean(costs, SM_AFTER, item, figure) * factors[SM_AFTER], INFINITY,
                           INFINITY};
    }
    bool has_peers = figure != SM_CALLS && item && noise->usual.count;
    sm_spread sides[SM_SIDES] = {best_spread(noise, SM_BEFORE, batches, figure, has_peers),
                                 best_spread(noise, SM_AFTER, batches, figure, has_peers)};
    sm_change change = {sides[SM_BEFORE].centre, sides[SM_AFTER].centre, 0, INFINITY};
    /* The slowest runs are strays by nature, and can be slow for different reasons. So all of them count, and
     * the question is whether usual runs could look like that. */
    if (costs->comparison->is_of_slowest && sides[SM_BEFORE].freedom > 0) {
        change.after = sm_costs_mean(costs, SM_AFTER, item, figure) *
                       (figure == SM_CALLS ? 1 : noise->mean_factors[SM_AFTER]);
        sides[SM_AFTER].freedom = 0;
    }
    /* A sampler's ticks are regular: chance decides where they fall, but hardly how many there are. */
    double counted = item || noise->is_equalised ? fabs(change.before + change.after) / 2 : 0;
    double variance = 0,
           doubts[SM_SIDES] = {0}; /* by the side whose spread is used, as Welch and Satterthwaite have it */
    for (sm_side side = 0; side < SM_SIDES; side++) {
        /* A single run is taken to vary as the other side's do. */
        sm_side like = sides[side].freedom > 0 ? side : !side;
        sm_spread spread = sides[like];
        spread.variance *= costs->sides[like].runs_in_batch / costs->sides[side].runs_in_batch;
        double least = figure == SM_CALLS ? 0 : least_variance(noise, side, counted);
        variance += fmax(spread.variance, least) / costs->sides[side].count;
        /* The counting error is known; only what exceeds it is estimated from the runs. */
        double estimated = fmax(0, spread.variance - least) / costs->sides[side].count;
        if (estimated > 0)
            doubts[like] += estimated / sqrt(spread.freedom);
    }
    change.error = sqrt(variance) * (figure == SM_CALLS || change.before == 0 ? 1 : noise->widening);
    if (doubts[SM_BEFORE] > 0 || doubts[SM_AFTER] > 0)
        change.freedom = pow(variance / hypot(doubts[SM_BEFORE], doubts[SM_AFTER]), 2);
    return change;
}

sm_change sm_change_widened(sm_change change, double error)
{
    double own = change.error;
    change.error = hypot(own, error);
    change.freedom = own > 0 ? change.freedom * pow(change.error / own, 4) : INFINITY;
    return change;
}

bool sm_change_is_real(sm_change change, double chance)
{
    double difference = change.after - change.before;
    /* Factors are rounded, so equal costs can differ in their last digits. */
    if (fabs(difference) <= 1e-12 * fabs(change.before))
        return false;
    return change.error == 0 || sm_student_tails(difference / change.error, change.freedom) < chance;
}
