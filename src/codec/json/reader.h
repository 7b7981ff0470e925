/* A streaming JSON parser, over yajl. It takes any number of top-level values, in chunks cut anywhere.
 * (A byte order mark is gone by then: see input.h.)
 *
 * A reader describes the values that it wants as a table of rules, and numbers them; these numbers are
 * "nodes". It is called for each such value, and everything else is skipped, subtree and all.
 *
 *     enum { FILE_ = 1, FRAMES, FRAME, NAME };
 *     static const sm_json_rule rules[] = {
 *         {SM_JSON_TOP, NULL,     SM_JSON_OBJECT, FILE_},
 *         {FILE_,       "frames", SM_JSON_ARRAY,  FRAMES},
 *         {FRAMES,      NULL,     SM_JSON_OBJECT, FRAME},
 *         {FRAME,       "name",   SM_JSON_STRING, NAME},
 *         {0}};
 *
 * A node may be its own descendant, and have several parents. */
#ifndef SM_CODEC_JSON_READER_H
#define SM_CODEC_JSON_READER_H

#include "base/buffer.h"

typedef enum sm_json_type {
    SM_JSON_OBJECT = 1,
    SM_JSON_ARRAY = 2,
    SM_JSON_STRING = 4,
    SM_JSON_NUMBER = 8,
    SM_JSON_BOOLEAN = 16,
    SM_JSON_NULL = 32,
    SM_JSON_ANY = 63,
    SM_JSON_END = 64, /* only in events: the object or array of this node has closed */
    /* Beside SM_JSON_NUMBER in the first rule for an array's items: they may also come many at a time. */
    SM_JSON_INTEGERS = 128
} sm_json_type;

enum {
    SM_JSON_TOP = 0,     /* the parent of top-level values */
    SM_JSON_IGNORE = -1, /* as a rule's node: accept the value and skip it */
    SM_JSON_MAX_NODES = 128,
    SM_JSON_MAX_DEPTH = 1 << 20
};

/* The rules of one parent stand together, and so do those of one key; the first that fits wins.
 * A value whose key has rules but whose type has none is an error, except that null is skipped. */
typedef struct sm_json_rule {
    int parent;
    const char *key; /* NULL: any other member of an object, or any item of an array */
    unsigned types;  /* a set of sm_json_type; 0 ends the table */
    int node;
} sm_json_rule;

typedef struct sm_json_integer {
    int64_t value;
    uint64_t place; /* where it ends */
} sm_json_integer;

/* The slices and the integers die with the call. */
typedef struct sm_json_event {
    int node;
    sm_json_type type;
    sm_slice text;  /* a decoded string, not checked to be UTF-8; a number as written; "true" or "false" */
    sm_slice key;   /* empty for an item of an array and for SM_JSON_END */
    uint64_t index; /* of the value within its parent, from 0; for SM_JSON_END, how many values it held */
    const sm_json_integer *integers; /* for SM_JSON_INTEGERS */
    size_t integer_count;
} sm_json_event;

/* Any status but SM_OK stops the parser, which returns it. */
typedef sm_status sm_json_handler(void *context, const sm_json_event *event);

/* An open object or array. */
typedef struct sm_json_level {
    const sm_json_rule *rules; /* those whose parent it is; NULL if there are none */
    const sm_json_rule *next;  /* the first for the coming value's key; NULL to skip that value */
    uint64_t count;
    int node;
    bool is_object;
} sm_json_level;

/* Readers may look at `problem`; the rest is the parser's. It must not move once it is set up. */
typedef struct sm_json_parser {
    sm_error problem; /* what is wrong with the text; empty if it was the handler that failed */
    struct yajl_handle_t *yajl;
    struct sm_json_heap *heap; /* holds `yajl` */
    sm_json_handler *handler;
    void *context;
    uint64_t *place;
    uint64_t chunk_offset, token_end;
    const sm_json_rule *rules_of[SM_JSON_MAX_NODES];
    SM_VEC(sm_json_level) levels;
    SM_VEC(char) closers; /* a bracket for each object or array that is open */
    size_t skipped_depth; /* how many of those are unwanted */
    sm_slice key;         /* of the coming value, if that is wanted */
    sm_buffer key_copy, text_copy;
    sm_buffer held;    /* bytes from `chunk_offset` on that wait for more */
    sm_buffer summary; /* of what the fast path has taken */
    bool is_catching_up, has_opened;
    sm_status status;
} sm_json_parser;

/* `rules` is borrowed, and `*place` is the offset of the first byte. Before each event and failure, `*place`
 * is set to the byte offset at which the last good token ends. Call sm_json_parser_fini() whether or not this
 * succeeds; a zeroed parser can take it. */
sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place);
void sm_json_parser_fini(sm_json_parser *parser);

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes);
/* `*is_cut` says that the text stopped inside an object or array. A number cut short is not reported. */
sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut);
/* After a failure or a finish: forgets what is open, and expects a top-level value at `offset`. */
sm_status sm_json_parser_restart(sm_json_parser *parser, uint64_t offset);

/* Whether a top-level object or array has closed, and no other has opened. */
static inline bool sm_json_parser_is_after_value(const sm_json_parser *parser)
{
    return parser->has_opened && !parser->closers.count;
}

/* For a handler: skips the rest of the innermost open object or array, which then gets no SM_JSON_END.
 * In the event that opens one, that is the one. */
void sm_json_parser_skip(sm_json_parser *parser);

/* For detection: runs the handler over the start of a text, until either stops. Fails only for memory. */
sm_status sm_json_probe(sm_slice head, const sm_json_rule *rules, sm_json_handler *handler, void *context);

#endif
