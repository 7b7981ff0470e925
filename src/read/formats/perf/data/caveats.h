/* What to say of a recording once it is read: its damage, and what would give a better one. */
#ifndef SM_READ_FORMATS_PERF_DATA_CAVEATS_H
#define SM_READ_FORMATS_PERF_DATA_CAVEATS_H

#include "read/formats/perf/data/waits.h"

/* Bad records, cuts and losses. */
sm_status sm_perf_tell_damage(sm_sink *sink, const sm_perf_order *order);
/* Binaries that have changed, are missing or lack debug information. */
sm_status sm_perf_tell_symbols(const sm_perf_names *names);
/* `walks` counts the samples by sm_perf_walk. */
sm_status sm_perf_tell_stacks(sm_sink *sink, const uint64_t *walks);
sm_status sm_perf_tell_waits(const sm_perf_waits *waits);

#endif
