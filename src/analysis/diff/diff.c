/* The means, and verdicts on them. */
#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/overdispersion.h"
#include "analysis/diff/run_speed.h"

/* The chances of calling noise real: for all functions together, and for the whole in either direction. */
static const double FUNCTIONS_CHANCE = 0.05, WHOLE_CHANCE = 0.01;
static const double OVERDISPERSED = 1.5; /* a factor that counting alone hardly reaches */
/* A machine's speed drifts, and runs that follow each other share it. So however many there are, this much of
 * a change that is common to all functions may be the machine's. */
static const double LEAST_DRIFT = 0.025;
enum { FEW_FUNCTIONS = 16 };           /* too few to tell a change of all from a change of some */
static const double CLEAR_DROP = 0.25; /* of a function's cost, where there is no test */

typedef struct judging {
    sm_diff *diff;
    const sm_costs *costs;
    double plain_factors[SM_SIDES * SM_MAX_BATCHES], equalised_factors[SM_SIDES * SM_MAX_BATCHES];
    sm_noise plain, equalised; /* the runs as they are shown, and at a common speed */
    sm_change whole, whole_at_common_speed;
    double improvement; /* what the functions that surely got cheaper have saved */
} judging;

/* A mean keeps six decimal places, or as many as leave room to compare it. */
static void choose_scale(sm_diff *diff)
{
    const sm_costs *costs = &diff->costs;
    double largest = fmax((double)costs->measure.divisor, (double)costs->calls.divisor);
    for (uint32_t item = 0; item < costs->item_count; item++) {
        for (unsigned i = 0; i < SM_SIDES * SM_FIGURES; i++)
            largest = fmax(largest, fabs(sm_costs_mean(costs, i % SM_SIDES, item, i / SM_SIDES)));
    }
    bool has_fractions =
        diff->comparison.normalize || costs->sides[SM_BEFORE].size > 1 || costs->sides[SM_AFTER].size > 1;
    diff->scale = 1;
    for (unsigned places = 0; has_fractions && places < SM_MAX_PLACES; places++)
        diff->scale *= largest * (double)diff->scale < 0x1p62 / 100 ? 10 : 1;
    diff->measure = costs->measure;
    diff->calls = costs->calls;
    diff->measure.divisor *= diff->scale;
    diff->calls.divisor *= diff->scale;
}

static sm_status find_means(const sm_diff *diff, uint32_t item, sm_figure figure, bool as_share,
                            sm_means *means)
{
    const sm_side_costs *sides = diff->costs.sides;
    __int128_t before = sm_cost_figure(sides[SM_BEFORE].sums.at[item], figure),
               after = sm_cost_figure(sides[SM_AFTER].sums.at[item], figure);
    if (as_share)
        before = sm_divide_rounded(before * diff->whole.after, sides[SM_BEFORE].sums.at[0].total);
    else if (diff->scale > 1 || sides[SM_BEFORE].size > 1)
        before = sm_divide_rounded(before * diff->scale, sides[SM_BEFORE].size);
    if (diff->scale > 1 || sides[SM_AFTER].size > 1)
        after = sm_divide_rounded(after * diff->scale, sides[SM_AFTER].size);
    int64_t delta;
    return __builtin_add_overflow(before, 0, &means->before) ||
                   __builtin_add_overflow(after, 0, &means->after) ||
                   __builtin_sub_overflow(after, before, &delta)
               ? SM_ERR_LIMIT
               : SM_OK;
}

static sm_status find_all_means(sm_diff *diff, sm_error *error)
{
    const sm_costs *costs = &diff->costs;
    bool normalize = diff->comparison.normalize;
    if (normalize &&
        (costs->sides[SM_BEFORE].sums.at[0].total <= 0 || costs->sides[SM_AFTER].sums.at[0].total <= 0))
        return sm_fail(error, SM_ERR_NOT_FOUND, "cannot compare shares: the total of a side is not above 0");
    if (!(diff->items = SM_NEW_ARRAY(sm_diff_item, costs->item_count)))
        return SM_ERR_MEMORY;
    choose_scale(diff);
    sm_status status = find_means(diff, 0, SM_TOTAL, false, &diff->whole);
    for (uint32_t item = 0; !status && item < costs->item_count; item++) {
        for (sm_figure figure = sm_costs_first_figure(costs, item); !status && figure < SM_FIGURES; figure++)
            status = find_means(diff, item, figure, normalize && figure != SM_CALLS,
                                &diff->items[item].of[figure]);
    }
    return status ? sm_fail(error, status, SM_TOO_LARGE_TO_COMPARE) : SM_OK;
}

