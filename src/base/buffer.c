/* Text under construction. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void sm_buffer_printf(sm_buffer *buffer, const char *format, ...)
{
    for (size_t wanted = 128; sm_buffer_room(buffer, wanted);) {
        size_t room = buffer->capacity - buffer->count;
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(buffer->at + buffer->count, room, format, arguments);
        va_end(arguments);
        if (size < 0) {
            buffer->status = SM_ERR_MEMORY;
            return;
        }
        wanted = (size_t)size;
        if (wanted < room) {
            buffer->count += wanted;
            return;
        }
    }
}

void sm_buffer_repeat(sm_buffer *buffer, char c, size_t times)
{
    if (sm_buffer_room(buffer, times)) {
        memset(buffer->at + buffer->count, c, times);
        buffer->count += times;
    }
}

void sm_buffer_replace(sm_buffer *buffer, size_t start, char from, char to)
{
    for (size_t i = start; i < buffer->count; i++) {
        if (buffer->at[i] == from)
            buffer->at[i] = to;
    }
}

void sm_buffer_add_replacing(sm_buffer *buffer, sm_slice text, const char *from, char to)
{
    size_t start = buffer->count;
    sm_buffer_add(buffer, text);
    for (; *from; from++)
        sm_buffer_replace(buffer, start, *from, to);
}

const char *sm_buffer_string(sm_buffer *buffer)
{
    if (!sm_buffer_room(buffer, 0))
        return "";
    buffer->at[buffer->count] = '\0';
    return buffer->at;
}

void sm_buffer_fini(sm_buffer *buffer)
{
    free(buffer->at);
    *buffer = (sm_buffer){0};
}
