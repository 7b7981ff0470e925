/* What the server says of the current request. */
#ifndef SM_PHP_AUTO_ORIGIN_H
#define SM_PHP_AUTO_ORIGIN_H

#include "labels.h"
#include "model/run_parts.h"

/* False for the request in which OPcache preloads, which runs in the server's master process. */
bool sm_origin_is_real(void);
bool sm_origin_is_web(void);

/* Whether the header, the cookie or, on the command line, the environment holds the trigger. So may
 * $_SERVER and $_COOKIE, which some workers set for each job. */
bool sm_origin_has_trigger(void);
/* Names the run in a header of the reply, if there is one and it is not too late. */
void sm_origin_announce(const char *run_id);

/* Adds all the labels that are known at the start. */
void sm_origin_label(sm_php_labels *labels, const char *service);
/* The reply's; 0 on the command line. */
int sm_origin_status(void);

/* From a valid W3C `traceparent`; otherwise empty. */
void sm_origin_find_trace_id(char id[SM_TRACE_ID_DIGITS + 1]);

#endif