/* The tests pass over stray runs and the means do not, so they must agree on the direction. */
static bool bears_out(sm_change change, int64_t delta, double chance)
{
    return delta && (change.after > change.before) == (delta > 0) && sm_change_is_real(change, chance);
}

/* A change that the machine's varying speed hides can stand out once the runs are brought to one speed. */
static bool has_changed(const judging *j, uint32_t function, sm_figure figure, double chance)
{
    int64_t delta = sm_means_delta(j->diff->items[function].of[figure]);
    return delta && (bears_out(sm_noise_change(&j->plain, function, figure), delta, chance) ||
                     bears_out(sm_noise_change(&j->equalised, function, figure), delta, chance));
}

static void judge_functions(judging *j)
{
    bool has_spread = sm_costs_have_spread(j->costs);
    /* Bonferroni's correction: each function has two figures, and each is looked at in two ways. */
    double chance = FUNCTIONS_CHANCE / (4.0 * j->costs->function_count);
    for (uint32_t function = 1; function < j->costs->function_count; function++) {
        sm_diff_item *item = &j->diff->items[function];
        sm_means self = item->of[SM_SELF];
        bool is_real = has_spread ? has_changed(j, function, SM_SELF, chance)
                                  : (double)self.after < (1 - CLEAR_DROP) * (double)self.before;
        if (is_real && self.after < self.before)
            j->improvement -= (double)sm_means_delta(self) / (double)j->diff->scale;
        if (has_spread)
            item->verdict = is_real || has_changed(j, function, SM_TOTAL, chance) ? SM_REAL : SM_NOISE;
    }
}

static double share_of(double amount, double whole)
{
    return whole != 0 ? amount / fabs(whole) : amount > 0 ? INFINITY : 0;
}

/* By how much it can have grown at most, within two errors. */
static double most_growth(sm_change change)
{
    return share_of(change.after - change.before + 2 * change.error, change.before);
}

static double explained(const sm_diff *diff)
{
    double sum = 0;
    for (size_t i = 0; i < diff->culprits.count; i++)
        sum += diff->culprits.at[i].explains;
    return sum;
}

/* There are three witnesses: the whole as it was measured, the whole at a common speed, and the culprits. The
 * last can show a growth that is lost in the noise of everything else, if the other two allow it. */
static void judge_whole(const judging *j)
{
    sm_diff *diff = j->diff;
    int64_t delta = sm_means_delta(diff->whole);
    sm_change common = j->whole_at_common_speed;
    double of_culprits = fmin(share_of(explained(diff) - j->improvement,
                                       (double)diff->items[0].of[SM_TOTAL].before / (double)diff->scale),
                              fmin(most_growth(j->whole), most_growth(common)));
    bool is_plain = bears_out(j->whole, delta, WHOLE_CHANCE),
         is_common = bears_out(common, delta, WHOLE_CHANCE);
    double measured = share_of((double)delta, (double)diff->whole.before);
    diff->sure_growth = is_plain    ? measured
                        : is_common ? fmin(measured, share_of(common.after - common.before, common.before))
                                    : 0;
    diff->sure_growth = fmax(diff->sure_growth, is_plain && delta < 0 ? 0 : of_culprits);
    diff->verdict =
        is_plain || is_common || (of_culprits > 0 && measured >= of_culprits / 2) ? SM_REAL : SM_NOISE;
}

/* Together the culprits explain no more than the whole grew, and what improvements have saved meanwhile. If
 * most of their growth is lost in the noise of the rest, they still explain no more than the parts that grew:
 * their stacks, or in edge data the functions. */
static void bound_culprits(const judging *j)
{
    sm_diff *diff = j->diff;
    double sum = explained(diff), most = sm_profile_has_edges(j->costs->profile) ? 0 : sum;
    for (uint32_t function = 1;
         function < j->costs->function_count && sm_profile_has_edges(j->costs->profile); function++)
        most += fmax(0, (double)sm_means_delta(diff->items[function].of[SM_SELF]) / (double)diff->scale);
    double net = (double)sm_means_delta(diff->items[0].of[SM_TOTAL]) / (double)diff->scale + j->improvement;
    most = net >= sum / 2 ? fmin(net, most) : most;
    for (size_t i = 0; sum > most && i < diff->culprits.count; i++)
        diff->culprits.at[i].explains *= most / sum;
    diff->culprits.count *= most > 0;
}

