/* Streaming decoders for the wrappers that a profile comes in: compression, and UTF-16. */
#ifndef SM_IO_CODEC_H
#define SM_IO_CODEC_H

#include "base/error.h"
#include "base/slice.h"

/* One call's input and output. The decoder moves both forward. */
typedef struct sm_transfer {
    sm_slice in;
    char *out;
    size_t room;
    bool complete; /* all input so far makes whole streams; the decoder keeps this up to date */
} sm_transfer;

/* Offer a decoder this much input, unless there is no more, so that it sees each header whole. */
enum { SM_CODEC_LOOKAHEAD = 8192 };

typedef struct sm_codec {
    const char *name;
    bool (*detect)(sm_slice head);
    void *(*open)(void); /* NULL when memory is out */
    /* Goes on into streams that were joined. Returns SM_ERR_FORMAT, without a message, for corrupt data. */
    sm_status (*step)(void *state, sm_transfer *transfer);
    void (*close)(void *state);
} sm_codec;

/* The codec whose magic number starts `head`, or NULL. */
const sm_codec *sm_codec_detect(sm_slice head);

#endif
