/* Reading one input: the driver owns its bytes and the threads, and calls the format's reader. */
#ifndef SM_READ_DRIVER_H
#define SM_READ_DRIVER_H

#include "io/paths.h"
#include "model/profile.h"
#include "read/options.h"

/* `profile` is new or cleared, and stays so if the input may vanish and has. The options's thread count must
 * not be 0. */
sm_status sm_drive(const sm_path *path, const sm_read_options *options, sm_profile *profile, sm_error *error);

#endif