/* From here on both comparisons are of shares, which allow for a run's speed whatever its length. */
static sm_status look_at_shares(judging *j)
{
    const double *wholes = sm_costs_batches(j->costs, 0, SM_TOTAL);
    for (uint32_t batch = 0; batch < j->costs->batch_count; batch++)
        j->equalised_factors[batch] = j->plain_factors[batch] =
            wholes[batch] > 0 ? sm_costs_mean(j->costs, SM_AFTER, 0, SM_TOTAL) / wholes[batch] : 1;
    sm_noise_fini(&j->plain);
    sm_noise_fini(&j->equalised);
    SM_TRY(sm_noise_init(&j->plain, j->costs, j->plain_factors, false));
    return sm_noise_init(&j->equalised, j->costs, j->equalised_factors, true);
}

/* Overdispersion upsets the measure of the runs' speed too, and their totals are then the better one. */
static sm_status allow_for_overdispersion(judging *j)
{
    const double *wholes = sm_costs_batches(j->costs, 0, SM_TOTAL);
    double overdispersion;
    SM_TRY(sm_overdispersion(&j->equalised, &overdispersion));
    if (overdispersion <= OVERDISPERSED || wholes[SM_BEFORE] <= 0 || wholes[SM_AFTER] <= 0)
        return SM_OK;
    j->equalised_factors[SM_BEFORE] = j->equalised_factors[SM_AFTER] * wholes[SM_AFTER] / wholes[SM_BEFORE];
    sm_noise_fini(&j->equalised);
    return sm_noise_init(&j->equalised, j->costs, j->equalised_factors, true);
}

/* On a machine that is unsteady within a side, the drift can be as large as that. */
static double drift(const judging *j)
{
    double squares = 0;
    for (uint32_t batch = 0; batch < j->costs->batch_count; batch++)
        squares += pow(
            j->equalised_factors[batch] / j->equalised.mean_factors[sm_costs_side_of(j->costs, batch)] - 1,
            2);
    return fmax(LEAST_DRIFT, sqrt(squares / j->costs->batch_count));
}

static sm_status judge(judging *j)
{
    const sm_costs *costs = j->costs;
    for (uint32_t batch = 0; batch < costs->batch_count; batch++)
        j->plain_factors[batch] = 1;
    double widening;
    SM_TRY(sm_run_speed_factors(costs, j->equalised_factors, &widening));
    SM_TRY(sm_noise_init(&j->plain, costs, j->plain_factors, false));
    SM_TRY(sm_noise_init(&j->equalised, costs, j->equalised_factors, true));
    j->equalised.widening = widening;
    j->whole = sm_noise_change(&j->plain, 0, SM_TOTAL);
    j->whole_at_common_speed = sm_noise_change(&j->equalised, 0, SM_TOTAL);
    if (costs->method != SM_COUNTED && costs->function_count > FEW_FUNCTIONS)
        j->whole = sm_change_widened(j->whole, drift(j) * j->whole.before);
    if (j->diff->comparison.normalize)
        SM_TRY(look_at_shares(j));
    judge_functions(j);
    SM_TRY(allow_for_overdispersion(j));
    SM_TRY(sm_culprits_find(&j->diff->culprits, &j->equalised));
    if (sm_costs_have_spread(costs) && !j->diff->comparison.is_of_shares)
        judge_whole(j);
    bound_culprits(j);
    return SM_OK;
}

sm_status sm_diff_build(sm_diff *diff, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_comparison *comparison, unsigned threads,
                        sm_error *error)
{
    *diff = (sm_diff){.comparison = *comparison};
    SM_TRY(sm_costs_build(&diff->costs, profile, functions, metric, &diff->comparison, threads));
    SM_TRY(find_all_means(diff, error));
    judging j = {diff, .costs = &diff->costs};
    sm_status status = comparison->judges_nothing ? SM_OK : judge(&j);
    sm_noise_fini(&j.plain);
    sm_noise_fini(&j.equalised);
    return status;
}

void sm_diff_fini(sm_diff *diff)
{
    sm_costs_fini(&diff->costs);
    free(diff->items);
    diff->items = NULL;
}

bool sm_diff_total_exceeds(const sm_diff *diff, sm_decimal percent)
{
    return (__int128_t)sm_means_delta(diff->whole) * 100 * sm_power_of_ten(percent.places) >
           (__int128_t)sm_magnitude(diff->whole.before) * percent.digits;
}

bool sm_diff_exceeds(const sm_diff *diff, sm_decimal percent)
{
    bool has_spread = diff->costs.sides[SM_BEFORE].count > 1 && diff->costs.sides[SM_AFTER].count > 1;
    return has_spread
               ? diff->sure_growth > (double)percent.digits / (double)(100 * sm_power_of_ten(percent.places))
               : sm_diff_total_exceeds(diff, percent);
}
