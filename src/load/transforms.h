/* The steps of loading that change functions and stacks. */
#ifndef SM_LOAD_TRANSFORMS_H
#define SM_LOAD_TRANSFORMS_H

#include "load/options.h"
#include "symbols/catalog.h"
#include "transform/selection.h"

/* Names bare addresses from the catalog's files. */
sm_status sm_load_symbols(const sm_load_options *options, const sm_catalog *catalog, sm_profile *profile,
                          sm_warnings *warnings);

/* Applies all the later transforms, but the options' frames only if `filters_frames`. It may replace the
 * profile. */
sm_status sm_load_transforms(const sm_load_options *options, sm_estimating how, bool filters_frames,
                             sm_profile **profile, sm_warnings *warnings, sm_error *error);

#endif
