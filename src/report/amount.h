/* Values as people read them: 12.3 ms, 4.1 MiB, 1,234. */
#ifndef SM_REPORT_AMOUNT_H
#define SM_REPORT_AMOUNT_H

#include "model/metric.h"

/* Times and sizes keep three figures or so. Anything else is exact, and has no unit after it. */
void sm_buffer_amount(sm_buffer *buffer, int64_t value, const sm_measure *measure);

/* "12.3%", or "-" if the whole is 0. */
void sm_buffer_share(sm_buffer *buffer, int64_t part, int64_t whole);

#endif
