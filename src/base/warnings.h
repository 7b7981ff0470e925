/* What is worth saying beside an answer. Only a front end shows it. */
#ifndef SM_BASE_WARNINGS_H
#define SM_BASE_WARNINGS_H

#include "base/pool.h"

/* Each distinct text, in order. A zeroed list is empty; sm_pool_fini() frees it. */
typedef sm_pool sm_warnings;

/* A warning for which there is no memory is lost. */
void sm_warn(sm_warnings *warnings, const char *format, ...) SM_PRINTF(2, 3);
void sm_warnings_add(sm_warnings *warnings, const sm_warnings *more);

#endif
