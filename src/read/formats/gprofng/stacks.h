/* data.frameinfo: each call stack, stored once under the key that events give. */
#ifndef SM_READ_FORMATS_GPROFNG_STACKS_H
#define SM_READ_FORMATS_GPROFNG_STACKS_H

#include "read/formats/gprofng/space.h"

/* Addresses, leaf first, which another piece may continue toward the root. */
typedef struct sm_gprofng_piece {
    size_t first, count; /* in `addresses` */
    uint64_t link;       /* 0: none */
    uint64_t visit;      /* the last walk that passed here */
} sm_gprofng_piece;

typedef struct sm_gprofng_stacks {
    sm_gprofng_space *space;
    sm_i64_vec addresses;
    SM_DICT(uint64_t) piece_ids, keys;
    SM_VEC(sm_gprofng_piece) pieces; /* by row of `piece_ids` */
    sm_i64_vec piece_of_key;         /* ids, by row of `keys` */
    sm_u32_vec chain;
    uint64_t walks;
} sm_gprofng_stacks;

/* Reads the file that the space's sink names. `space` is set, and the rest is zeroed. */
sm_status sm_gprofng_stacks_read(sm_gprofng_stacks *stacks);
void sm_gprofng_stacks_fini(sm_gprofng_stacks *stacks);

/* Interns a stack. One that is missing, or has broken links, is damage and goes as far as it is known. */
sm_status sm_gprofng_stacks_resolve(sm_gprofng_stacks *stacks, uint64_t key, uint32_t epoch,
                                    sm_stack_id *stack);

#endif
