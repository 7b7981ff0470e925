/* A lexer's own numbering of the texts that it meets. Hashing and comparing them happens in parallel;
 * the join works out once what each stands for, and from then on only indexes an array. */
#ifndef SM_READ_COMMON_LOCAL_INTERNER_H
#define SM_READ_COMMON_LOCAL_INTERNER_H

#include "base/pool.h"

/* A zeroed interner is empty. */
typedef struct sm_local_interner {
    sm_pool words;
    sm_u32_vec meanings; /* by word; the join's to set, and 0 until it does */
} sm_local_interner;

static inline void sm_local_interner_fini(sm_local_interner *interner)
{
    sm_pool_fini(&interner->words);
    SM_VEC_FINI(&interner->meanings);
}

/* Call before lexing a batch. Starts afresh if the input seems never to repeat itself. */
static inline void sm_local_interner_begin(sm_local_interner *interner)
{
    enum { MAX_HELD_BYTES = 32 * 1024 * 1024 };
    if (interner->words.bytes.held_bytes > MAX_HELD_BYTES)
        sm_local_interner_fini(interner);
}

/* Call after lexing a batch. */
static inline sm_status sm_local_interner_end(sm_local_interner *interner)
{
    return SM_VEC_COVER(&interner->meanings, interner->words.count);
}

#endif
