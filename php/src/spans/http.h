/* Naming the span of an HTTP request. */
#ifndef SM_PHP_SPANS_HTTP_H
#define SM_PHP_SPANS_HTTP_H

#include <php.h>

#include "base/slice.h"

bool sm_http_is_url(sm_slice url);

/* Makes `[http] GET host/route` the next span's name. An empty method is GET. */
void sm_http_name_span(sm_slice method, sm_slice url);

/* The same for what a curl handle is set to do. False if that is not HTTP, or is not known. */
bool sm_curl_name_span(const zend_object *handle);

#endif
