/* A fast path for the items of long arrays, made for the cpuprofile benchmarks.
 *
 * After a comma in an array, any number of "item," leave yajl's state as it was, so it need not see them.
 * They are scanned here instead, for as long as they are plain. At an escape, an exponent, a mistake or the
 * end of the chunk, yajl takes over from the start of that item, and the tokens that it repeats are dropped.
 * So yajl alone decides what is wrong with a text, and small chunks give the plain twin. */
#include "base/scan.h"
#include "io/json_tokens.h"

enum { BATCH_INTEGERS = 512, MAX_DIGITS = 15, MAX_NESTING = 63 };

typedef struct scanner {
    sm_json_parser *parser;
    const char *at, *end;
    const char *start; /* the byte at the parser's `chunk_offset` */
    size_t tokens;     /* reported from the current item */
    sm_status status;
} scanner;

static inline uint64_t place_of(const scanner *s, const char *at)
{
    return s->parser->chunk_offset + (uint64_t)(at - s->start);
}

/* The next byte that is not a space; NUL at the end. */
static inline char peek(scanner *s)
{
    for (; s->at < s->end; s->at++) {
        if (*s->at > ' ' || !sm_is_space(*s->at))
            return *s->at;
    }
    return '\0';
}

static inline bool skip(scanner *s, char byte)
{
    bool found = peek(s) == byte;
    s->at += found;
    return found;
}

static inline void pass_token(scanner *s, const char *end)
{
    s->at = end;
    s->tokens++;
    s->parser->token_end = place_of(s, end);
}

static inline bool went_well(scanner *s, sm_status status)
{
    s->status = status;
    return !status;
}

static inline bool take_string(scanner *s, sm_slice *text)
{
    const uint64_t ones = 0x0101010101010101U;
    for (const char *at = s->at + 1; at < s->end; at += sizeof ones) {
        /* Subtracting marks quotes, backslashes and control bytes; the lowest mark is always true. */
        uint64_t word = sm_scan_word(at);
        uint64_t marks = ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        marks &= ~word & ones * 0x80;
        if (!marks)
            continue;
        at += __builtin_ctzll(marks) / 8;
        if (at >= s->end || *at != '"')
            return false;
        *text = sm_slice_between(s->at + 1, at);
        pass_token(s, at + 1);
        return true;
    }
    return false;
}

