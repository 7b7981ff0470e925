/* Profiling a request, or each job of a worker, because the settings ask for it. */
#ifndef SM_PHP_AUTO_REQUEST_H
#define SM_PHP_AUTO_REQUEST_H

#include <php.h>

/* For MINIT and MSHUTDOWN. */
void sm_request_startup(void);
void sm_request_shutdown(void);

/* For RINIT and RSHUTDOWN. */
void sm_request_begin(void);
void sm_request_end(void);

PHP_FUNCTION(stackmill_label);
PHP_FUNCTION(stackmill_begin);
PHP_FUNCTION(stackmill_end);
PHP_FUNCTION(stackmill_flush);

/* The one that is being sampled on this thread, or NULL. */
struct sm_php_run *sm_request_run(void);
/* Whether there is one, or a later job can be. */
bool sm_request_may_be_sampled(void);

#endif
