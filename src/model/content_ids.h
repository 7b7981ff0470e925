/* Ids of frames, stacks and label sets. They come from content alone, so that writers need not agree on
 * anything. They are stored, and so frozen; docs/formats/store-formats.md defines them. */
#ifndef SM_MODEL_CONTENT_IDS_H
#define SM_MODEL_CONTENT_IDS_H

#include "base/buffer.h"
#include "model/profile.h"

/* Call sm_content_ids_fini() whether or not this succeeds. */
sm_status sm_content_ids_init(sm_content_ids *ids, const sm_profile *profile);
/* Hashes only the rows that the dictionaries have gained. */
sm_status sm_content_ids_extend(sm_content_ids *ids, const sm_profile *profile);

/* The id of a stack, from that of its parent and of its innermost frame. */
uint64_t sm_stack_content_id(uint64_t parent, uint64_t frame);

/* What is hashed is a row of numbers, each of 8 bytes with the lowest first, and of strings, each after its
 * size. */
void sm_hashed_number(sm_buffer *bytes, uint64_t number);
void sm_hashed_string(sm_buffer *bytes, const sm_profile *profile, sm_string_id id);
/* Leaves the buffer empty. */
uint64_t sm_hashed_take(sm_buffer *bytes);

#endif
