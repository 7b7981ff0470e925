/* Ids that come from content alone, so that writers need not agree on anything. They are stored, and so
 * frozen; docs/formats/store-formats.md defines them. */
#ifndef SM_STORE_IDENTITY_H
#define SM_STORE_IDENTITY_H

#include "base/buffer.h"
#include "model/profile.h"

typedef SM_VEC(uint64_t) sm_u64_vec;

/* By row of a profile's dictionaries. Row 0 has the id 0. */
typedef struct sm_content_ids {
    sm_u64_vec frames, stacks, labels;
} sm_content_ids;

/* Call sm_content_ids_fini() whether or not this succeeds. */
sm_status sm_content_ids_init(sm_content_ids *ids, const sm_profile *profile);
void sm_content_ids_fini(sm_content_ids *ids);

/* The id of a stack, from that of its parent and of its innermost frame. */
uint64_t sm_stack_content_id(uint64_t parent, uint64_t frame);

/* What is hashed is a row of numbers, each of 8 bytes with the lowest first, and of strings, each after its
 * size. */
void sm_hashed_number(sm_buffer *bytes, uint64_t number);
void sm_hashed_string(sm_buffer *bytes, const sm_profile *profile, sm_string_id id);
/* Leaves the buffer empty. */
uint64_t sm_hashed_take(sm_buffer *bytes);

#endif
