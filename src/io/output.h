/* Output that appears whole or not at all.
 *
 * A writer appends to `text` and calls sm_output_spill() now and then. A file is written beside its
 * target, without a name if the file system allows, and takes the target's place only on a commit. */
#ifndef SM_IO_OUTPUT_H
#define SM_IO_OUTPUT_H

#include "base/access.h"
#include "base/buffer.h"

/* A zeroed output keeps everything in `text`. */
typedef struct sm_output {
    sm_buffer text;
    bool has_file, owns_file, is_unnamed;
    int file;
    const char *name;    /* for messages */
    char *target;        /* what `temporary` will replace */
    sm_buffer temporary; /* its path; empty if the file is written in place */
    int failure;         /* errno of the first failed write */
    size_t max_bytes;    /* of `text`; 0 is no limit */
} sm_output;

/* NULL and "-" are standard output. Devices, pipes and descriptors such as /dev/fd/3 are written in place.
 * `path` is borrowed. */
sm_status sm_output_open(sm_output *output, const char *path, sm_error *error);

/* Makes a file no more readable than this. What is written in place stays as it is. */
sm_status sm_output_restrict(sm_output *output, sm_access access, sm_error *error);

sm_status sm_output_flush(sm_output *output, sm_error *error);

/* Writes `text` out if it has grown large, and reports any failure so far. */
static inline sm_status sm_output_spill(sm_output *output, sm_error *error)
{
    enum { SPILL_BYTES = 128 * 1024 };
    return output->text.count >= SPILL_BYTES ? sm_output_flush(output, error) : output->text.status;
}

/* Waits until a file's content is on disk. Only a commit may follow. */
sm_status sm_output_sync(sm_output *output, sm_error *error);
sm_status sm_output_commit(sm_output *output, sm_error *error);
/* Discards whatever was not committed. */
void sm_output_fini(sm_output *output);

#endif
