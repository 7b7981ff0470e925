/* A pprof file's mappings, functions and locations, turned into frames. */
#ifndef SM_READ_FORMATS_PPROF_LOCATIONS_H
#define SM_READ_FORMATS_PPROF_LOCATIONS_H

#include "read/formats/pprof/drop.h"

enum { SM_PPROF_NEAR_FRAMES = 3 };

/* Its frames are the real function and then those inlined into it. */
typedef struct sm_pprof_location {
    uint32_t frames[SM_PPROF_NEAR_FRAMES]; /* if there are more, the first is their start in `far_frames` */
    uint32_t count;
} sm_pprof_location;

typedef struct sm_pprof_function {
    sm_function function;
    bool is_dropped;
} sm_pprof_function;

/* A zeroed one is empty. */
typedef struct sm_pprof_locations {
    sm_pprof_ids ids;
    SM_VEC(sm_pprof_location) locations;
    sm_u32_vec far_frames;
    /* By location, up to the last that has a dropped function: 0, or one more than the frames above that. */
    sm_u32_vec drops;

    sm_pprof_ids mapping_ids, function_ids;
    SM_VEC(sm_mapping_id) mappings;
    SM_VEC(sm_pprof_function) functions;
    sm_pprof_drop drop;
    sm_pprof_messages lines;
    sm_buffer name;
} sm_pprof_locations;

sm_status sm_pprof_locations_read(sm_pprof_locations *all, sm_pprof_file *file);
void sm_pprof_locations_fini(sm_pprof_locations *all);

#endif
