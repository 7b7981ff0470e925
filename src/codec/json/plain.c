/* A fast path through plain JSON, made for the cpuprofile and XHGui benchmarks.
 *
 * It starts after a comma and reports tokens until it meets a \u escape, an exponent, a mistake or the last
 * bytes of the chunk. yajl is then given a short text with the same effect on its state as all that it has
 * missed, and takes over. So yajl alone decides what is wrong with a text, and small chunks give the plain
 * twin. */
#include "codec/json/plain.h"

#include "base/scan.h"
#include "codec/json/tokens.h"
#include "codec/json/yajl.h"

enum {
    BATCH_INTEGERS = 256,
    MAX_DIGITS = 15,
    MARGIN_BYTES = 64 /* how far past its start a number is looked at */
};

typedef enum position { AFTER_OPENING, AFTER_COMMA, AFTER_COLON, AFTER_VALUE } position;

typedef struct scanner {
    sm_json_parser *parser;
    const char *at, *end; /* the margin follows the end */
    const char *start;    /* the byte at the parser's `chunk_offset` */
    position position;
    char closer;        /* of the innermost object or array; NUL at the top */
    size_t least_depth; /* so far */
    sm_status status;
} scanner;

#define HOT __attribute__((always_inline)) static inline

HOT uint64_t place_of(const scanner *s, const char *at)
{
    return s->parser->chunk_offset + (uint64_t)(at - s->start);
}

/* The next byte that is not a space; a space at the end. */
HOT char peek(scanner *s)
{
    for (; s->at < s->end; s->at++) {
        if (*s->at > ' ' || !sm_is_space(*s->at))
            return *s->at;
    }
    return ' ';
}

HOT void pass_token(scanner *s, const char *end, position after)
{
    s->at = end;
    s->position = after;
    s->parser->token_end = place_of(s, end);
}

HOT bool went_well(scanner *s, sm_status status)
{
    s->status = status;
    return !status;
}

/* The next quote, backslash or control byte; at or past `end` if there is none. */
HOT const char *find_special(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101U;
    for (; at < end; at += sizeof ones) {
        /* Subtracting marks those bytes; the lowest mark is always true. */
        uint64_t word = sm_scan_word(at);
        uint64_t marks = ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        marks &= ~word & ones * 0x80;
        if (marks)
            return at + __builtin_ctzll(marks) / 8;
    }
    return at;
}

/* These two return where the string ends, or NULL if it is not plain. */

