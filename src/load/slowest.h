/* The sides of `diff --slowest`: each page's slowest runs against its others. */
#ifndef SM_LOAD_SLOWEST_H
#define SM_LOAD_SLOWEST_H

#include "analysis/diff/slow_labels.h"
#include "base/number.h"
#include "base/warnings.h"

/* Puts the costliest `percent` of each page's runs on the later side, and the rest on the earlier. Each side
 * gets at least one, so a page with a single run is dropped. The runs must have their ids and labels. */
sm_status sm_slowest_choose(sm_profile *profile, sm_metric_id metric, sm_decimal percent,
                            sm_slow_labels *labels, sm_warnings *warnings, sm_error *error);

#endif
