/* Writing folded stacks, in bytewise order of their lines. */
#ifndef SM_WRITE_FOLDED_H
#define SM_WRITE_FOLDED_H

#include "analysis/tree.h"
#include "io/output.h"

/* The tree must have been built with `folded_names`. Lines of 0, and samples without a stack, are left out.
 */
sm_status sm_write_folded(const sm_tree *tree, sm_output *output, sm_error *error);

#endif
