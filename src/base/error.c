/* Error messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sm_error_set(sm_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void sm_error_append(sm_error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

const char *sm_error_text(const sm_error *error, sm_status status)
{
    if (status == SM_ERR_LIMIT && !error->message[0])
        return "the sums do not fit in 64 bits";
    return status == SM_ERR_MEMORY ? "out of memory" : error->message;
}
