/* Writing JSON. The writer places the commas, and a failed allocation sticks in its buffer. */
#ifndef SM_CODEC_JSON_WRITER_H
#define SM_CODEC_JSON_WRITER_H

#include "base/buffer.h"

/* Set `text` and perhaps `is_spaced`; zero the rest. The buffer may be emptied between calls. */
typedef struct sm_json_writer {
    sm_buffer *text;
    bool is_spaced;     /* a space follows each comma and colon, for output that people read too */
    bool starts_line;   /* set it to put the next value or closing bracket on a new line */
    bool follows_value; /* the next one needs a comma */
} sm_json_writer;

/* Each of these writes one value: a member of an object, or with a `key` of NULL an element of an array. */

/* `bracket` is '{' or '[', and '}' or ']' to close. */
void sm_json_open(sm_json_writer *json, const char *key, char bracket);
void sm_json_close(sm_json_writer *json, char bracket);

/* Bytes that are not UTF-8 become U+FFFD. */
void sm_json_put_text(sm_json_writer *json, const char *key, sm_slice text);
/* The same, but null for empty text. */
void sm_json_put_text_if_any(sm_json_writer *json, const char *key, sm_slice text);
/* value / divisor, to six places; null if the divisor is 0. */
void sm_json_put_quotient(sm_json_writer *json, const char *key, int64_t value, int64_t divisor);
void sm_json_put_bool(sm_json_writer *json, const char *key, bool value);
/* Text that is JSON already, such as a number that another library has spelt. */
void sm_json_put_raw(sm_json_writer *json, const char *key, sm_slice text);

static inline void sm_json_put_integer(sm_json_writer *json, const char *key, int64_t value)
{
    sm_json_put_quotient(json, key, value, 1);
}

static inline void sm_json_put_null(sm_json_writer *json, const char *key)
{
    sm_json_put_quotient(json, key, 0, 0);
}

#endif
