/* A loop whose rounds are independent, on the pipeline's threads. */
#ifndef SM_BASE_PARALLEL_H
#define SM_BASE_PARALLEL_H

#include "base/pipeline.h"

/* Calls `work` for each part below `count`. It can fail only in ways that need no message. */
sm_status sm_parallel_for(unsigned threads, size_t count, sm_status (*work)(void *context, size_t part),
                          void *context);

#endif
