/* Exact medians, and verdicts on them. */
#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/run_speed.h"
#include "model/runs.h"

/* The chances of calling noise real: for all functions together, and for the whole in either direction. */
static const double FUNCTIONS_CHANCE = 0.05, WHOLE_CHANCE = 0.02;
static const double OVERDISPERSED = 1.5; /* a factor that counting alone hardly reaches */

typedef struct comparison {
    sm_diff *diff;
    bool normalize;
    int64_t scale; /* medians are stored times this, which keeps halves and shares exact enough */
    __int128_t *scratch;
    double *plain_factors, *equalised_factors;
    sm_noise plain, equalised; /* the runs as they are shown, and at a common speed */
} comparison;

static int compare_values(const void *left, const void *right)
{
    return SM_ORDER(*(const __int128_t *)left, *(const __int128_t *)right);
}

static int64_t whole_of(const sm_runs *runs, uint32_t run)
{
    return sm_runs_value(runs, run, 0, SM_TOTAL);
}

static __int128_t side_median(const comparison *c, sm_side side, uint32_t item, sm_figure figure,
                              bool as_share)
{
    const sm_runs *runs = &c->diff->runs;
    uint32_t count = runs->size[side];
    for (uint32_t i = 0, run = runs->start[side]; i < count; i++, run++) {
        __int128_t value = sm_runs_value(runs, run, item, figure);
        c->scratch[i] = as_share ? sm_divide_rounded(value * c->diff->whole.after, whole_of(runs, run))
                                 : value * c->scale;
    }
    qsort(c->scratch, count, sizeof *c->scratch, compare_values);
    return sm_divide_rounded(c->scratch[(count - 1) / 2] + c->scratch[count / 2], 2);
}

static sm_status find_medians(const comparison *c, uint32_t item, sm_figure figure, bool as_share,
                              sm_medians *medians, sm_error *error)
{
    __int128_t before = side_median(c, SM_BEFORE, item, figure, as_share);
    __int128_t after = side_median(c, SM_AFTER, item, figure, as_share);
    int64_t delta;
    if (__builtin_add_overflow(before, 0, &medians->before) ||
        __builtin_add_overflow(after, 0, &medians->after) || __builtin_sub_overflow(after, before, &delta))
        return sm_fail(error, SM_ERR_LIMIT, "the values are too large to compare exactly");
    return SM_OK;
}

static sm_status choose_scale(comparison *c, const sm_profile *profile, sm_metric_id metric, sm_error *error)
{
    sm_diff *diff = c->diff;
    const sm_runs *runs = &diff->runs;
    c->scale = runs->size[SM_BEFORE] % 2 && runs->size[SM_AFTER] % 2 ? 1 : 2;
    uint64_t largest = (uint64_t)runs->graph.measure.divisor;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        bool is_used = i == metric.row || i == sm_metric_calls_for(profile, metric).row;
        if (is_used && profile->metrics.at[i].magnitude * (uint64_t)runs->scale > largest)
            largest = profile->metrics.at[i].magnitude * (uint64_t)runs->scale;
    }
    for (unsigned places = 0; c->normalize && places < SM_MAX_PLACES; places++)
        c->scale *= largest < (uint64_t)(INT64_MAX / 100 / c->scale) ? 10 : 1;
    diff->measure = runs->graph.measure;
    diff->calls = runs->graph.calls;
    if (__builtin_mul_overflow(diff->measure.divisor, c->scale, &diff->measure.divisor) ||
        __builtin_mul_overflow(diff->calls.divisor, c->scale, &diff->calls.divisor))
        return sm_fail(error, SM_ERR_LIMIT, "the values are too fine to compare exactly");
    return SM_OK;
}

static sm_status find_all_medians(comparison *c, sm_error *error)
{
    sm_diff *diff = c->diff;
    SM_TRY(find_medians(c, 0, SM_TOTAL, false, &diff->whole, error));
    for (uint32_t run = 0; run < diff->runs.count; run++) {
        if (c->normalize && whole_of(&diff->runs, run) <= 0)
            return sm_fail(error, SM_ERR_NOT_FOUND,
                           "cannot compare shares: the total of a run is not above 0");
        c->plain_factors[run] = 1;
    }
    for (uint32_t item = 0; item < diff->runs.item_count; item++) {
        for (sm_figure figure = sm_runs_first_figure(&diff->runs, item); figure < SM_FIGURES; figure++)
            SM_TRY(find_medians(c, item, figure, c->normalize && figure != SM_CALLS,
                                &diff->items[item].of[figure], error));
    }
    return SM_OK;
}

static double growth_of(sm_change change)
{
    return change.before != 0 ? (change.after - change.before) / fabs(change.before)
           : change.after > 0 ? INFINITY
                              : 0;
}

/* A change that the machine's varying speed hides can stand out once the runs are brought to one speed. */
static bool shows_at_common_speed(sm_change equalised, int64_t delta, double chance)
{
    return (equalised.after > equalised.before) == (delta > 0) && sm_change_is_real(equalised, chance);
}

static void judge_whole(const comparison *c)
{
    sm_diff *diff = c->diff;
    sm_change plain = sm_noise_change(&c->plain, 0, SM_TOTAL),
              equalised = sm_noise_change(&c->equalised, 0, SM_TOTAL);
    int64_t delta = sm_medians_delta(diff->whole);
    diff->verdict = SM_REAL;
    if (sm_change_is_real(plain, WHOLE_CHANCE))
        diff->sure_growth = INFINITY;
    else if (delta && shows_at_common_speed(equalised, delta, WHOLE_CHANCE))
        diff->sure_growth = growth_of(equalised);
    else
        diff->verdict = SM_NOISE;
}

