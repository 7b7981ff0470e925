/* The first step of loading: reading files or a store into one profile. */
#ifndef SM_LOAD_INPUTS_H
#define SM_LOAD_INPUTS_H

#include "io/paths.h"
#include "load/options.h"
#include "store/store.h"

/* Lists the files that the inputs lead to; for none, standard input. */
sm_status sm_inputs_list(const sm_words *inputs, sm_paths *paths, sm_error *error);
bool sm_inputs_have_pipe(const sm_paths *paths);

/* The caller frees `*profile`, even on failure. Each source's `input` is its position among the paths, or a
 * store's side. */
sm_status sm_inputs_read_files(const sm_load_options *options, const sm_paths *paths, sm_read_options read,
                               sm_profile **profile, sm_error *error);
sm_status sm_inputs_read_store(const sm_load_options *options, sm_read_options read, sm_profile **profile,
                               sm_profile_counts *label_counts, sm_error *error);

#endif
