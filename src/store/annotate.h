/* Making a file's profile ready for a store: its service, labels, times and ids. */
#ifndef SM_STORE_ANNOTATE_H
#define SM_STORE_ANNOTATE_H

#include "store/push.h"

/* The batch comes with only `profile`, which was read with everything but events. It gets one stored profile
 * for each run, or none if there is neither a value nor a service. `file_time_s` is for a profile that has no
 * time. */
sm_status sm_annotate(sm_batch *batch, const sm_push *push, const char *name, int64_t file_time_s,
                      sm_error *error);

#endif
