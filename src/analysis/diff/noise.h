/* Testing a change against the run-to-run spread and the counting error of samples. */
#ifndef SM_ANALYSIS_DIFF_NOISE_H
#define SM_ANALYSIS_DIFF_NOISE_H

#include "analysis/diff/costs.h"

/* How much costs of some size usually vary between runs. */
typedef struct sm_usual_noise {
    double size;
    double dispersion; /* variance over size, or for times over its square */
} sm_usual_noise;

/* One way to look at the batches: each one's costs are multiplied by its factor. Calls are not. */
typedef struct sm_noise {
    const sm_costs *costs;
    const double *factors;
    bool is_equalised;            /* they bring the batches to one speed */
    SM_VEC(sm_usual_noise) usual; /* by size; empty if there are too few runs or functions */
    double widening;              /* of the errors of costs; 1 unless the caller sets it */
    double mean_factors[SM_SIDES];
    double counting; /* how much of a count's variance the values can have: 1, unless they are too steady */
} sm_noise;

typedef struct sm_change {
    double before, after; /* means, without any batches that stray */
    double error;         /* the standard error of their difference; 0 if nothing is known of it */
    double freedom;
} sm_change;

/* Borrows both. Call sm_noise_fini() whether or not this succeeds. */
sm_status sm_noise_init(sm_noise *noise, const sm_costs *costs, const double *factors, bool is_equalised);
void sm_noise_fini(sm_noise *noise);

sm_change sm_noise_change(const sm_noise *noise, uint32_t item, sm_figure figure);

/* With one more source of error, whose size is known. */
sm_change sm_change_widened(sm_change change, double error);

/* Whether noise alone makes a change this large, either way, less often than `chance`. */
bool sm_change_is_real(sm_change change, double chance);

#endif
