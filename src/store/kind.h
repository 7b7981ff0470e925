/* Kinds of profile, which model/kind.h defines, as stores keep and list them. */
#ifndef SM_STORE_KIND_H
#define SM_STORE_KIND_H

#include "base/buffer.h"
#include "model/content_ids.h"
#include "model/kind.h"

/* Appends the description of the profile's kind, as a .mill file. */
sm_status sm_kind_encode(const sm_profile *profile, sm_buffer *out);

/* On failure `*description` is NULL. */
sm_status sm_kind_decode(sm_slice file, sm_profile **description, sm_error *error);

/* Stands among a stored profile's namesakes if its input was damaged. No id covers those, and to the first
 * release it is a name that nothing has. */
#define SM_DAMAGED_MARK UINT64_MAX

/* The profiles of one kind that pass a filter. */
typedef struct sm_kind {
    uint64_t id;
    sm_profile *description; /* owned */
    uint64_t profiles;
    int64_t first_s, last_s;
    sm_u64_vec namesakes; /* those of all the profiles, in any order */
} sm_kind;

typedef SM_VEC(sm_kind) sm_kinds;

void sm_kinds_fini(sm_kinds *kinds);

#endif