static const char *decode_string(const char *at, const char *end, sm_buffer *decoded)
{
    static const char meanings[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    decoded->count = 0;
    for (const char *special; (special = find_special(at, end)) < end; at = special + 2) {
        sm_buffer_add(decoded, sm_slice_between(at, special));
        if (*special == '"')
            return decoded->status ? NULL : special + 1;
        if (*special != '\\' || !meanings[(unsigned char)special[1]])
            break;
        sm_buffer_char(decoded, meanings[(unsigned char)special[1]]);
    }
    return NULL;
}

HOT const char *find_string(const scanner *s, sm_buffer *decoded, sm_slice *text)
{
    const char *special = find_special(s->at + 1, s->end);
    if (SM_UNLIKELY(special >= s->end || *special != '"')) {
        special = decode_string(s->at + 1, s->end, decoded);
        *text = sm_buffer_slice(decoded);
        return special;
    }
    *text = sm_slice_between(s->at + 1, special);
    return special + 1;
}

/* At most 16. */
HOT unsigned count_digits(const char *at)
{
    return (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
}

HOT const char *find_number(const char *at)
{
    at += *at == '-';
    unsigned digits = count_digits(at);
    if (!digits || (digits > 1 && *at == '0'))
        return NULL;
    at += digits;
    if (*at == '.' && sm_is_digit(at[1])) {
        at += 1 + count_digits(at + 1);
        at += count_digits(at);
    }
    return *at == ',' || *at == '}' || *at == ']' || sm_is_space(*at) ? at : NULL;
}

HOT bool scan_scalar(scanner *s, char first)
{
    sm_slice text;
    sm_json_type type;
    const char *end;
    if (first == '"') {
        type = SM_JSON_STRING;
        end = find_string(s, &s->parser->text_copy, &text);
    } else if (first <= '9') {
        type = SM_JSON_NUMBER;
        end = first == ' ' ? NULL : find_number(s->at);
        text = sm_slice_between(s->at, end ? end : s->at);
    } else {
        type = first == 'n' ? SM_JSON_NULL : SM_JSON_BOOLEAN;
        text = first == 'n' ? SM_SLICE("null") : first == 't' ? SM_SLICE("true") : SM_SLICE("false");
        end = memcmp(s->at, text.at, text.size) == 0 ? s->at + text.size : NULL;
        text.size = first == 'n' ? 0 : text.size;
    }
    if (!end)
        return false;
    pass_token(s, end, AFTER_VALUE);
    return went_well(s, sm_json_scalar(s->parser, type, text));
}

/* Takes a key with its colon, or nothing. */
HOT bool scan_key(scanner *s)
{
    sm_slice key;
    const char *end = peek(s) == '"' ? find_string(s, &s->parser->key_copy, &key) : NULL;
    if (!end || end[*end == ' '] != ':')
        return false;
    pass_token(s, end, AFTER_COLON);
    s->at += 1 + (*end == ' ');
    sm_json_key(s->parser, key);
    return true;
}

/* Reports a batch of "123," if the array's rule allows it, and says whether there were any. */
HOT bool scan_integers(scanner *s)
{
    sm_json_level *level = sm_json_innermost(s->parser);
    if (s->parser->skipped_depth || !level->next || !(level->next->types & SM_JSON_INTEGERS))
        return false;
    sm_json_integer batch[BATCH_INTEGERS];
    size_t count = 0;
    const char *at = s->at, *const end = s->end, *const start = s->start;
    const uint64_t offset = s->parser->chunk_offset;
    while (count < BATCH_INTEGERS && at < end) {
        unsigned digits = count_digits(at);
        const char *comma = at + digits;
        if (!digits || digits > MAX_DIGITS || *comma != ',' || (*at == '0' && digits > 1))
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
    pass_token(s, at - 1, AFTER_COMMA);
    s->at = at;
    s->status = sm_json_report(s->parser, &event);
    return true;
}

/* Goes from the end of a value to just after the next comma. */
HOT bool scan_to_comma(scanner *s)
{
    sm_json_parser *parser = s->parser;
    for (char next; (next = peek(s)) != ',';) {
        if (next != s->closer)
            return false;
        pass_token(s, s->at + 1, AFTER_VALUE);
        if (parser->closers.count == s->least_depth) {
            sm_buffer_char(&parser->summary, s->closer);
            s->least_depth--;
        }
        if (!went_well(s, sm_json_close(parser)) || !parser->closers.count)
            return false;
        s->closer = parser->closers.at[parser->closers.count - 1];
    }
    s->at++;
    s->position = AFTER_COMMA;
    return true;
}

/* Goes from an opening or a comma to just after the next of either. */
HOT bool scan_step(scanner *s)
{
    if (s->position == AFTER_OPENING && peek(s) == s->closer)
        return scan_to_comma(s);
    if (s->closer == ']' && scan_integers(s))
        return !s->status;
    if (s->closer == '}' && !scan_key(s))
        return false;
    char first = peek(s);
    if (first != '{' && first != '[')
        return scan_scalar(s, first) && scan_to_comma(s);
    pass_token(s, s->at + 1, AFTER_OPENING);
    s->closer = first == '{' ? '}' : ']';
    return went_well(s, sm_json_open(s->parser, first == '{' ? SM_JSON_OBJECT : SM_JSON_ARRAY));
}

static const char *member_for(char closer)
{
    return closer == '}' ? "\"\":null" : "null";
}

/* The summary has a member and the brackets that closed. This adds those that are newly open, and the rest.
 */
static void complete_summary(sm_json_parser *parser, size_t least_depth, position last)
{
    sm_buffer *summary = &parser->summary;
    const char *closers = parser->closers.at;
    size_t depth = parser->closers.count;
    for (size_t i = least_depth; i < depth; i++) {
        sm_buffer_text(summary, i == least_depth ? "," : "");
        sm_buffer_text(summary, closers[i - 1] == '}' ? "\"\":" : "");
        sm_buffer_char(summary, closers[i] == '}' ? '{' : '[');
    }
    if (depth > least_depth && last != AFTER_OPENING)
        sm_buffer_text(summary, member_for(closers[depth - 1]));
    sm_buffer_text(summary, last == AFTER_COLON ? ",\"\":" : last == AFTER_COMMA ? "," : "");
}

sm_status sm_json_plain_scan(sm_json_parser *parser, sm_slice *bytes)
{
    if (bytes->size <= MARGIN_BYTES)
        return SM_OK;
    scanner s = {.parser = parser,
                 .at = bytes->at,
                 .end = sm_slice_end(*bytes) - MARGIN_BYTES,
                 .start = bytes->at,
                 .position = AFTER_COMMA,
                 .closer = parser->closers.at[parser->closers.count - 1],
                 .least_depth = parser->closers.count};
    parser->summary.count = 0;
    sm_buffer_text(&parser->summary, member_for(s.closer));
    while (scan_step(&s))
        continue;
    if (s.status) {
        *parser->place = parser->token_end;
        return s.status;
    }
    parser->chunk_offset = place_of(&s, s.at);
    *bytes = sm_slice_between(s.at, sm_slice_end(*bytes));
    if (s.position == AFTER_COLON)
        SM_TRY(sm_json_keep_key(parser));
    complete_summary(parser, s.least_depth, s.position);
    SM_TRY(parser->summary.status);
    return sm_json_yajl_catch_up(parser, sm_buffer_slice(&parser->summary));
}
