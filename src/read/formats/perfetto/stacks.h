/* From a sequence's ids to the profile's stacks. Frames keep their mapping, address and line whatever the
 * options say, because symbols can come last; names.h drops what is not wanted. */
#ifndef SM_READ_FORMATS_PERFETTO_STACKS_H
#define SM_READ_FORMATS_PERFETTO_STACKS_H

#include "read/formats/perfetto/interned.h"

/* Where ids are sought. */
typedef struct sm_perfetto_scope {
    sm_perfetto_context *context;
    const sm_perfetto_store *interned;
    const sm_perfetto_store *dump; /* NULL, or what Android 10 defined in a heap dump; it comes first */
} sm_perfetto_scope;

/* A stack that cannot be resolved is counted as damage, and is the root. */
sm_status sm_perfetto_stack(sm_perfetto_scope scope, uint64_t id, sm_stack_id *stack);
/* For a callstack message that spells out its frames. */
sm_status sm_perfetto_inline_stack(sm_perfetto_context *context, sm_slice callstack, sm_stack_id *stack);

/* As the profile shows it. */
sm_status sm_perfetto_build_id(sm_profile *profile, sm_slice raw, sm_string_id *id);

/* Perfetto's `rel_pc`, which is an address in the ELF file's own terms, is the frame's address plus this. */
static inline uint64_t sm_perfetto_rel_pc_shift(const sm_mapping *mapping)
{
    return mapping->file_offset + mapping->load_bias - mapping->start;
}

#endif
