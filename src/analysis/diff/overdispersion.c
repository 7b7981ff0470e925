/* Comparing how far functions shrank with how far counting alone would shrink them. */
#include "analysis/diff/overdispersion.h"

#include <math.h>

#include "analysis/diff/statistics.h"

enum {
    FEWEST_SAMPLES = 8, /* in both runs together, for a function to have a say */
    FEWEST_FUNCTIONS = 16,
    SPARED = 2 /* this many may have shrunk by any amount, and count only as the next */
};

/* Overdispersion shakes most functions, and an improvement only some. Counting puts this share of them more
 * than COUNTING_DROP errors down; the estimate may be no more than LEEWAY times what that place suggests. */
static const double SHARE = 0.125, COUNTING_DROP = 1.15, LEEWAY = 3;

/* The change of a function's own cost in units of its error; false if it has too few samples. */
static bool find_score(sm_change self, double *score)
{
    *score = self.error > 0 ? (self.after - self.before) / self.error : 0;
    return self.error > 0 && self.before + self.after >= self.error * sqrt(FEWEST_SAMPLES);
}

static double measure(const sm_noise *noise, double *scores)
{
    size_t count = 0;
    for (uint32_t function = 1; function < noise->runs->function_count; function++)
        count += find_score(sm_noise_change(noise, function, SM_SELF), &scores[count]);
    if (count < FEWEST_FUNCTIONS)
        return 1;
    double most = LEEWAY * -sm_quantile(scores, count, SHARE) / COUNTING_DROP, found = 0, expected = 0;
    for (uint32_t function = 1; function < noise->runs->function_count; function++) {
        sm_change self = sm_noise_change(noise, function, SM_SELF);
        double score;
        if (!find_score(self, &score))
            continue;
        double drop = fmin(0, fmax(score, scores[SPARED])) * self.error;
        found += drop * drop;
        expected += self.error * self.error / 2;
    }
    return fmax(1, fmin(most, sqrt(found / expected)));
}

sm_status sm_overdispersion(const sm_noise *noise, double *factor)
{
    *factor = 1;
    if (!noise->runs->is_sampled || noise->runs->count > SM_SIDES)
        return SM_OK;
    double *scores = SM_NEW_ARRAY(double, noise->runs->function_count);
    if (!scores)
        return SM_ERR_MEMORY;
    *factor = measure(noise, scores);
    free(scores);
    return SM_OK;
}
