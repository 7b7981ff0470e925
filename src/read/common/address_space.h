/* One process's code over time: which file was mapped where, and so which frame an address is.
 *
 * Changes come in order of time, and questions in any order. A mapping replaces what it overlaps, from its
 * own time on. */
#ifndef SM_READ_COMMON_ADDRESS_SPACE_H
#define SM_READ_COMMON_ADDRESS_SPACE_H

#include "read/sink_frames.h"

typedef struct sm_code_mapping {
    sm_mapping mapping;
    sm_string_id function; /* if it is a single function, as JIT compilers report them */
    int64_t from_ns;
    int64_t until_ns; /* the space's own */
} sm_code_mapping;

/* Addresses, up to the next span's, that every mapping has covered either wholly or not at all. */
typedef struct sm_code_span {
    uint64_t start;
    uint32_t newest; /* a layer plus one, or 0 */
} sm_code_span;

/* The mappings of a span are a list, from the newest on. Spans that were one share its tail. */
typedef struct sm_code_layer {
    uint32_t mapping, older;
} sm_code_layer;

typedef struct sm_code_place {
    uint64_t address, mapping;
} sm_code_place;

/* Set the first three, and zero the rest. */
typedef struct sm_address_space {
    sm_sink *sink;
    /* Names the code at an offset in a file, once for each place. Without a name, it is called after the
     * file. */
    sm_status (*name)(void *context, const sm_mapping *mapping, uint64_t offset, sm_string_id *name);
    void *context;

    SM_VEC(sm_code_mapping) mappings;
    SM_VEC(sm_code_span) spans; /* in order */
    SM_VEC(sm_code_layer) layers;
    sm_i64_vec changes; /* their times */
    SM_DICT(sm_code_place) places;
    SM_VEC(sm_frame_id) frames; /* by row of `places` */
} sm_address_space;

sm_status sm_address_space_map(sm_address_space *space, sm_code_mapping mapping);
/* Ends the whole mapping that now holds an address. */
sm_status sm_address_space_unmap(sm_address_space *space, uint64_t address, int64_t ns);

/* The frame is none if nothing is mapped there. Code can run before its mapping is logged, so failing any
 * other it is in the first mapping to come. */
sm_status sm_address_space_frame(sm_address_space *space, uint64_t address, int64_t ns, sm_frame_id *frame);

/* A stretch of time without changes, within which a reader can reuse its stacks. */
typedef struct sm_epoch {
    int64_t from_ns, until_ns;
} sm_epoch;

sm_epoch sm_address_space_epoch(const sm_address_space *space, int64_t ns);

void sm_address_space_fini(sm_address_space *space);

#endif
