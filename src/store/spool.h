/* A folder that producers add files to, and that shippers take them from. Any file can
 * vanish or change at any time, and the first is never an error. */
#ifndef SM_STORE_SPOOL_H
#define SM_STORE_SPOOL_H

#include "base/buffer.h"
#include "io/paths.h"

/* A producer that reopens its file for each write has this long between them. */
enum { SM_SPOOL_SETTLE_MS = 1000 };

/* Tells one state of a file from any other. */
typedef struct sm_spool_mark {
    uint64_t device, inode, size_bytes;
    int64_t changed_ns;
} sm_spool_mark;

typedef SM_VEC(sm_spool_mark) sm_spool_marks;

/* Set `folder` and zero the rest. */
typedef struct sm_spool {
    const char *folder;
    sm_paths paths;       /* the files that can be read now */
    sm_spool_marks marks; /* by path: the file as it was listed */
    bool has_unsettled;   /* some file may still be being written */
} sm_spool;

/* Lists the regular files below the folder, in order of names. It leaves out what reading a folder does, and
 * also links, other file systems, bundles, stores, and files that may be unfinished. After
 * SM_ERR_IO the list has all that could be found.
 *
 * Every file that could grow is renamed first, as claim.h says, and the parts of a run are joined,
 * as spool_parts.h says. */
sm_status sm_spool_list(sm_spool *spool, sm_error *error);

/* Whether a listed file is still as it was listed, and its producer is done with it. */
bool sm_spool_is_final(sm_spool *spool, size_t file);

/* Removes a listed file. If it has more than was listed, that stays for a later list. */
sm_status sm_spool_remove(sm_spool *spool, size_t file, sm_error *error);

/* Moves a listed file into the folder's `.unreadable`, replacing nothing. `place` receives its new path, and
 * stays empty if it has vanished. */
sm_status sm_spool_set_aside(const sm_spool *spool, size_t file, sm_buffer *place, sm_error *error);

/* Forgets the list. */
void sm_spool_fini(sm_spool *spool);

#endif
