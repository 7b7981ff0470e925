/* Reading any number of inputs into one profile. */
#ifndef SM_READ_READ_H
#define SM_READ_READ_H

#include "io/paths.h"
#include "model/profile.h"
#include "read/options.h"

/* The inputs add up. On success the caller owns `*profile`; on failure it is NULL. */
sm_status sm_read(const sm_paths *paths, const sm_read_options *options, sm_profile **profile,
                  sm_error *error);

#endif
