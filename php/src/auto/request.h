/* Profiling a request because the settings ask for it. */
#ifndef SM_PHP_AUTO_REQUEST_H
#define SM_PHP_AUTO_REQUEST_H

#include <php.h>

/* For RINIT and RSHUTDOWN. */
void sm_request_begin(void);
void sm_request_end(void);

/* What php/stubs/stackmill.php declares. */
extern const zend_function_entry sm_request_functions[];

#endif
