/* Finding the calls where a slow-down begins. */
#ifndef SM_ANALYSIS_DIFF_CULPRITS_H
#define SM_ANALYSIS_DIFF_CULPRITS_H

#include "analysis/diff/noise.h"

enum { SM_MAX_CULPRITS = 10 };

typedef enum sm_reason {
    SM_NEW_CALL,
    SM_MORE_CALLS,
    SM_SLOWER,        /* the function's own code costs more */
    SM_MORE_OR_SLOWER /* all that it does costs more, and the profile does not count calls */
} sm_reason;

typedef struct sm_culprit {
    sm_edge call;  /* if the function is to blame whoever calls it, the call that grew most */
    uint32_t item; /* the edge or the function that is to blame */
    sm_reason reason;
    double blame;    /* the growth that it explains, less a margin for doubt */
    double explains; /* in the means; no other culprit explains the same */
} sm_culprit;

typedef struct sm_culprits {
    sm_culprit at[SM_MAX_CULPRITS]; /* likeliest first */
    size_t count;
} sm_culprits;

sm_status sm_culprits_find(sm_culprits *culprits, const sm_noise *noise);

#endif
