/* A process's address space over time, from map.xml: turns addresses into frames. */
#ifndef SM_READ_FORMATS_GPROFNG_SPACE_H
#define SM_READ_FORMATS_GPROFNG_SPACE_H

#include "read/formats/gprofng/archive.h"
#include "read/sink.h"

/* The ELF files that all processes of an experiment share. Each is opened when a frame first needs it. */
typedef struct sm_gprofng_objects {
    const char *folder;
    SM_DICT(sm_string_id) paths;
    SM_VEC(sm_gprofng_object) list; /* by row of `paths` */
    sm_buffer text;
} sm_gprofng_objects;

typedef struct sm_gprofng_segment {
    uint64_t start, size, file_offset;
    int64_t from_ns, until_ns; /* from the process's start */
    sm_string_id path;
    sm_string_id function; /* if it is a single function that no file holds, as in the vdso */
} sm_gprofng_segment;

typedef struct sm_gprofng_place {
    uint64_t address, epoch;
} sm_gprofng_place;

/* An epoch is a stretch of time in which no code is mapped or unmapped. */
typedef struct sm_gprofng_space {
    sm_sink *sink;
    sm_gprofng_objects *objects;
    SM_VEC(sm_gprofng_segment) segments;
    sm_i64_vec epochs; /* when each starts; the first at INT64_MIN */
    SM_DICT(sm_gprofng_place) places;
    SM_VEC(sm_frame_id) frames; /* by row of `places` */
} sm_gprofng_space;

/* Reads the file that the sink names. `sink` and `objects` are set, and the rest is zeroed. */
sm_status sm_gprofng_space_read(sm_gprofng_space *space);
void sm_gprofng_space_fini(sm_gprofng_space *space);
void sm_gprofng_objects_fini(sm_gprofng_objects *objects);

uint32_t sm_gprofng_space_epoch(const sm_gprofng_space *space, int64_t ns);
sm_status sm_gprofng_space_frame(sm_gprofng_space *space, uint64_t address, uint32_t epoch,
                                 sm_frame_id *frame);

#endif
