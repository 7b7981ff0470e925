/* --weights. */
#ifndef SM_CLI_WEIGHTS_H
#define SM_CLI_WEIGHTS_H

#include "io/paths.h"

/* Leaves a whole number for each file. `text` has a weight for each named input, or for each file. */
sm_status sm_weights_parse(sm_i64_vec *weights, const char *text, const sm_paths *paths, sm_error *error);

#endif
