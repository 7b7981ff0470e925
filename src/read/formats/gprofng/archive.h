/* Function names from the copies of ELF files in an experiment's `archives` folder, by gprofng's rules. */
#ifndef SM_READ_FORMATS_GPROFNG_ARCHIVE_H
#define SM_READ_FORMATS_GPROFNG_ARCHIVE_H

#include "read/common/id_map.h"
#include "read/sink.h"

/* All processes share it, and each file is opened when a frame first needs it. Set the first two. */
typedef struct sm_gprofng_archive {
    sm_sink *sink;
    const char *folder;
    sm_id_map rows; /* from a path's string to a position in `objects`, plus one */
    SM_VEC(struct sm_gprofng_object) objects;
    sm_arena names;
    sm_buffer text;
} sm_gprofng_archive;

/* For an address space. */
sm_status sm_gprofng_archive_name(void *archive, const sm_mapping *mapping, uint64_t offset,
                                  sm_string_id *name);
void sm_gprofng_archive_fini(sm_gprofng_archive *archive);

#endif
