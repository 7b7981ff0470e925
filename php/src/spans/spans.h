/* Counting and timing the calls that leave PHP: to databases, HTTP servers and caches. */
#ifndef SM_PHP_SPANS_SPANS_H
#define SM_PHP_SPANS_SPANS_H

/* For MINIT, MSHUTDOWN, RINIT and RSHUTDOWN. */
void sm_spans_startup(void);
void sm_spans_shutdown(void);
void sm_spans_begin_request(void);
void sm_spans_end_request(void);

/* The rest serves those. Each of these wraps the built-ins of the extensions that are loaded by now. */
void sm_databases_wrap(void);
void sm_caches_wrap(void);
void sm_curl_wrap(void);
void sm_curl_multi_wrap(void);
void sm_streams_wrap(void);

void sm_databases_end_request(void);
void sm_curl_multi_end_request(void);

#endif
