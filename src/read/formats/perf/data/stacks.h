/* From a sample's call chain, or its copy of the stack, to sites. It runs on any thread. */
#ifndef SM_READ_FORMATS_PERF_DATA_STACKS_H
#define SM_READ_FORMATS_PERF_DATA_STACKS_H

#include "read/formats/perf/data/batch.h"

typedef struct sm_perf_walking {
    const sm_perf_header *header;
    sm_perf_module *nowhere;
    bool keeps_addresses; /* otherwise all that are nowhere are one site */
} sm_perf_walking;

/* Sets the batch's sites, and what its entries say of them. */
sm_status sm_perf_find_stacks(const sm_perf_walking *how, sm_perf_batch *batch);

#endif
