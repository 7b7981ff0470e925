/* Collecting warnings. */
#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>

void sm_warn(sm_warnings *warnings, const char *format, ...)
{
    sm_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    (void)sm_pool_intern(warnings, sm_slice_of(text.message), &(uint32_t){0});
}

void sm_warnings_add(sm_warnings *warnings, const sm_warnings *more)
{
    for (uint32_t i = 0; i < more->count; i++)
        (void)sm_pool_intern(warnings, more->at[i], &(uint32_t){0});
}
