/* Errors and size-prefixed structs, on their way in and out. */
#include "api/boundary.h"

#include <inttypes.h>
#include <stdio.h>

const char *stackmill_version(void)
{
    return SM_VERSION;
}

stackmill_status sm_api_result(sm_status status, const sm_error *error, stackmill_error *to)
{
    static const stackmill_status statuses[] = {[SM_OK] = STACKMILL_OK,
                                                [SM_ERR_MEMORY] = STACKMILL_ERROR_MEMORY,
                                                [SM_ERR_IO] = STACKMILL_ERROR_IO,
                                                [SM_ERR_FORMAT] = STACKMILL_ERROR_FORMAT,
                                                [SM_ERR_LIMIT] = STACKMILL_ERROR_LIMIT,
                                                [SM_ERR_ARGUMENT] = STACKMILL_ERROR_ARGUMENT,
                                                [SM_ERR_NOT_FOUND] = STACKMILL_ERROR_NOT_FOUND};
    if (status && to)
        snprintf(to->message, sizeof to->message, "%s", sm_error_text(error, status));
    return statuses[status];
}

sm_status sm_api_take(void *to, const void *from, size_t size, sm_error *error)
{
    memset(to, 0, size);
    if (!from)
        return SM_OK;
    size_t given = *(const size_t *)from;
    if (given < size)
        return sm_fail(error, SM_ERR_ARGUMENT, "a struct's size is %zu; set it to the struct's sizeof",
                       given);
    for (size_t i = size; i < given; i++) {
        if (((const char *)from)[i])
            return sm_fail(error, SM_ERR_ARGUMENT,
                           "a struct sets a field that libstackmill %s lacks; upgrade it", SM_VERSION);
    }
    memcpy(to, from, size);
    return SM_OK;
}

stackmill_status sm_api_give(void *to, const void *from, size_t size, size_t least)
{
    size_t room = *(size_t *)to;
    if (room < least)
        return STACKMILL_ERROR_ARGUMENT;
    size = room < size ? room : size;
    memcpy(to, from, size);
    memset((char *)to + size, 0, room - size);
    *(size_t *)to = room;
    return STACKMILL_OK;
}

sm_status sm_api_check_bits(const char *field, uint64_t bits, uint64_t allowed, sm_error *error)
{
    if (bits & ~allowed)
        return sm_fail(error, SM_ERR_ARGUMENT, "'%s' has bits 0x%" PRIx64 ", which this call does not take",
                       field, bits & ~allowed);
    return SM_OK;
}
