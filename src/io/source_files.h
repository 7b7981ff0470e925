/* Finding the source files that a profile names. A profile is not trusted, so nothing outside the given
 * folder is ever opened: no `..` and no symbolic link below it is followed. */
#ifndef SM_IO_SOURCE_FILES_H
#define SM_IO_SOURCE_FILES_H

#include "base/buffer.h"

/* A zeroed file is empty. */
typedef struct sm_source_file {
    sm_buffer path; /* below the folder; empty if no file was found */
    sm_buffer bytes;
    SM_VEC(sm_slice) lines; /* line 1 comes first; without line ends or a byte order mark */

    /* The last folder that had to be searched, and the paths of its files, each followed by a NUL. */
    sm_buffer listed_folder, listing;
} sm_source_file;

/* Replaces `file` with the regular file below `folder` whose path is the longest end of `path`. Failing that,
 * it is the one deeper down that shares the longest end with it, unless there is a tie. Finding none is no
 * failure, but a folder that cannot be opened is. Files over 64 MiB are passed over. */
sm_status sm_source_file_read(sm_source_file *file, const char *folder, sm_slice path, sm_error *error);
void sm_source_file_fini(sm_source_file *file);

#endif