static bool has_changed(const comparison *c, uint32_t function, sm_figure figure, double chance)
{
    int64_t delta = sm_medians_delta(c->diff->items[function].of[figure]);
    return delta && (sm_change_is_real(sm_noise_change(&c->plain, function, figure), chance) ||
                     shows_at_common_speed(sm_noise_change(&c->equalised, function, figure), delta, chance));
}

static void judge_functions(const comparison *c)
{
    /* Bonferroni's correction: each function has two figures, and each is looked at in two ways. */
    double chance = FUNCTIONS_CHANCE / (4.0 * c->diff->runs.function_count);
    for (uint32_t function = 1; function < c->diff->runs.function_count; function++) {
        bool is_real =
            has_changed(c, function, SM_SELF, chance) || has_changed(c, function, SM_TOTAL, chance);
        c->diff->items[function].verdict = is_real ? SM_REAL : SM_NOISE;
    }
}

/* From here on both comparisons are of shares, which allow for a run's speed whatever its length. */
static sm_status look_at_shares(comparison *c)
{
    const sm_runs *runs = &c->diff->runs;
    for (uint32_t run = 0; run < runs->count; run++) {
        c->plain_factors[run] = (double)c->diff->whole.after / (double)c->scale / (double)whole_of(runs, run);
        c->equalised_factors[run] = c->plain_factors[run];
    }
    sm_noise_fini(&c->plain);
    sm_noise_fini(&c->equalised);
    SM_TRY(sm_noise_init(&c->plain, runs, c->plain_factors));
    return sm_noise_init(&c->equalised, runs, c->equalised_factors);
}

/* Overdispersion upsets the measure of the runs' speed too, and their totals are then the better one. */
static sm_status find_culprits(comparison *c)
{
    const sm_runs *runs = &c->diff->runs;
    double overdispersion;
    SM_TRY(sm_overdispersion(&c->equalised, &overdispersion));
    if (overdispersion > OVERDISPERSED && whole_of(runs, SM_BEFORE) > 0 && whole_of(runs, SM_AFTER) > 0) {
        c->equalised_factors[SM_BEFORE] = c->equalised_factors[SM_AFTER] * (double)whole_of(runs, SM_AFTER) /
                                          (double)whole_of(runs, SM_BEFORE);
        SM_TRY(sm_overdispersion(&c->equalised, &overdispersion));
    }
    return sm_culprits_find(&c->diff->culprits, &c->equalised, overdispersion);
}

static sm_status judge(comparison *c)
{
    const sm_runs *runs = &c->diff->runs;
    SM_TRY(sm_run_speed_factors(runs, c->equalised_factors));
    SM_TRY(sm_noise_init(&c->plain, runs, c->plain_factors));
    SM_TRY(sm_noise_init(&c->equalised, runs, c->equalised_factors));
    if (sm_noise_is_known(runs) && !c->diff->options.is_of_shares)
        judge_whole(c);
    if (c->normalize)
        SM_TRY(look_at_shares(c));
    if (sm_noise_is_known(runs))
        judge_functions(c);
    return find_culprits(c);
}

static sm_status compare(comparison *c, const sm_profile *profile, sm_metric_id metric, sm_error *error)
{
    const sm_runs *runs = &c->diff->runs;
    c->diff->items = SM_NEW_ARRAY(sm_diff_item, runs->item_count);
    c->scratch = SM_NEW_ARRAY(__int128_t, runs->count);
    if (!c->diff->items || !c->scratch)
        return SM_ERR_MEMORY;
    SM_TRY(choose_scale(c, profile, metric, error));
    SM_TRY(find_all_medians(c, error));
    return judge(c);
}

sm_status sm_diff_build(sm_diff *diff, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_diff_options *options, sm_error *error)
{
    *diff = (sm_diff){.options = *options};
    SM_TRY(sm_runs_build(&diff->runs, profile, functions, metric, options->sides));
    for (sm_side side = 0; side < SM_SIDES; side++)
        diff->profiles[side] = sm_profile_size_of_runs(profile, options->sides[side]);
    double *factors = SM_NEW_ARRAY(double, 2 * (size_t)diff->runs.count);
    if (!factors)
        return SM_ERR_MEMORY;
    comparison c = {diff, options->normalize, .plain_factors = factors,
                    .equalised_factors = factors + diff->runs.count};
    sm_status status = compare(&c, profile, metric, error);
    sm_noise_fini(&c.plain);
    sm_noise_fini(&c.equalised);
    free(c.scratch);
    free(factors);
    return status;
}

void sm_diff_fini(sm_diff *diff)
{
    sm_runs_fini(&diff->runs);
    free(diff->items);
    diff->items = NULL;
}

bool sm_diff_exceeds(const sm_diff *diff, sm_decimal percent)
{
    int64_t hundred = 100 * sm_power_of_ten(percent.places);
    if ((__int128_t)sm_medians_delta(diff->whole) * hundred <=
        (__int128_t)sm_magnitude(diff->whole.before) * percent.digits)
        return false;
    bool has_spread = diff->runs.size[SM_BEFORE] > 1 && diff->runs.size[SM_AFTER] > 1;
    return !has_spread || diff->sure_growth > (double)percent.digits / (double)hundred;
}
