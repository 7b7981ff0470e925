/* Paths for I/O events. Only the call that opens a file names it; later ones give its descriptor. */
#ifndef SM_READ_FORMATS_GPROFNG_DESCRIPTORS_H
#define SM_READ_FORMATS_GPROFNG_DESCRIPTORS_H

#include "model/profile.h"

typedef struct sm_gprofng_io_call {
    int64_t ts;
    int64_t original_fd; /* the one that it duplicates, or -1 */
    uint32_t row;
} sm_gprofng_io_call;

typedef struct sm_gprofng_descriptors {
    SM_VEC(sm_gprofng_io_call) calls; /* of one process, in any order */
    SM_DICT(int64_t) numbers;
    sm_i64_vec paths; /* cells, by row of `numbers` */
} sm_gprofng_descriptors;

/* Fills in the paths in the calls' rows of the I/O table. */
sm_status sm_gprofng_descriptors_name(sm_gprofng_descriptors *descriptors, sm_profile *profile,
                                      sm_events *table);
void sm_gprofng_descriptors_fini(sm_gprofng_descriptors *descriptors);

#endif
