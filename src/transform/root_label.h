/* Putting each sample or run under a frame that is named by one of its labels. */
#ifndef SM_TRANSFORM_ROOT_LABEL_H
#define SM_TRANSFORM_ROOT_LABEL_H

#include "model/metric.h"

/* The frame becomes the outermost, except that XHProf's main() stays first and is followed by
 * "__script::VALUE", as in xhprof_lib. The key "source" is also the input's path, if runs are apart. */
sm_status sm_profile_root_label(sm_profile *profile, sm_slice key, sm_error *error);

#endif
