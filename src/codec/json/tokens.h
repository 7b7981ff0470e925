/* JSON text to tokens. The tokeniser knows nothing of what is open, so it can start after any comma, on any
 * thread. Whether brackets match and keys stand in objects is left to events.c.
 *
 * Beyond strict JSON it takes what real writers emit, where only one meaning is possible:
 *
 *     [,{...},,{...}{...},]     any number of commas before a bracket, or none
 *     NaN  -inf  1.#QNAN  1.    numbers as Python, printf() and OCaml write them
 *     True  False  None         Python's words
 *     0x1f  undefined           any other word, as long as no rule wants its value
 *
 * strings.h has what a string may hold. */
#ifndef SM_CODEC_JSON_TOKENS_H
#define SM_CODEC_JSON_TOKENS_H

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
    SM_JSON_INTEGERS = 128,
    SM_JSON_RECORD = 256, /* beside SM_JSON_OBJECT in a rule: see sm_json_member() */
    SM_JSON_OR_SKIP = 512 /* in the first rule for a key: a value of a type that has no rule is skipped */
} sm_json_type;

/* The types that only tokens have. */
enum {
    SM_JSON_OBJECT_END = SM_JSON_END | SM_JSON_OBJECT,
    SM_JSON_ARRAY_END = SM_JSON_END | SM_JSON_ARRAY,
    SM_JSON_KEY = SM_JSON_END | SM_JSON_STRING,
    SM_JSON_WORD = 0
};

enum {
    SM_JSON_NO_KEY,
    SM_JSON_KEY_BEFORE, /* it is the token before */
    SM_JSON_FIRST_KEY,
    SM_JSON_KEYS = 128,
    SM_JSON_UNPARSED = 255
};

/* A value with its key, a bracket, or a run of integers. */
typedef struct sm_json_token {
    sm_slice text;  /* as in sm_json_event; for a run, all of it */
    int64_t digits; /* a number is digits / 10^places; for a run, its first row in the tape's integers */
    uint32_t end;   /* from the start of the tape's text */
    uint8_t type;   /* it and the key are read as one */
    uint8_t key;    /* one of the above, or a row of the tape's keys */
    uint8_t places; /* SM_JSON_UNPARSED for any other type, and for some numbers */
    uint8_t count;  /* of a run's integers */
} sm_json_token;

typedef struct sm_json_short_integer {
    uint32_t value, end;
} sm_json_short_integer;

/* The tokens of one text. A zeroed tape is empty, and using it again keeps its keys. */
typedef struct sm_json_tape {
    SM_VEC(sm_json_token) tokens;
    SM_VEC(sm_json_short_integer) integers;
    sm_buffer decoded; /* the strings that have escapes */
    sm_slice text;     /* as far as it has become tokens */
    /* Since the last value. An opening bracket counts as one, as does the start of the input. */
    unsigned commas;
    const char *problem; /* what is wrong with the text that follows; NULL if that only needs more */
    const char *key_end; /* if the problem lies after a key */
    bool is_full;        /* it stopped at the most tokens that were asked for */
    unsigned key_count;
    unsigned generation;         /* goes up when the rows of the keys change their meaning */
    char keys[SM_JSON_KEYS][16]; /* short ones as they are written, with their quotes and colon */
    uint8_t key_sizes[SM_JSON_KEYS];
    uint8_t next_keys[2 * SM_JSON_KEYS]; /* what last followed each key, without and with a bracket between */
} sm_json_tape;

/* Replaces the tape's tokens with those of the whole items at the start of `text`, or about `most_tokens` of
 * them. `commas` says what came before. The text is followed by SM_SCAN_PAD readable bytes, and must outlive
 * the tokens. Fails only for memory. */
sm_status sm_json_tokenise(sm_json_tape *tape, sm_slice text, unsigned commas, size_t most_tokens,
                           bool is_last);

/* The same for a chunk from anywhere in the input. It starts after a comma that seems to be in no string;
 * only one who has read all that comes before can tell whether that is so. */
sm_status sm_json_tokenise_chunk(sm_json_tape *tape, sm_slice chunk);

void sm_json_tape_fini(sm_json_tape *tape);

static inline sm_slice sm_json_tape_key(const sm_json_tape *tape, const sm_json_token *token)
{
    if (token->key < SM_JSON_FIRST_KEY)
        return token->key ? token[-1].text : SM_SLICE("");
    return (sm_slice){tape->keys[token->key] + 1, tape->key_sizes[token->key] - strlen("\"\":")};
}

#endif
