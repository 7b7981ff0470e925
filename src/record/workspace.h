/* The temporary folder that a recorded command reads its settings from and writes its profiles to.
 *
 * Root's command may become any user, so for root it cannot be guarded by its owner. It lies in a folder
 * that others can pass through but not list, under a random name that only the command is told. */
#ifndef SM_RECORD_WORKSPACE_H
#define SM_RECORD_WORKSPACE_H

#include "base/buffer.h"
#include "io/paths.h"

/* A zeroed one is not made yet. */
typedef struct sm_workspace {
    sm_buffer outer;
    sm_buffer folder; /* keep it out of command lines, which everyone can read */
    sm_buffer profiles;
    unsigned profile_folders;
} sm_workspace;

sm_status sm_workspace_make(sm_workspace *space, sm_error *error);
/* Removes it, with all that it holds. */
void sm_workspace_fini(sm_workspace *space);

/* Writes or replaces a file in `folder`. */
sm_status sm_workspace_write(const sm_workspace *space, const char *name, sm_slice bytes, sm_error *error);
/* If the command could not load this library after becoming another user, `path` becomes that of a copy. */
sm_status sm_workspace_share_library(const sm_workspace *space, sm_buffer *path, sm_error *error);

/* Makes `profiles` a new, empty folder. */
sm_status sm_workspace_open_profiles(sm_workspace *space, sm_error *error);
/* Closes that folder to other users, and lists its regular files. */
sm_status sm_workspace_collect_profiles(const sm_workspace *space, sm_paths *paths, sm_error *error);

#endif
