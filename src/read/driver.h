/* Reading one input: the driver owns its bytes and the threads, and calls the format's reader. */
#ifndef SM_READ_DRIVER_H
#define SM_READ_DRIVER_H

#include <stdatomic.h>

#include "io/paths.h"
#include "model/profile.h"
#include "read/options.h"

/* What inputs that are read together share. */
typedef struct sm_input_set {
    const sm_paths *paths;
    atomic_int spare_threads;
} sm_input_set;

/* `profile` is new or cleared. It gets no source if the input is skipped, but perhaps a note that says why.
 * `set` is NULL for an only input; otherwise the profile is only to be merged from. The options's thread
 * count must not be 0. */
sm_status sm_drive(const sm_path *path, sm_input_set *set, const sm_read_options *options,
                   sm_profile *profile, sm_error *error);

#endif
