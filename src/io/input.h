/* The bytes of one file, pipe or block of memory, less compression, UTF-16 and a byte order mark. */
#ifndef SM_IO_INPUT_H
#define SM_IO_INPUT_H

#include "base/buffer.h"
#include "io/decompress.h"
#include "io/paths.h"

enum { SM_INPUT_MAX_LAYERS = 5 };

/* Layer 0 is the file, and each further one decodes the layer below it. */
typedef struct sm_input_layer {
    const sm_codec *codec;
    void *state;
    sm_buffer ahead; /* produced, but from `taken` on not yet consumed */
    size_t taken;
    bool ended;    /* it will produce no more */
    bool complete; /* see sm_transfer */
} sm_input_layer;

typedef struct sm_input {
    const char *name; /* for messages */
    sm_slice memory;  /* stands in for the file, unless `at` is NULL */
    int file;
    bool owns_file;
    uint64_t file_bytes; /* from where reading began; 0 for a pipe */
    uint64_t file_start;
    uint64_t most_bytes; /* that are read of the file */
    uint64_t bytes_read; /* of the file itself, by sm_input_peek() and sm_input_read() */
    bool is_plain;       /* a regular file with nothing to decode, which sm_input_read_at() can read */
    bool is_cut;         /* a compressed stream stopped before its end */
    bool has_trailer;    /* something else follows the last compressed stream, and was not read */
    sm_input_layer layers[SM_INPUT_MAX_LAYERS];
    size_t top;
} sm_input;

/* "-" is standard input. `path` is borrowed. Call sm_input_fini() whether or not this succeeds. */
sm_status sm_input_open(sm_input *input, const sm_path *path, sm_error *error);
void sm_input_fini(sm_input *input);

/* Shows the next `size` bytes, or all that are left, without consuming them. */
sm_status sm_input_peek(sm_input *input, size_t size, sm_slice *head, sm_error *error);

/* Both give fewer than `size` bytes only at the end. The second can be called from several threads. */
sm_status sm_input_read(sm_input *input, char *to, size_t size, size_t *got, sm_error *error);
sm_status sm_input_read_at(const sm_input *input, uint64_t offset, char *to, size_t size, size_t *got,
                           sm_error *error);

/* Appends all the bytes of a file or pipe as they are, with nothing decoded. "-" is standard input. */
sm_status sm_input_read_whole(const char *path, sm_buffer *bytes, sm_error *error);

#endif
