/* Text under construction. A failed allocation sticks, so a run of appends needs one check at its end. */
#ifndef SM_BASE_BUFFER_H
#define SM_BASE_BUFFER_H

#include "base/slice.h"
#include "base/vec.h"

typedef struct sm_buffer {
    char *at;
    size_t count; /* may be lowered to drop the end */
    size_t capacity;
    sm_status status;
} sm_buffer;

/* Makes room for `extra` more bytes; false if that, or anything before it, failed. */
static inline bool sm_buffer_room(sm_buffer *buffer, size_t extra)
{
    if (!buffer->status)
        buffer->status = SM_VEC_RESERVE(buffer, buffer->count + extra + 1);
    return !buffer->status && buffer->at;
}

static inline void sm_buffer_add(sm_buffer *buffer, sm_slice text)
{
    if (sm_buffer_room(buffer, text.size)) {
        memcpy(buffer->at + buffer->count, text.at, text.size);
        buffer->count += text.size;
    }
}

static inline void sm_buffer_char(sm_buffer *buffer, char c)
{
    if (sm_buffer_room(buffer, 1))
        buffer->at[buffer->count++] = c;
}

static inline void sm_buffer_text(sm_buffer *buffer, const char *text)
{
    sm_buffer_add(buffer, sm_slice_of(text));
}

/* Valid until the next append. */
static inline sm_slice sm_buffer_slice(const sm_buffer *buffer)
{
    return (sm_slice){buffer->at ? buffer->at : "", buffer->count};
}

void sm_buffer_printf(sm_buffer *buffer, const char *format, ...) SM_PRINTF(2, 3);
void sm_buffer_repeat(sm_buffer *buffer, char c, size_t times);
/* Replaces a byte throughout the text from `start` on. */
void sm_buffer_replace(sm_buffer *buffer, size_t start, char from, char to);
/* Appends text in which each of the bytes `from` has become `to`. */
void sm_buffer_add_replacing(sm_buffer *buffer, sm_slice text, const char *from, char to);
/* The text with a NUL after it, valid until the next append; "" after a failure. */
const char *sm_buffer_string(sm_buffer *buffer);
void sm_buffer_fini(sm_buffer *buffer);

#endif
