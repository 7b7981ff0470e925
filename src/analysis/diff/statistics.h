/* The statistics that a comparison needs. They decide verdicts only: no printed figure comes from here. */
#ifndef SM_ANALYSIS_DIFF_STATISTICS_H
#define SM_ANALYSIS_DIFF_STATISTICS_H

#include <stddef.h>

typedef struct sm_spread {
    double centre;
    double variance; /* of one value, as it bears on the centre */
    double freedom;  /* degrees of freedom of the variance; 0 for a single value */
} sm_spread;

/* These two sort their values, of which there must be at least one. */
double sm_quantile(double *values, size_t count, double share);
/* The mean without the `trimmed` highest and lowest values, and its variance by Yuen's method. At least two
 * must be left, if there were two. */
sm_spread sm_spread_of(double *values, size_t count, size_t trimmed);

/* The chance that Student's t lies this far from 0, on either side. */
double sm_student_tails(double t, double freedom);

#endif
