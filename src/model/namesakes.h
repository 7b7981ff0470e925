/* Recognising a function again in a later input, although paths and lines change with each deploy.
 *
 * A name that means one function on each side matches, wherever it is. Several functions of one name are
 * paired by the longest common end of their paths, which must cover the file's name, and then by the
 * nearest line. Two functions of one input never become one. */
#ifndef SM_MODEL_NAMESAKES_H
#define SM_MODEL_NAMESAKES_H

#include "model/import.h"

/* An index of the receiving profile's distinct functions by name. A zeroed one is empty. */
typedef struct sm_namesakes {
    sm_u32_vec newest; /* by name: the last such function */
    sm_u32_vec older;  /* by function: the one before it with that name */
} sm_namesakes;

/* After a merge: decides the identity of each function that it added to importer->to. */
sm_status sm_namesakes_match(sm_namesakes *namesakes, sm_importer *importer);
void sm_namesakes_fini(sm_namesakes *namesakes);

#endif
