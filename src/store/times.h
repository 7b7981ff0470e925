/* Times as users write and read them, in seconds since 1970. */
#ifndef SM_STORE_TIMES_H
#define SM_STORE_TIMES_H

#include "base/buffer.h"
#include "base/dates.h"

/* Reads `now`, an age such as `90s`, `15m`, `2h`, `30d` or `1w`, seconds since 1970 (after `@`, unless they
 * have ten digits), or a date such as `2026-03-01`, `2026-03-01 14:30` or `2026-03-01T14:30:05Z`, which is
 * local time unless it names a zone. The result is brought within 0 and SM_STORE_END_S. */
sm_status sm_time_parse(sm_slice text, int64_t now_s, int64_t *time_s, sm_error *error);

/* Appends it as `2026-03-01T14:30:05Z`. */
void sm_time_print(sm_buffer *buffer, int64_t time_s);

#endif
