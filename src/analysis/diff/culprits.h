/* Finding the calls where a slow-down begins. */
#ifndef SM_ANALYSIS_DIFF_CULPRITS_H
#define SM_ANALYSIS_DIFF_CULPRITS_H

#include "analysis/diff/suspects.h"

enum { SM_MAX_CULPRITS = 10 };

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
