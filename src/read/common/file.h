/* Any part of an input, for a reader of the kind SM_RANDOM_ACCESS. A plain file is read as it is asked for. A
 * pipe or a compressed file is first taken into memory. It has no title. */
#ifndef SM_READ_COMMON_FILE_H
#define SM_READ_COMMON_FILE_H

#include "io/input.h"

typedef struct sm_file {
    const sm_input *input;
    sm_buffer whole; /* unless the input is plain */
    uint64_t size_bytes;
} sm_file;

sm_status sm_file_open(sm_file *file, sm_input *input, sm_error *error);

/* Gives `size` bytes, or those that the file has, followed by SM_SCAN_PAD readable ones. They live as long as
 * `space` is left alone. Several threads can call this at once. */
sm_status sm_file_read(const sm_file *file, uint64_t offset, uint64_t size, sm_buffer *space, sm_slice *bytes,
                       sm_error *error);

static inline void sm_file_fini(sm_file *file)
{
    sm_buffer_fini(&file->whole);
}

#endif
