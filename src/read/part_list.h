/* Finding, in a list of inputs, the files that are the parts of one run of the PHP sampler. */
#ifndef SM_READ_PART_LIST_H
#define SM_READ_PART_LIST_H

#include "io/paths.h"

/* Leaves one path for each such run, in the place of its first file, and gives it `part_files`. A run of one
 * file gets those only while it goes on. Operands from `later_operand` on are another side of a comparison,
 * whose files are kept apart from the rest. */
sm_status sm_paths_group_parts(sm_paths *paths, size_t later_operand, sm_error *error);

#endif
