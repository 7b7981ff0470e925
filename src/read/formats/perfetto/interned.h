/* The messages that a sequence has defined under ids of its own. They are kept as they came, since they may
 * precede what they refer to and many are never used. */
#ifndef SM_READ_FORMATS_PERFETTO_INTERNED_H
#define SM_READ_FORMATS_PERFETTO_INTERNED_H

#include "base/buffer.h"
#include "read/formats/perfetto/fields.h"

typedef enum sm_perfetto_kind {
    SM_PERFETTO_NO_KIND,
    SM_PERFETTO_NAMES,
    SM_PERFETTO_BUILD_IDS,
    SM_PERFETTO_MAPPING_PATHS,
    SM_PERFETTO_SOURCE_PATHS,
    SM_PERFETTO_MAPPINGS,
    SM_PERFETTO_FRAMES,
    SM_PERFETTO_CALLSTACKS,
    SM_PERFETTO_TASKS,
    SM_PERFETTO_EXECUTIONS,
    SM_PERFETTO_COUNTERS,
    SM_PERFETTO_KINDS
} sm_perfetto_kind;

typedef struct sm_perfetto_entry {
    uint32_t end, size; /* in the store's bytes; `end` is 0 for an id that is not defined */
    uint32_t row;       /* what it stands for in the profile; 0 until it is used */
} sm_perfetto_entry;

typedef struct sm_perfetto_entries {
    SM_VEC(sm_perfetto_entry) dense; /* by id: most producers count from 1 */
    SM_DICT(uint64_t) sparse_ids;
    SM_VEC(sm_perfetto_entry) sparse;
} sm_perfetto_entries;

/* A zeroed store is empty. */
typedef struct sm_perfetto_store {
    sm_buffer bytes;
    sm_perfetto_entries kinds[SM_PERFETTO_KINDS];
} sm_perfetto_store;

/* Keeps a message under the id in its field 1, unless that id is defined. */
sm_status sm_perfetto_define(sm_perfetto_context *context, sm_perfetto_store *store, sm_perfetto_kind kind,
                             sm_slice message);
/* Keeps what matters to profiles of an InternedData message. */
sm_status sm_perfetto_define_all(sm_perfetto_context *context, sm_perfetto_store *store,
                                 sm_slice interned_data);

/* For sm_perfetto_find(). */
sm_perfetto_entry *sm_perfetto_find_sparse(const sm_perfetto_entries *entries, uint64_t id);

/* NULL if the id is not defined. Valid until the next definition. */
static inline sm_perfetto_entry *sm_perfetto_find(const sm_perfetto_store *store, sm_perfetto_kind kind,
                                                  uint64_t id)
{
    const sm_perfetto_entries *entries = &store->kinds[kind];
    if (id < entries->dense.count && entries->dense.at[id].end)
        return &entries->dense.at[id];
    return entries->sparse.count ? sm_perfetto_find_sparse(entries, id) : NULL;
}

static inline sm_slice sm_perfetto_message(const sm_perfetto_store *store, const sm_perfetto_entry *entry)
{
    return (sm_slice){store->bytes.at + entry->end - entry->size, entry->size};
}

void sm_perfetto_store_clear(sm_perfetto_store *store);
void sm_perfetto_store_fini(sm_perfetto_store *store);

#endif
