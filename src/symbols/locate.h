/* Finding, on this machine, the files of a binary that a profiler saw mapped. Nothing is downloaded. */
#ifndef SM_SYMBOLS_LOCATE_H
#define SM_SYMBOLS_LOCATE_H

#include "base/buffer.h"
#include "symbols/catalog.h"

/* What is not known is zeroed. */
typedef struct sm_mapped_file {
    const char *path;
    sm_build_id build_id;
    /* These tell whether the file at `path` is still the same, if there is no build id. */
    uint64_t inode, generation;
    int64_t recorded_ns; /* since 1970: the recording had ended by then */
    int32_t pid;         /* of a process that mapped it, which may be in a container */
} sm_mapped_file;

/* It starts zeroed. */
typedef struct sm_located {
    sm_pool paths; /* for sm_binary_open(); the caller frees it */
    sm_build_id build_id;
    bool has_changed; /* another file is at its path */
} sm_located;

/* Looks in the catalog, which may be NULL, at the path, in perf's cache and among the system's debug files.
 */
sm_status sm_locate(const sm_mapped_file *file, const sm_catalog *catalog, sm_located *found);

/* Sets `path` to that of an entry of perf's build-id cache, followed by `suffix`. */
void sm_build_id_cache_path(sm_buffer *path, const sm_build_id *id, const char *suffix);

#endif
