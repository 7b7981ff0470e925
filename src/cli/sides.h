/* Loading the two sides of a comparison: BEFORE AFTER, or BEFORE... --vs AFTER... */
#ifndef SM_CLI_SIDES_H
#define SM_CLI_SIDES_H

#include "analysis/diff/runs.h"
#include "cli/session.h"

/* In place of sm_session_load(). The profile keeps its runs apart, and has one name for each function. */
sm_status sm_session_load_sides(sm_session *session, sm_run_range sides[SM_SIDES]);

#endif
