/* Recognising a function again in a later input, although paths and lines change with each deploy.
 *
 * A name that means one function on each side matches, wherever it is. Several functions of one name are
 * paired by the longest common end of their paths, which must cover the file's name, and then by the
 * linker's name and the nearest line. Two functions of one input never become one: a match is undone if a
 * later input has both. */
#ifndef SM_MODEL_FUNCTION_MATCHING_H
#define SM_MODEL_FUNCTION_MATCHING_H

#include "model/import.h"

/* How many whole components two paths share at their ends, up to 256; two absent paths share one. */
int64_t sm_paths_common_end(sm_slice a, sm_slice b);

/* An index of the receiving profile's distinct functions by name. A zeroed one is empty. */
typedef struct sm_function_matcher {
    sm_u32_vec newest; /* by name: the last such function */
    sm_u32_vec older;  /* by function: the one before it with that name */

    bool has_matches;

    /* Room for the work. Entries are dated by `clock`, so that a small input need not clear them all. */
    uint64_t clock;
    SM_VEC(struct sm_suitor) suitors;      /* by function */
    SM_VEC(struct sm_name_count) incoming; /* by name */
    SM_VEC(struct sm_function_use) uses;   /* of the incoming input */
    SM_VEC(uint64_t) reached;              /* by stack of the incoming input */
} sm_function_matcher;

/* After a merge: decides the identity of each function that it added to importer->to. */
sm_status sm_function_matcher_run(sm_function_matcher *matcher, sm_importer *importer);
void sm_function_matcher_fini(sm_function_matcher *matcher);

#endif
