/* What is known of a CurlHandle. */
#ifndef SM_PHP_SPANS_CURL_H
#define SM_PHP_SPANS_CURL_H

#include <php.h>

/* Makes the request that it is set to send the next span's name. False if that is not HTTP, or is not known.
 */
bool sm_curl_name_span(const zend_object *handle);

/* As curl_getinfo(), but no debugger or profiler sees a call that the program did not make. The caller owns
 * the result, which is null if that function is disabled. */
void sm_curl_get_info(zend_object *handle, zend_long option, zval *result);

#endif
