/* From the inputs that a user names to the files that are read. */
#ifndef SM_IO_PATHS_H
#define SM_IO_PATHS_H

#include "base/arena.h"
#include "base/vec.h"

typedef struct sm_path {
    const char *name;
    uint64_t size_bytes; /* of a regular file */
    bool is_regular;
    bool is_bundle;    /* a folder that is one profile */
    size_t operand;    /* which of the named inputs led to it */
    const char *bytes; /* if not NULL, the input is these `size_bytes`, and `name` is only for messages */
} sm_path;

/* A zeroed list is empty. */
typedef struct sm_paths {
    SM_VEC(sm_path) list;
    size_t operand_count;
    sm_arena names;
} sm_paths;

/* Adds a file, a pipe, "-", a bundle, or all that is below a folder, in bytewise order of names and
 * less dot files and temporary files. */
sm_status sm_paths_add(sm_paths *paths, const char *operand, sm_error *error);
void sm_paths_fini(sm_paths *paths);

/* Whether the name is that of a dot file or a temporary file. */
bool sm_path_is_left_out(sm_slice name);

/* A folder that holds a file of this name is a bundle. */
#define SM_BUNDLE_MARKER "log.xml"
sm_status sm_path_holds(const char *folder, const char *name, bool *holds);

#endif
