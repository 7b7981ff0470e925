/* Pieces of JSON text. */
#ifndef SM_CODEC_JSON_WRITER_H
#define SM_CODEC_JSON_WRITER_H

#include "base/buffer.h"
#include "model/profile.h"

/* A quoted string. Bytes that are not UTF-8 become U+FFFD. */
void sm_json_string(sm_buffer *buffer, sm_slice text);
/* The same, but null for empty text. */
void sm_json_optional(sm_buffer *buffer, sm_slice text);

/* The array that every answer carries as "damage". */
void sm_json_damage(sm_buffer *buffer, const sm_profile *profile);

#endif
