/* What one timed run a side can show of a function's own cost.
 *
 * A pause of the machine lands in some function, and looks just like slower code. So wall time alone shows
 * nothing. CPU time has no pauses: it can show a growth that is far beyond how much the other functions
 * moved. */
#ifndef SM_ANALYSIS_DIFF_SINGLE_RUNS_H
#define SM_ANALYSIS_DIFF_SINGLE_RUNS_H

#include "analysis/diff/growth.h"

typedef struct sm_single_runs {
    bool are_timed; /* the sides are single runs, measured by a clock */
    const sm_growth *growth;
    double *cpu_growth; /* by function, in the compared metric's unit; NULL if it can show nothing */
    double scatter;
} sm_single_runs;

/* Borrows the growth. Call sm_single_runs_fini() whether or not this succeeds. */
sm_status sm_single_runs_init(sm_single_runs *single, const sm_growth *growth);
void sm_single_runs_fini(sm_single_runs *single);

/* How much of this growth of a function's self cost may be noise that no test has seen; perhaps all. */
double sm_single_runs_doubt(const sm_single_runs *single, uint32_t function, double amount);

#endif
