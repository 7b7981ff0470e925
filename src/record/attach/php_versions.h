/* The versions of PHP that can be read from outside, and where each keeps things. To add one, run
 * tests/php/test_attach.py with its headers: the test prints the row. */
#ifndef SM_RECORD_ATTACH_PHP_VERSIONS_H
#define SM_RECORD_ATTACH_PHP_VERSIONS_H

#include <sys/stat.h>

#include "sampling/zend_layout.h"

#define SM_PHP_VERSIONS "8.1 to 8.5"

enum { SM_OLDEST_MODULE_API = 20210902 };

typedef struct sm_php_version {
    uint32_t module_api; /* ZEND_MODULE_API_NO, which changes whenever a layout may */
    sm_zend_layout layout;
} sm_php_version;

/* Offsets in bytes that are the same in all of them. The first four tell the version of an older PHP too. */
enum {
    SM_ZEND_HASH_DATA_AT = 16,
    SM_ZEND_MODULE_API_AT = 4,
    SM_ZEND_MODULE_ZTS_AT = 9,
    SM_ZEND_MODULE_VERSION_AT = 88,
    SM_ZEND_IN_COMPILATION_AT = 81,                     /* in zend_compiler_globals */
    SM_ZEND_BAILOUT_AT = 416,                           /* in zend_executor_globals */
    SM_ZEND_REQUEST_TIME_AT = 296 + sizeof(struct stat) /* in sapi_globals_struct, which holds one */
};

/* NULL if it is not known. */
const sm_php_version *sm_php_version_find(uint32_t module_api);

#endif