/* At most 16. */
static inline unsigned count_digits(const char *at)
{
    return (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
}

static inline bool take_number(scanner *s, sm_slice *text)
{
    const char *at = s->at + (*s->at == '-');
    unsigned digits = count_digits(at);
    if (!digits || (digits > 1 && *at == '0'))
        return false;
    at += digits;
    if (*at == '.' && sm_is_digit(at[1]))
        at += 1 + count_digits(at + 1);
    if (at >= s->end || !(*at == ',' || *at == '}' || *at == ']' || sm_is_space(*at)))
        return false;
    *text = sm_slice_between(s->at, at);
    pass_token(s, at);
    return true;
}

static bool take_word(scanner *s, const char *word)
{
    if (!sm_slice_starts(sm_slice_between(s->at, s->end), word))
        return false;
    pass_token(s, s->at + strlen(word));
    return true;
}

static inline bool scan_scalar(scanner *s, char first)
{
    sm_slice text = SM_SLICE("");
    sm_json_type type;
    bool is_plain;
    if (first == '"') {
        type = SM_JSON_STRING;
        is_plain = take_string(s, &text);
    } else if (first == 'n') {
        type = SM_JSON_NULL;
        is_plain = take_word(s, "null");
    } else if (first == 't' || first == 'f') {
        type = SM_JSON_BOOLEAN;
        text = first == 't' ? SM_SLICE("true") : SM_SLICE("false");
        is_plain = take_word(s, text.at);
    } else {
        type = SM_JSON_NUMBER;
        is_plain = first && take_number(s, &text);
    }
    return is_plain && went_well(s, sm_json_scalar(s->parser, type, text));
}

static inline bool scan_key(scanner *s)
{
    sm_slice key;
    if (peek(s) != '"' || !take_string(s, &key))
        return false;
    sm_json_key(s->parser, key);
    return skip(s, ':');
}

/* What is open within an item is a stack of bits above which stands a 1; a set bit is an object. */
enum { NOTHING_OPEN = 1 };

static inline char closer(uint64_t open)
{
    return open & 1 ? '}' : ']';
}

/* Goes from the end of a value to just after the next comma. */
static inline bool scan_to_comma(scanner *s, uint64_t *open)
{
    while (!skip(s, ',')) {
        if (*open == NOTHING_OPEN || peek(s) != closer(*open))
            return false;
        pass_token(s, s->at + 1);
        *open >>= 1;
        if (!went_well(s, sm_json_close(s->parser)))
            return false;
    }
    return true;
}

/* Reports an item's tokens, and says whether it got past the comma after it. */
static bool scan_item(scanner *s)
{
    for (uint64_t open = NOTHING_OPEN;;) {
        char first = peek(s);
        bool is_whole = true;
        if (first == '{' || first == '[') {
            if (open >> MAX_NESTING)
                return false;
            open = open << 1 | (first == '{');
            pass_token(s, s->at + 1);
            if (!went_well(s, sm_json_open(s->parser, first == '{' ? SM_JSON_OBJECT : SM_JSON_ARRAY)))
                return false;
            is_whole = peek(s) == closer(open);
        } else if (!scan_scalar(s, first)) {
            return false;
        }
        if (is_whole && !scan_to_comma(s, &open))
            return false;
        if (open == NOTHING_OPEN)
            return true;
        if ((open & 1) && !scan_key(s))
            return false;
    }
}

/* Reports a batch of "123," if the array's rule allows it, and says whether there were any. */
static bool scan_integers(scanner *s)
{
    sm_json_level *level = sm_json_innermost(s->parser);
    if (s->parser->skipped_depth || !level->next || !(level->next->types & SM_JSON_INTEGERS))
        return false;
    sm_json_integer batch[BATCH_INTEGERS];
    size_t count = 0;
    const char *at = s->at, *const end = s->end, *const start = s->start;
    const uint64_t offset = s->parser->chunk_offset;
    while (count < BATCH_INTEGERS) {
        unsigned digits = count_digits(at);
        const char *comma = at + digits;
        if (!digits || digits > MAX_DIGITS || comma >= end || *comma != ',' || (*at == '0' && digits > 1))
            break;
        batch[count++] =
            (sm_json_integer){(int64_t)sm_scan_long_number(at, digits), offset + (uint64_t)(comma - start)};
        at = comma + 1;
    }
    if (!count)
        return false;
    sm_json_event event = {
        level->next->node, SM_JSON_INTEGERS, SM_SLICE(""), SM_SLICE(""), level->count, batch, count};
    level->count += count;
    s->at = at;
    s->parser->token_end = batch[count - 1].place;
    return went_well(s, sm_json_report(s->parser, &event));
}

/* Takes whole items off `bytes`. */
static sm_status scan_items(sm_json_parser *parser, sm_slice *bytes)
{
    scanner s = {.parser = parser, .at = bytes->at, .end = sm_slice_end(*bytes), .start = bytes->at};
    const char *item;
    do {
        item = s.at;
        s.tokens = 0;
    } while (scan_integers(&s) || (!s.status && scan_item(&s)));
    if (s.status) {
        *parser->place = parser->token_end;
        return s.status;
    }
    parser->repeated_tokens = s.tokens;
    parser->chunk_offset = place_of(&s, item);
    *bytes = sm_slice_between(item, s.end);
    return sm_json_keep_key(parser);
}

/* Whether `piece`, which yajl has just taken, ends with a comma between items of a wanted array. */
static bool is_between_items(const sm_json_parser *parser, sm_slice piece)
{
    if (parser->repeated_tokens || parser->skipped_depth || parser->levels.count == 1 ||
        sm_json_innermost(parser)->is_object)
        return false;
    uint64_t unreported = parser->chunk_offset - parser->token_end;
    return unreported <= piece.size &&
           sm_slice_is(sm_slice_trim(sm_slice_from(piece, piece.size - unreported)), ",");
}

sm_status sm_json_parser_feed_padded(sm_json_parser *parser, sm_slice bytes)
{
    /* yajl cannot pause, so it gets one comma at a time. Given more of a string it goes over all of it
     * again, so a piece without a token is followed by a longer one. */
    size_t least = 0;
    while (bytes.size) {
        const char *comma = least < bytes.size ? memchr(bytes.at + least, ',', bytes.size - least) : NULL;
        sm_slice piece = comma ? sm_slice_between(bytes.at, comma + 1) : bytes;
        bytes = sm_slice_from(bytes, piece.size);
        SM_TRY(sm_json_parser_feed(parser, piece));
        if (is_between_items(parser, piece))
            SM_TRY(scan_items(parser, &bytes));
        uint64_t unreported = parser->chunk_offset - parser->token_end;
        least = parser->token_end < parser->chunk_offset ? unreported - 1 : 0;
    }
    return SM_OK;
}
