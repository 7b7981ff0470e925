/* The noise of two single sampled runs, beyond that of counting.
 *
 * Samples come in bursts when the machine pauses or the timer is coarse, and one run a side has no spread to
 * show it. But bursts shake most functions, and a change of the code only some. */
#ifndef SM_ANALYSIS_DIFF_OVERDISPERSION_H
#define SM_ANALYSIS_DIFF_OVERDISPERSION_H

#include "analysis/diff/noise.h"

/* Gives what the error of a growth must be multiplied by; 1 for any other runs. */
sm_status sm_overdispersion(const sm_noise *noise, double *factor);

#endif
