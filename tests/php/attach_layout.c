/* Compares what `record --pid` believes of a version of PHP with that version's headers. It prints the
 * version's row for src/record/attach/php_versions.c, and fails unless the table has that row. */
#include <php.h>

#include <SAPI.h>
#include <zend_generators.h>

#include "record/attach/php_versions.h"

#define SAME(ours, type, field) _Static_assert((ours) == offsetof(type, field), #field)

SAME(SM_ZEND_HASH_DATA_AT, HashTable, arData);
SAME(SM_ZEND_MODULE_API_AT, zend_module_entry, zend_api);
SAME(SM_ZEND_MODULE_ZTS_AT, zend_module_entry, zts);
SAME(SM_ZEND_MODULE_VERSION_AT, zend_module_entry, version);
SAME(SM_ZEND_IN_COMPILATION_AT, zend_compiler_globals, in_compilation);
SAME(SM_ZEND_BAILOUT_AT, zend_executor_globals, bailout);
SAME(SM_ZEND_REQUEST_TIME_AT, sapi_globals_struct, global_request_time);

int main(void)
{
    const sm_zend_layout layout = SM_ZEND_LAYOUT_OF_HEADERS;
    uint16_t offsets[sizeof layout / sizeof(uint16_t)];
    memcpy(offsets, &layout, sizeof layout);
    printf("{%d, {", ZEND_MODULE_API_NO);
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        printf("%s%u", i ? ", " : "", offsets[i]);
    puts("}},");
    const sm_php_version *known = sm_php_version_find(ZEND_MODULE_API_NO);
    return !known || memcmp(&known->layout, &layout, sizeof layout) != 0;
}
