/* The extension's entry: PHP's life cycle, passed on to each part. */
#include <php.h>

zend_module_entry stackmill_module_entry = {
    STANDARD_MODULE_HEADER, "stackmill", NULL, NULL, NULL, NULL, NULL, NULL, SM_VERSION, STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(stackmill)
