/* From JSON's tokens to events: the rules, what is open, and what a handler gets. reader.h feeds it. */
#ifndef SM_CODEC_JSON_EVENTS_H
#define SM_CODEC_JSON_EVENTS_H

#include "base/number.h"
#include "codec/json/tokens.h"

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
    int64_t value;  /* in a batch, from 0 to 99,999,999 */
    uint64_t place; /* where it ends */
} sm_json_integer;

/* The latest value of each node within a record. */
typedef struct sm_json_members {
    struct sm_json_slot {
        const sm_json_token *token;
        uint64_t record;
    } slots[SM_JSON_MAX_NODES];
    size_t shift; /* to the tokens of a record that has the same keys and types as the one in the slots */
} sm_json_members;

/* All that it points to dies with the call. */
typedef struct sm_json_event {
    int node;
    sm_json_type type;
    /* A decoded string, not checked to be UTF-8; "true" or "false"; a number as written, which may be NaN. */
    sm_slice text;
    sm_slice key;   /* empty for an item of an array and for SM_JSON_END */
    uint64_t index; /* of the value within its parent, from 0; for SM_JSON_END, how many values it held */
    const sm_json_integer *integers; /* for SM_JSON_INTEGERS */
    size_t integer_count;
    const sm_json_token *token;     /* of a string, number, boolean or null */
    const sm_json_members *members; /* these two are for sm_json_member() */
    uint64_t record;
} sm_json_event;

/* An object whose rule has SM_JSON_RECORD gets no event when it opens, nor do its strings, numbers, booleans
 * and nulls. In its SM_JSON_END event, this gives the last of those that a node had, or NULL. Objects and
 * arrays within it are reported as ever. A record must not be its own descendant. */
static inline const sm_json_token *sm_json_member(const sm_json_event *end, int node)
{
    const struct sm_json_slot *slot = &end->members->slots[node];
    return slot->record == end->record && slot->token ? slot->token + end->members->shift : NULL;
}

/* These give what sm_parse_i64() and sm_parse_decimal() do for the token's text, mostly without reading it.
 */

static inline bool sm_json_i64(const sm_json_token *token, int64_t *value)
{
    if (SM_UNLIKELY(token->places))
        return sm_parse_i64(token->text, value);
    *value = token->digits;
    return true;
}

static inline sm_status sm_json_decimal(const sm_json_token *token, int shift, unsigned max_places,
                                        sm_decimal *value)
{
    static const int32_t powers[] = {1,      10,      100,      1000,      10000,
                                     100000, 1000000, 10000000, 100000000, 1000000000};
    unsigned zeros = (unsigned)(shift - token->places);
    value->places = 0;
    if (SM_UNLIKELY(zeros >= SM_COUNT(powers) ||
                    __builtin_mul_overflow(token->digits, powers[zeros], &value->digits)))
        return sm_parse_decimal(token->text, shift, max_places, value);
    return SM_OK;
}

/* Any status but SM_OK stops the parser, which returns it. */
typedef sm_status sm_json_handler(void *context, const sm_json_event *event);

/* An open object or array. */
typedef struct sm_json_level {
    uint64_t count;
    uint64_t record; /* a number that no other record has; 0 if it is none */
    int node;        /* SM_JSON_IGNORE if it is unwanted */
    bool is_object;
} sm_json_level;

enum { SM_JSON_CACHED_STEPS = 512 };

/* A tape, and what the rules have said of its tokens. A zeroed lexer is ready, and serves one parser. */
typedef struct sm_json_lexer {
    sm_json_tape tape;
    sm_slice chunk;
    unsigned generation; /* of the tape's keys, as the steps know them */
    struct sm_json_step {
        uint32_t situation;
        int16_t node;
        uint8_t action;
    } steps[SM_JSON_CACHED_STEPS];
} sm_json_lexer;

typedef struct sm_json_parser sm_json_parser;

/* Is asked after each failure. If it returns SM_OK, which it may only for SM_ERR_FORMAT, the parser forgets
 * what is open and goes on at the next line that starts with a brace. */
typedef sm_status sm_json_recover(sm_json_parser *parser, sm_status status);

/* It must not move once it is set up. */
struct sm_json_parser {
    sm_error problem;         /* what is wrong with the text; empty if it was the handler that failed */
    sm_json_recover *recover; /* may be set */
    bool has_lines;           /* may be set: a line that starts with a brace must start a top-level value */

    /* The rest is the parser's. */
    sm_json_handler *handler;
    void *context;
    uint64_t *place;
    uint64_t offset;    /* of the first byte that has not become a token */
    uint64_t token_end; /* of the last good token */
    unsigned commas;    /* as in a tape */
    bool has_opened, is_skipping;
    sm_buffer held;     /* bytes from `offset` on that wait for more */
    size_t retry_bytes; /* how many must be held before they are tried again */
    size_t batch_tokens;
    const sm_json_rule *rules_of[SM_JSON_MAX_NODES];
    SM_VEC(sm_json_level) levels;
    uint64_t record_count;
    uint64_t settled_records; /* how many had closed when a tape last ended outside any */
    size_t open_records;
    sm_json_members members;
    struct sm_json_copy *copies; /* by node, of members that have outlived their tape */
    sm_json_lexer lexer;
};

/* For a handler: the offset at which a record's member ends. */
uint64_t sm_json_parser_member_place(const sm_json_parser *parser, int node);

/* For a handler: skips the rest of the innermost open object or array, which then gets no SM_JSON_END.
 * In the event that opens one, that is the one. */
void sm_json_parser_skip(sm_json_parser *parser);

/* The rest is for reader.c alone. */

sm_status sm_json_events_init(sm_json_parser *parser, const sm_json_rule *rules);
void sm_json_events_fini(sm_json_parser *parser);

/* Reports the values on a tape whose text starts at the parser's offset, and keeps `token_end` up to date. */
sm_status sm_json_events_take(sm_json_parser *parser, sm_json_lexer *lexer);
/* Forgets what is open. */
void sm_json_events_restart(sm_json_parser *parser);

/* Sets the parser's problem. */
static inline sm_status sm_json_fail_syntax(sm_json_parser *parser, const char *problem)
{
    return sm_fail(&parser->problem, SM_ERR_FORMAT, "what follows is not JSON (%s)", problem);
}

#endif
