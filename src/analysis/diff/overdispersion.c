/* Comparing how far functions moved with how far counting alone would move them. */
#include "analysis/diff/overdispersion.h"

#include <math.h>

#include "analysis/diff/statistics.h"

enum {
    FEWEST_SAMPLES = 8, /* in both runs together, for a function to have a say */
    FEWEST_FUNCTIONS = 16,
    /* This many may have moved by any amount, and count only as the next. A slow-down takes its callees
       along. */
    SPARED_SHRUNK = 2,
    SPARED_GROWN = 6
};

/* Counting puts this share of the functions more than COUNTING_MOVE errors down. A slow-down cannot move
 * that place, so the estimate may be no more than LEEWAY times what it suggests. */
static const double SHARE = 0.125, COUNTING_MOVE = 1.15, LEEWAY = 3;

/* The change of a function's own cost in units of its error; false if it has too few samples. */
static bool find_score(const sm_noise *noise, uint32_t function, double *score, double *error)
{
    sm_change self = sm_noise_change(noise, function, SM_SELF);
    *error = self.error;
    *score = self.error > 0 ? (self.after - self.before) / self.error : 0;
    return self.error > 0 && self.before + self.after >= self.error * sqrt(FEWEST_SAMPLES);
}

static double measure(const sm_noise *noise, double *scores)
{
    size_t count = 0;
    double error, score, found[2] = {0}, expected = 0;
    for (uint32_t function = 1; function < noise->costs->function_count; function++)
        count += find_score(noise, function, &scores[count], &error);
    if (count < FEWEST_FUNCTIONS)
        return 1;
    double most = LEEWAY * -sm_quantile(scores, count, SHARE) / COUNTING_MOVE;
    for (uint32_t function = 1; function < noise->costs->function_count; function++) {
        if (!find_score(noise, function, &score, &error))
            continue;
        double change = fmin(scores[count - 1 - SPARED_GROWN], fmax(score, scores[SPARED_SHRUNK])) * error;
        found[change > 0] += change * change;
        expected += error * error / 2;
    }
    return fmax(1, fmin(most, sqrt(fmax(found[0], found[1]) / expected)));
}

sm_status sm_overdispersion(const sm_noise *noise, double *factor)
{
    *factor = 1;
    if (noise->costs->method != SM_SAMPLED || sm_costs_have_spread(noise->costs))
        return SM_OK;
    double *scores = SM_NEW_ARRAY(double, noise->costs->function_count);
    if (!scores)
        return SM_ERR_MEMORY;
    *factor = measure(noise, scores);
    free(scores);
    return SM_OK;
}
