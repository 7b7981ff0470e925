/* Testing a change against the run-to-run spread and the counting error of samples. */
#ifndef SM_ANALYSIS_DIFF_NOISE_H
#define SM_ANALYSIS_DIFF_NOISE_H

#include "analysis/diff/runs.h"

/* How much costs of some size usually vary between runs. */
typedef struct sm_usual_noise {
    double size;
    double dispersion; /* variance over size */
} sm_usual_noise;

/* One way to look at the runs: each one's costs are multiplied by its factor. Calls are not. */
typedef struct sm_noise {
    const sm_runs *runs;
    const double *factors;
    SM_VEC(sm_usual_noise) usual; /* by size; empty if there are too few runs or functions */
    double *scratch;
} sm_noise;

typedef struct sm_change {
    double before, after; /* medians */
    double error;         /* the standard error of their difference; 0 if nothing is known of it */
    double freedom;
} sm_change;

/* Borrows both. Call sm_noise_fini() whether or not this succeeds. */
sm_status sm_noise_init(sm_noise *noise, const sm_runs *runs, const double *factors);
void sm_noise_fini(sm_noise *noise);

sm_change sm_noise_change(const sm_noise *noise, uint32_t item, sm_figure figure);

/* Whether noise alone makes a change this large, either way, less often than `chance`. */
bool sm_change_is_real(sm_change change, double chance);

/* Two single runs that were not sampled say nothing of their noise. */
static inline bool sm_noise_is_known(const sm_runs *runs)
{
    return runs->is_sampled || runs->count > SM_SIDES;
}

/* Overdispersion is the noise of two single sampled runs, beyond that of counting. This gives what the error
 * of a growth must be multiplied by; 1 for any other runs.
 *
 * Samples come in bursts when the machine pauses or the timer is coarse, and one run a side has no spread to
 * show it. Noise shrinks functions as much as it grows them, though, so those that shrank measure it. */
sm_status sm_overdispersion(const sm_noise *noise, double *factor);

#endif
