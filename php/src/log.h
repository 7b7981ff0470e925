/* Lines in PHP's error log. */
#ifndef SM_PHP_LOG_H
#define SM_PHP_LOG_H

#include "base/error.h"

/* For PHP's thread. A line is written once by a whole server: what is wrong will be wrong for the next
 * request too. */
void sm_log_once(const char *format, ...) SM_PRINTF(1, 2);

#endif
