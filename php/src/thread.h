/* Describes the calling PHP thread to the stack walker. */
#ifndef SM_PHP_THREAD_H
#define SM_PHP_THREAD_H

#include "sampling/zend_thread.h"

/* For MINIT and MSHUTDOWN: the hooks that mark garbage collection and compiling. */
void sm_thread_startup(void);
void sm_thread_shutdown(void);
/* For RINIT. */
void sm_thread_begin_request(void);

/* For another thread to read, until this request ends. */
sm_zend_thread sm_thread_for_helper(void);
/* For this thread to read. It has the root and the marks of `like`, unless that is NULL. */
sm_zend_thread sm_thread_for_itself(const sm_zend_thread *like);

#endif
