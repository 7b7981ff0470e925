/* Each function and each call is a suspect: how much of the open growth can it answer for, beyond noise?
 *
 * Counts of calls tell where growth begins: at a call made more often than its caller's own calls account
 * for, or in a function whose own code costs more each time. Without counts, it begins where it is
 * sharpest: above that place it is diluted by unchanged work, and below it is divided. */
#ifndef SM_ANALYSIS_DIFF_SUSPECTS_H
#define SM_ANALYSIS_DIFF_SUSPECTS_H

#include "analysis/diff/single_runs.h"

typedef enum sm_reason {
    SM_NEW_CALL,
    SM_MORE_CALLS,
    SM_SLOWER,        /* the function's own code costs more */
    SM_MORE_OR_SLOWER /* all that it does costs more, and the profile does not count calls */
} sm_reason;

/* Zeroed if it is innocent. */
typedef struct sm_suspect {
    uint32_t item;
    sm_reason reason;
    double amount, doubt;
    double fit; /* the best is named first */
} sm_suspect;

/* It must not move. */
typedef struct sm_suspects {
    const sm_costs *costs;
    sm_growth growth;
    sm_single_runs single;
    bool has_files; /* so a function without one is a built-in */
    double overdispersion;
    double least;  /* growth worth naming */
    double chance; /* of a false alarm, for one suspect */
    double *own;   /* by function: the part of its growth that does not come from new callers */
    double *kept;  /* by function: the part of its added calls' cost that dropped calls do not offset */
} sm_suspects;

/* Borrows the noise. Call sm_suspects_fini() whether or not this succeeds. */
sm_status sm_suspects_init(sm_suspects *s, const sm_noise *noise);
void sm_suspects_fini(sm_suspects *s);

sm_suspect sm_suspect_self(const sm_suspects *s, uint32_t function);
sm_suspect sm_suspect_total(const sm_suspects *s, uint32_t function);
sm_suspect sm_suspect_call(const sm_suspects *s, uint32_t edge);

#endif
