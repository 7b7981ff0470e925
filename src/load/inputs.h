/* The first step of loading: reading files into one profile. */
#ifndef SM_LOAD_INPUTS_H
#define SM_LOAD_INPUTS_H

#include "io/paths.h"
#include "load/options.h"

/* Lists the files that the inputs lead to; for none, standard input. */
sm_status sm_inputs_list(const sm_words *inputs, sm_paths *paths, sm_error *error);
bool sm_inputs_have_pipe(const sm_paths *paths);
/* Makes all of them the first operand and the second too, for two sides that each choose from them all. */
sm_status sm_inputs_list_twice(sm_paths *paths, sm_error *error);

/* The caller frees `*profile`, even on failure. Each source's `input` is its position among the paths. */
sm_status sm_inputs_read_files(const sm_load_options *options, const sm_paths *paths, sm_read_options read,
                               sm_profile **profile, sm_error *error);

#endif
