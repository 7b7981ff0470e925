/* The offsets are those of x86-64 and arm64, with or without ZTS. */
#include "record/attach/php_versions.h"

#include "base/error.h"

static const sm_php_version versions[] = {
    {20210902, {456, 64, 60, 68, 72, 144, 152, 56, 152}},  /* 8.1 */
    {20220829, {456, 56, 76, 80, 88, 152, 160, 56, 152}},  /* 8.2 */
    {20230831, {456, 64, 72, 76, 80, 144, 152, 56, 152}},  /* 8.3 */
    {20240924, {456, 72, 92, 96, 104, 168, 176, 56, 152}}, /* 8.4 */
    {20250925, {480, 72, 92, 96, 104, 168, 176, 56, 152}}, /* 8.5 */
};

const sm_php_version *sm_php_version_find(uint32_t module_api)
{
    for (size_t i = 0; i < SM_COUNT(versions); i++) {
        if (versions[i].module_api == module_api)
            return &versions[i];
    }
    return NULL;
}
