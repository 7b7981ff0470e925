/* What a store keeps of a profile beside its sums: the other ids that find it, and perhaps an event file.
 * That is a .mill file of the one run, with all its events; event_files.h says which runs have one. */
#ifndef SM_STORE_EXTRAS_H
#define SM_STORE_EXTRAS_H

#include "model/run_aliases.h"

enum {
    SM_MAX_EVENT_FILE_BYTES = 16 << 20,
    /* No more profiles join a batch, or a segment, whose event files take this much. */
    SM_FULL_EVENT_BYTES = 64 << 20
};

typedef struct sm_extras {
    sm_run_aliases aliases;
    sm_slice event_file; /* empty for none. Until it has been fetched, it has only its size */
} sm_extras;

static inline bool sm_extras_are_any(const sm_extras *extras)
{
    return sm_run_id_is_set(extras->aliases.sampler) || sm_run_id_is_set(extras->aliases.trace) ||
           extras->event_file.size;
}

/* The extras of a service's profiles, by their ids. A zeroed index is empty. */
typedef struct sm_extras_index {
    bool only_traced; /* it takes only those with a trace id */
    SM_DICT(sm_run_id) ids;
    SM_VEC(sm_extras) extras; /* like `ids` */
    sm_arena event_files;     /* those that have been fetched */
} sm_extras_index;

/* Leaves an id that it has as it is. An event file is noted as yet to be fetched. */
sm_status sm_extras_index_add(sm_extras_index *index, sm_run_id id, sm_extras extras);
/* NULL if it lacks the id. */
sm_extras *sm_extras_index_find(const sm_extras_index *index, sm_run_id id);
void sm_extras_index_fini(sm_extras_index *index);

/* Those of a run of a profile. The index has them if that is from a store, and the properties if not. */
typedef struct sm_alias_finder {
    const sm_profile *profile;
    const sm_extras_index *stored; /* may be NULL */
    /* Zero the rest. */
    uint32_t next_source, last_run;
    size_t next_property;
    sm_run_aliases of_source;
} sm_alias_finder;

/* For runs in rising order. */
sm_run_aliases sm_alias_finder_get(sm_alias_finder *finder, uint32_t run);

#endif
