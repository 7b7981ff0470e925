/* Seeing through dispatchers.
 *
 * When an application gets its first hook, the framework's code that calls hooks runs for the first time
 * too. It looks new, but the hook is what was added. */
#ifndef SM_ANALYSIS_DIFF_DISPATCH_H
#define SM_ANALYSIS_DIFF_DISPATCH_H

#include "analysis/diff/growth.h"

/* Given a new edge, returns the edge below it by which a dispatcher hands almost all its cost to new
 * code, or 0 if its callee is no dispatcher. */
uint32_t sm_dispatched_call(const sm_growth *growth, uint32_t edge);

#endif
