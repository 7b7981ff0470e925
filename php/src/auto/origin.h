/* What the server says of the current request. */
#ifndef SM_PHP_AUTO_ORIGIN_H
#define SM_PHP_AUTO_ORIGIN_H

#include <php.h>

/* False for the request in which OPcache preloads, which runs in the server's master process. */
bool sm_origin_is_real(void);

/* Whether the header, the cookie or, on the command line, the environment holds `secret`. */
bool sm_origin_has_trigger(const char *secret);

/* These add strings and integers to `labels`, by key: all that is known at the start, and what is known only
 * later. */
void sm_origin_label_start(HashTable *labels, const char *service);
void sm_origin_label_status(HashTable *labels);

#endif
