/* Pushing the profiles of one store into another. They keep their services, times, labels, ids, namesakes and
 * extras, and lose only the secrets that an earlier release let in. The old store is left as it is. */
#ifndef SM_STORE_MOVE_H
#define SM_STORE_MOVE_H

#include "store/origins.h"
#include "store/push.h"

/* Fails if the push would set labels or a time, or if its service is not among several that the origins have.
 * That service is then the only one to move; where there is just one, it is its new name. */
sm_status sm_move_check(const sm_push *push, const sm_origins *origins, sm_error *error);

/* After that check. Like sm_push_run(), but for the push's functions, which are not called. */
sm_status sm_move_run(sm_push *push, const sm_origins *origins, sm_error *error);

#endif
