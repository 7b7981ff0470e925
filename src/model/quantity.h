/* What a metric measures, whatever its format calls it. Only metrics of one quantity add up or compare.
 *
 * A quantity is a word: "wall", "cpu", "delay", "alloc_space", "inuse_space", "memory" (a change in use),
 * "calls", or a hardware event such as "cycles". A count of samples is of what was sampled: "cpu samples". If
 * the input does not say what that was, as folded stacks do not, the quantity is "unknown". Any other
 * metric's is its name.
 *
 * Quantities are worked out from what a .mill file stores, so they are no part of its format. */
#ifndef SM_MODEL_QUANTITY_H
#define SM_MODEL_QUANTITY_H

#include "model/profile.h"

#define SM_SAMPLES_SUFFIX " samples"

/* Gives each metric its quantity. For a profile that has just been read or built. */
sm_status sm_profile_find_quantities(sm_profile *profile);

bool sm_metric_is_unknown(const sm_profile *profile, sm_metric_id metric);

/* The quantity that a metric's name usually stands for: "wall" for "wt", and "cycles" for
 * "cpu_core/cycles/u". */
sm_slice sm_quantity_named(sm_slice name);

#endif
