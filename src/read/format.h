/* What a format gives the driver. There are three kinds of reader; folded.c is the one to copy.
 *
 * Lines:  `lex` turns whole lines into tokens, on any thread and without context. `join` then takes the
 *         tokens in file order. All that depends on earlier lines belongs in `join`, so the answer cannot
 *         depend on where chunks end, while the bytes themselves are handled in parallel.
 * Stream: `feed` gets the bytes in order, cut at arbitrary places, while others are read and unpacked.
 * Bundle: `read_bundle` gets the path of a folder. */
#ifndef SM_READ_FORMAT_H
#define SM_READ_FORMAT_H

#include "read/sink.h"

/* Which of the labels that describe a request, `path` and `kept`, a format's runs can have. Reading labels
 * takes time, so a question that needs only those does not ask a format that has neither. */
enum { SM_MAY_HAVE_PATH = 1, SM_MAY_HAVE_KEPT = 2 };

typedef struct sm_format {
    const char *name; /* forms of one format may share it */
    unsigned detail;  /* a set of sm_detail that every such input has; a reader can add more to its source */
    unsigned request_labels; /* a set of the above */
    /* `head` is the start of the input: 64 KiB or all of it, and more if that holds no whole line. */
    bool (*detect)(sm_slice head);

    /* The driver allocates readers and lexers zeroed, and calls their `fini` even after a failure. */
    size_t reader_size;
    sm_status (*start)(void *reader, sm_sink *sink, sm_slice head); /* optional; `head` is read again later */
    sm_status (*finish)(void *reader, sm_sink *sink);               /* the place is the end of the input */
    void (*reader_fini)(void *reader);

    /* A lexer serves many batches of one input, so it can cache. `lines` ends with a newline, is followed
     * by SM_SCAN_PAD readable bytes, and stays valid through the `join`. `lex` can only run out of memory. */
    size_t lexer_size;
    sm_status (*lex)(void *lexer, const sm_read_options *options, sm_slice lines, size_t *line_count);
    sm_status (*join)(void *reader, sm_sink *sink, void *lexer);
    void (*lexer_fini)(void *lexer);

    /* `bytes` is followed by SM_SCAN_PAD readable bytes, and dies with the call. */
    sm_status (*feed)(void *reader, sm_sink *sink, sm_slice bytes);
    /* Optional. It prepares a chunk's bytes in a lexer, on any thread; `join` is then called for `feed`. */
    sm_status (*predecode)(void *lexer, sm_slice bytes);

    sm_status (*read_bundle)(void *reader, sm_sink *sink, const char *folder);
} sm_format;

/* In the order in which detection tries them; ends with NULL. */
extern const sm_format *const sm_formats[];

#endif
