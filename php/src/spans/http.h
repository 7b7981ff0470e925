/* Naming the span of an HTTP request. */
#ifndef SM_PHP_SPANS_HTTP_H
#define SM_PHP_SPANS_HTTP_H

#include <php.h>

#include "base/slice.h"

bool sm_http_is_url(sm_slice url);

/* Makes `[http] GET host/route` the next span's name. An empty method is GET. */
void sm_http_name_span(sm_slice method, sm_slice url);

#endif
