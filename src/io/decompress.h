/* Streaming decoders for the wrappers that a profile comes in: compression, and UTF-16. */
#ifndef SM_IO_DECOMPRESS_H
#define SM_IO_DECOMPRESS_H

#include "base/error.h"
#include "base/slice.h"

/* One call's input and output. The decoder moves both forward. */
typedef struct sm_transfer {
    sm_slice in;
    char *out;
    size_t room;
    bool complete;     /* all input so far makes whole streams; the decoder keeps this up to date */
    const char *needs; /* with SM_ERR_LIMIT: what the data needs that we do not have */
} sm_transfer;

/* Offer a decoder this much input, unless there is no more, so that it sees each header whole: ISA-L
 * forgets a gzip header's checksum between calls. */
enum { SM_CODEC_LOOKAHEAD = 8192 };

typedef struct sm_codec {
    const char *name;
    bool (*detect)(sm_slice head);
    void *(*open)(void); /* NULL when memory is out */
    /* Stops at the end of a stream, and begins another if it is called again. Returns SM_ERR_FORMAT for
     * corrupt data. No failure has a message. */
    sm_status (*step)(void *state, sm_transfer *transfer);
    void (*close)(void *state);
    bool has_streams; /* they mark their own end, and each starts with the magic number */
} sm_codec;

/* The codec whose magic number starts `head`, or NULL. */
const sm_codec *sm_codec_detect(sm_slice head);

#endif
