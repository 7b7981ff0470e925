/* `[span]`: stackmill_span(). */
#ifndef SM_PHP_SPANS_OWN_SPAN_H
#define SM_PHP_SPANS_OWN_SPAN_H

#include <php.h>

PHP_FUNCTION(stackmill_span);

#endif
