/* The profile that a recording becomes. */
#ifndef SM_SAMPLING_RECORDING_PROFILE_H
#define SM_SAMPLING_RECORDING_PROFILE_H

#include "sampling/recording.h"

/* Makes the profile one run of all that has been recorded, with the metrics and tables of
 * docs/reference/php.md. It can be called again after more samples. `name` is the source's path. */
sm_status sm_recording_fill_profile(sm_recording *recording, const char *name, const char *producer,
                                    int64_t duration_ns, sm_labels_id labels);

#endif
