/* Function names from the copies of ELF files in an experiment's `archives` folder, by gprofng's rules. */
#ifndef SM_READ_FORMATS_GPROFNG_ARCHIVE_H
#define SM_READ_FORMATS_GPROFNG_ARCHIVE_H

#include "read/sink.h"

typedef struct sm_gprofng_symbol {
    uint64_t start, end; /* offsets in the file */
    const char *name;
} sm_gprofng_symbol;

typedef struct sm_gprofng_object {
    bool is_opened, is_missing;
    SM_VEC(sm_gprofng_symbol) symbols; /* in order, without overlaps */
    sm_arena names;
} sm_gprofng_object;

/* Appends the name that the copy of the file at `path` has in the folder. */
void sm_gprofng_archive_name(sm_buffer *name, sm_slice path);

/* Fills a zeroed object, or sets `is_missing` unless `copy` is a readable ELF file. */
sm_status sm_gprofng_object_open(sm_gprofng_object *object, sm_sink *sink, const char *copy);
void sm_gprofng_object_fini(sm_gprofng_object *object);

/* Sets `name` to that of the code at an offset in the file at `path`. */
void sm_gprofng_object_name(const sm_gprofng_object *object, sm_slice path, uint64_t offset, sm_buffer *name);

#endif
