/* Changes that outlast a loss of power. */
#ifndef SM_IO_DURABLE_H
#define SM_IO_DURABLE_H

#include "base/access.h"
#include "base/error.h"
#include "base/slice.h"

/* Waits until a file, or a folder's entries, are on disk. */
sm_status sm_durable_sync(const char *path, sm_error *error);

/* The same for the folder that holds `path`. */
sm_status sm_durable_sync_parent(const char *path, sm_error *error);

/* Makes a file or folder no more readable than this. */
sm_status sm_durable_restrict(const char *path, sm_access access, sm_error *error);

/* Makes the folder, and those above it, unless they exist. `readable` is for the last, if it is new. */
sm_status sm_durable_folder(const char *path, sm_access readable, sm_error *error);

/* The file appears whole or not at all. A process that dies can leave a `.stackmill-*.tmp` beside it. */
sm_status sm_durable_file(const char *path, sm_slice bytes, sm_access access, sm_error *error);

#endif
