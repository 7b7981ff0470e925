/* What is known of an input's runs comes from all its detail, while a question needs only some. So the driver
 * reads more than it was asked for, and here that is used and then dropped, before the input is merged. */
#ifndef SM_READ_RUN_DETAIL_H
#define SM_READ_RUN_DETAIL_H

#include "io/paths.h"
#include "read/format.h"

/* What a reader of this format is to keep. If `where` is gone from it, the filter waits for the next call. */
sm_read_options sm_run_detail_widen(const sm_read_options *wanted, const sm_format *format);

/* Takes a profile that was read with the options `used` to what was `wanted`. A filter that was applied on
 * the way has kept the runs apart if `used` does. SM_ERR_LIMIT may have no message. */
sm_status sm_run_detail_settle(sm_profile *profile, const sm_path *path, const sm_read_options *wanted,
                               const sm_read_options *used, sm_error *error);

#endif
