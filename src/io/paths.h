/* From the inputs that a user names to the files that are read. */
#ifndef SM_IO_PATHS_H
#define SM_IO_PATHS_H

#include <sys/stat.h>

#include "base/access.h"
#include "base/arena.h"
#include "base/vec.h"

typedef struct sm_part_file {
    const char *name;
    uint32_t part; /* 0 if it is a run by itself */
    bool is_stale; /* an earlier file of the list has all that it has */
} sm_part_file;

/* The files of one run of the PHP sampler, in order of their parts; see read/part_list.h. */
typedef struct sm_part_files {
    sm_part_file *at;
    size_t count;
    bool is_running;       /* its process holds its lock */
    bool is_partly_listed; /* its folder has more of its files */
} sm_part_files;

typedef struct sm_path {
    const char *name;
    uint64_t size_bytes; /* of a regular file */
    bool is_regular;
    bool is_bundle;     /* a folder that is one profile */
    size_t operand;     /* which of the named inputs led to it */
    const char *bytes;  /* if not NULL, the input is these `size_bytes`, and `name` is only for messages */
    int descriptor;     /* if above 0, the input is this, which stays open, and `name` is only for messages */
    int64_t changed_ns; /* since 1970, when it was listed; 0 for a pipe */
    sm_access access;
    bool is_piece; /* the input is only the `size_bytes` at `offset_bytes` */
    uint64_t offset_bytes;
    int64_t listed_ns; /* when the listing of its folder began; 0 if it was named */
    bool may_vanish;   /* the sampler deletes its files, so it is no error if this one has gone */
    bool is_spooled;   /* it is removed once it has been pushed */
    const sm_part_files *part_files; /* if not NULL, the input is all of these, and `name` is the first's */
} sm_path;

/* `name` is borrowed. */
sm_path sm_path_of(const char *name, const struct stat *status);
/* Its name up to and with the last slash. */
static inline sm_slice sm_path_folder(const sm_path *path)
{
    const char *slash = strrchr(path->name, '/');
    return sm_slice_between(path->name, slash ? slash + 1 : path->name);
}

static inline bool sm_path_is_pipe(const sm_path *path)
{
    return strcmp(path->name, "-") == 0 || !(path->is_regular || path->is_bundle);
}

/* In a folder, as against being named. */
static inline bool sm_path_was_found(const sm_path *path)
{
    return path->listed_ns != 0;
}

bool sm_file_has_gone(const char *name);
/* It follows links. Ask before opening a path that an input names: opening a device or a pipe has effects. */
bool sm_file_is_regular(const char *name);
/* When the file was made, or 0 if its file system does not say. */
int64_t sm_path_made_ns(const sm_path *path);

/* A zeroed list is empty. */
typedef struct sm_paths {
    SM_VEC(sm_path) list;
    size_t operand_count;
    sm_arena names;
} sm_paths;

/* Adds a file, a pipe, "-", a bundle, or all that is below a folder, in bytewise order of names and
 * less dot files and temporary files. What several links in the folder lead to is added once. */
sm_status sm_paths_add(sm_paths *paths, const char *operand, sm_error *error);
void sm_paths_fini(sm_paths *paths);

/* Whether the name is that of a dot file or a temporary file. */
bool sm_path_is_left_out(sm_slice name);

sm_status sm_path_holds(const char *folder, const char *name, bool *holds);
/* The name of the format of a folder that is a bundle, and otherwise NULL. */
sm_status sm_path_bundle_format(const char *folder, const char **format);

#endif
