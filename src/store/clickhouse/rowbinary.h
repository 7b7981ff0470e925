/* ClickHouse's RowBinary format: little-endian numbers, and texts and arrays that follow their length. */
#ifndef SM_STORE_CLICKHOUSE_ROWBINARY_H
#define SM_STORE_CLICKHOUSE_ROWBINARY_H

#include "base/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are in memory");

static inline void sm_row_put_u8(sm_buffer *rows, uint8_t value)
{
    sm_buffer_char(rows, (char)value);
}

static inline void sm_row_put_u32(sm_buffer *rows, uint32_t value)
{
    sm_buffer_add(rows, (sm_slice){(const char *)&value, sizeof value});
}

static inline void sm_row_put_u64(sm_buffer *rows, uint64_t value)
{
    sm_buffer_add(rows, (sm_slice){(const char *)&value, sizeof value});
}

static inline void sm_row_put_length(sm_buffer *rows, uint64_t length)
{
    for (; length > 0x7f; length >>= 7)
        sm_row_put_u8(rows, (uint8_t)(length | 0x80));
    sm_row_put_u8(rows, (uint8_t)length);
}

static inline void sm_row_put_text(sm_buffer *rows, sm_slice text)
{
    sm_row_put_length(rows, text.size);
    sm_buffer_add(rows, text);
}

/* What is left of a reply. Reading past its end gives zeroes and sets `is_bad`, so one check is enough. */
typedef struct sm_reply {
    sm_slice rest;
    bool is_bad;
} sm_reply;

static inline bool sm_reply_has_more(const sm_reply *reply)
{
    return reply->rest.size && !reply->is_bad;
}

static inline sm_slice sm_reply_bytes(sm_reply *reply, size_t size)
{
    if (SM_UNLIKELY(size > reply->rest.size)) {
        reply->is_bad = true;
        return SM_SLICE("");
    }
    sm_slice bytes = {reply->rest.at, size};
    reply->rest = sm_slice_from(reply->rest, size);
    return bytes;
}

#define SM_REPLY_NUMBER(name, type)                           \
    static inline type name(sm_reply *reply)                  \
    {                                                         \
        type value = 0;                                       \
        sm_slice bytes = sm_reply_bytes(reply, sizeof value); \
        if (bytes.size)                                       \
            memcpy(&value, bytes.at, sizeof value);           \
        return value;                                         \
    }

SM_REPLY_NUMBER(sm_reply_u8, uint8_t)
SM_REPLY_NUMBER(sm_reply_u32, uint32_t)
SM_REPLY_NUMBER(sm_reply_u64, uint64_t)
SM_REPLY_NUMBER(sm_reply_i128, __int128_t)

/* The length of a text or an array, whose items take at least `item_size` bytes each. They fit the reply. */
static inline size_t sm_reply_length(sm_reply *reply, size_t item_size)
{
    uint64_t length = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint8_t byte = sm_reply_u8(reply);
        length |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80 && length <= reply->rest.size / item_size)
            return length;
        if (byte < 0x80)
            break;
    }
    reply->is_bad = true;
    return 0;
}

static inline sm_slice sm_reply_text(sm_reply *reply)
{
    return sm_reply_bytes(reply, sm_reply_length(reply, 1));
}

#endif
