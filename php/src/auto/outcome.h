/* How a request ended. */
#ifndef SM_PHP_AUTO_OUTCOME_H
#define SM_PHP_AUTO_OUTCOME_H

#include <stdbool.h>

typedef enum sm_outcome {
    SM_OUTCOME_OK,
    SM_OUTCOME_EXCEPTION,
    SM_OUTCOME_FATAL,
    SM_OUTCOME_TIMEOUT,
    SM_OUTCOME_MEMORY_LIMIT,
    SM_OUTCOME_KILLED
} sm_outcome;

/* The value of the label. */
const char *sm_outcome_name(sm_outcome outcome);

/* For MINIT and MSHUTDOWN. */
void sm_outcome_startup(void);
void sm_outcome_shutdown(void);

/* From now on, this thread's first failure is stored there. NULL ends that, with a last look. */
void sm_outcome_watch(_Atomic sm_outcome *outcome);

/* Whether the whole server has kept fewer than so many failed requests lately; if so, this one counts. */
bool sm_outcome_may_keep_failure(unsigned long per_minute);

#endif
