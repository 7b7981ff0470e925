/* How fast the machine was in each run.
 *
 * Most of the noise in timings is common to a whole run: a busy neighbour, another clock speed, a longer
 * recording. Most functions do not change between two versions, so their costs measure it. */
#ifndef SM_ANALYSIS_DIFF_RUN_SPEED_H
#define SM_ANALYSIS_DIFF_RUN_SPEED_H

#include "analysis/diff/costs.h"

/* Stores for each batch the factor that brings its costs to the common speed. All are 1 if the metric does
 * not depend on speed, or if there are too few functions to tell. Each function helps to measure the speed,
 * which hides some of its own noise, so its error must then be multiplied by `*widening`. */
sm_status sm_run_speed_factors(const sm_costs *costs, double *factors, double *widening);

#endif
