/* Writing folded stacks, in bytewise order of their lines. */
#ifndef SM_WRITE_FOLDED_H
#define SM_WRITE_FOLDED_H

#include "io/output.h"
#include "report/query.h"

/* Lines of 0, and samples without a stack, are left out. */
sm_status sm_write_folded(sm_query *query, bool invert, sm_output *output);

#endif
