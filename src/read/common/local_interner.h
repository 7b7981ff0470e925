/* A lexer's own numbering of the texts that it meets. Hashing and comparing them happens in parallel;
 * the join works out once what each stands for, and from then on only indexes an array. */
#ifndef SM_READ_COMMON_LOCAL_INTERNER_H
#define SM_READ_COMMON_LOCAL_INTERNER_H

#include "base/pool.h"

/* A zeroed lexicon is empty. */
typedef struct sm_lexicon {
    sm_pool words;
    sm_u32_vec meanings; /* by word; the join's to set, and 0 until it does */
} sm_lexicon;

static inline void sm_lexicon_fini(sm_lexicon *lexicon)
{
    sm_pool_fini(&lexicon->words);
    SM_VEC_FINI(&lexicon->meanings);
}

/* Call before lexing a batch. Starts afresh if the input seems never to repeat itself. */
static inline void sm_lexicon_begin(sm_lexicon *lexicon)
{
    enum { MAX_HELD_BYTES = 32 * 1024 * 1024 };
    if (lexicon->words.bytes.held_bytes > MAX_HELD_BYTES)
        sm_lexicon_fini(lexicon);
}

/* Call after lexing a batch. */
static inline sm_status sm_lexicon_end(sm_lexicon *lexicon)
{
    return SM_VEC_COVER(&lexicon->meanings, lexicon->words.count);
}

#endif
