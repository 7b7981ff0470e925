/* A temporary folder that only this user can enter, and a temporary file that nobody else can open. */
#ifndef SM_IO_PRIVATE_FOLDER_H
#define SM_IO_PRIVATE_FOLDER_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

/* $TMPDIR if that is absolute and has none of the bytes `forbidden`, and otherwise /tmp. */
const char *sm_temporary_folder(const char *forbidden);

/* Makes one in `parent` whose name starts with `prefix`, and gives its path to a zeroed buffer. */
sm_status sm_private_folder_make(sm_buffer *path, const char *parent, const char *prefix, sm_error *error);
/* Removes it with all that it holds, if it was made, and frees the buffer. */
void sm_private_folder_remove(sm_buffer *path);

/* For writing and reading. It has no name, so closing it removes it. */
sm_status sm_private_file_open(FILE **file, sm_error *error);

#endif
