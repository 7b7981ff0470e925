/* What a format gives the driver. docs/internals/readers.md walks through a small one. */
#ifndef SM_READ_FORMAT_H
#define SM_READ_FORMAT_H

#include "read/common/file.h"
#include "read/sink_frames.h"
#include "read/sink_samples.h"

typedef enum sm_format_kind {
    SM_RECORDS,       /* text whose records stand alone, so that any thread can read any of them */
    SM_STREAM,        /* what comes later depends on what came before */
    SM_RANDOM_ACCESS, /* the reader asks for the bytes that it wants */
    SM_PULLED,        /* the reader takes the bytes when it wants them, and cuts them up itself */
    SM_FOLDER
} sm_format_kind;

enum { SM_HEAD_BYTES = 64 * 1024 };

/* What the start of an input says for a format. The best answer wins. */
typedef enum sm_evidence {
    SM_NO,
    SM_NEED_MORE, /* it fits so far, but what would tell comes later */
    SM_BARELY,    /* ordinary text can look like this, so it counts only for a file that the user names */
    SM_MAYBE,     /* it fits, and so might another format's file */
    SM_YES,       /* it has something that only this format has */
    SM_NO_MEMORY  /* there was none to look with */
} sm_evidence;

/* Which of the labels that describe a request, `path` and `kept`, a format's runs can have. Reading labels
 * takes time, so a question that needs only those does not ask a format that has neither. */
enum { SM_MAY_HAVE_PATH = 1, SM_MAY_HAVE_KEPT = 2 };

/* Only `name`, `detect` and the function that reads its kind are needed. */
typedef struct sm_format {
    const char *name; /* forms of one format may share it */
    sm_format_kind kind;
    unsigned detail; /* a set of sm_detail that every such input has; a reader can add more to its source */
    unsigned request_labels; /* a set of the above */
    bool names_addresses;    /* it finds the binaries and their symbols by itself */
    /* `head` is the start of the input: SM_HEAD_BYTES or all of it, and more for as long as the best answer
     * is SM_NEED_MORE. */
    sm_evidence (*detect)(sm_slice head);
    /* For a profile in two files: if the input only describes the data, appends the data's path. */
    void (*find_data)(const char *path, sm_slice head, sm_buffer *data_path);

    /* There is one reader for an input, and a lexer for each thread or two. A lexer serves many batches, so
     * it can cache. The driver allocates both zeroed, and calls their `fini` even after a failure. */
    size_t reader_size, lexer_size;
    sm_status (*start)(void *reader, sm_sink *sink, sm_slice head); /* `head` is read again later */
    sm_status (*finish)(void *reader, sm_sink *sink);               /* the place is the end of the input */
    void (*reader_fini)(void *reader);
    void (*lexer_fini)(void *lexer);

    /* Bytes that a reader gets are followed by SM_SCAN_PAD readable ones. Lines end with a newline. */

    /* SM_RECORDS. `read_records` gets whole records on any thread, and reports to a shard (shard.h), in which
     * it may use only what `start` declared. It leaves their number of lines as the place, which starts at 0;
     * sm_lines_next() does that. `join`, if there is one, follows each batch. */
    sm_status (*read_records)(const void *reader, void *lexer, sm_sink *shard, sm_slice lines);
    /* Whether a batch may end between these two lines, which are less their newlines. NULL: always. */
    bool (*is_boundary)(sm_slice before, sm_slice after);
    sm_route_sample *route; /* for samples whose meaning depends on earlier ones; its context is the reader */
    const char *expected;   /* completes "no samples; expected ..." */

    /* SM_STREAM, as lines: `lex` turns them into tokens, on any thread and without context, and can only run
     * out of memory. `join` takes the tokens in file order, while the lines are still valid. All that depends
     * on earlier lines belongs there, so no answer can depend on where batches end. */
    sm_status (*lex)(void *lexer, const sm_read_options *options, sm_slice lines, size_t *line_count);
    sm_status (*join)(void *reader, sm_sink *sink, void *lexer);
    /* SM_STREAM, as bytes: they come in order, cut anywhere, and die with the call. */
    sm_status (*feed)(void *reader, sm_sink *sink, sm_slice bytes);
    /* In place of `feed`: prepares the bytes in a lexer, on any thread, for `join`. */
    sm_status (*predecode)(void *lexer, sm_slice bytes);

    sm_status (*read_file)(void *reader, sm_sink *sink, const sm_file *file);  /* SM_RANDOM_ACCESS */
    sm_status (*read_input)(void *reader, sm_sink *sink, sm_input *input);     /* SM_PULLED */
    sm_status (*read_folder)(void *reader, sm_sink *sink, const char *folder); /* SM_FOLDER */
} sm_format;

static inline bool sm_format_has_lines(const sm_format *format)
{
    return format->kind == SM_RECORDS || format->lex;
}

/* Every `sm_format_NAME` that is defined below formats/, in order of NAME; the build lists them. Ends with
 * NULL. */
extern const sm_format *const sm_formats[];

#endif
