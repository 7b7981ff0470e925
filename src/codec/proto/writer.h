/* Writing the protobuf wire format. A failed allocation sticks in the buffer.
 *
 *     size_t start = sm_proto_begin(buffer, 4);
 *     sm_proto_put_number(buffer, 1, id);
 *     sm_proto_end(buffer, start); */
#ifndef SM_CODEC_PROTO_WRITER_H
#define SM_CODEC_PROTO_WRITER_H

#include "base/buffer.h"
#include "codec/proto/reader.h"

enum { SM_PROTO_MAX_VARINT_BYTES = 10 };

static inline size_t sm_proto_encode(char *to, uint64_t value)
{
    size_t size = 0;
    for (; value > 0x7f; value >>= 7)
        to[size++] = (char)(value | 0x80);
    to[size] = (char)value;
    return size + 1;
}

/* Without a tag, as in a packed field. */
static inline void sm_proto_put_varint(sm_buffer *buffer, uint64_t value)
{
    if (sm_buffer_room(buffer, SM_PROTO_MAX_VARINT_BYTES))
        buffer->count += sm_proto_encode(buffer->at + buffer->count, value);
}

/* Leaves out a 0, which is the default. */
static inline void sm_proto_put_number(sm_buffer *buffer, unsigned number, uint64_t value)
{
    if (value) {
        sm_proto_put_varint(buffer, SM_PROTO_VARINT(number));
        sm_proto_put_varint(buffer, value);
    }
}

static inline void sm_proto_put_bytes(sm_buffer *buffer, unsigned number, sm_slice bytes)
{
    sm_proto_put_varint(buffer, SM_PROTO_BYTES(number));
    sm_proto_put_varint(buffer, bytes.size);
    sm_buffer_add(buffer, bytes);
}

/* Opens a message or a packed field, with one byte for its length. It must stay buffered until its end. */
static inline size_t sm_proto_begin(sm_buffer *buffer, unsigned number)
{
    sm_proto_put_varint(buffer, SM_PROTO_BYTES(number));
    sm_buffer_char(buffer, '\0');
    return buffer->count;
}

static inline void sm_proto_end(sm_buffer *buffer, size_t start)
{
    char length[SM_PROTO_MAX_VARINT_BYTES];
    size_t size = buffer->count - start, extra = sm_proto_encode(length, size) - 1;
    if (!sm_buffer_room(buffer, extra))
        return;
    if (extra)
        memmove(buffer->at + start + extra, buffer->at + start, size);
    memcpy(buffer->at + start - 1, length, extra + 1);
    buffer->count += extra;
}

#endif
