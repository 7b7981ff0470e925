/* The JSON parser. Tokens come from yajl or from a fast path, and become events for the values that a table
 * of rules names. */
#include "codec/json/reader.h"

#include <assert.h>
#include <yajl/yajl_parse.h>

#include "base/scan.h"
#include "codec/json/heap.h"

enum { LONG_TOKEN_BYTES = 64 * 1024, MAX_TOKEN_BYTES = 256 * 1024 * 1024 };

#define HOT __attribute__((always_inline)) static inline

static sm_status fail_type(sm_json_parser *parser, const sm_json_rule *first, const sm_json_event *event)
{
    enum { SHOWN_BYTES = 80 };
    static const char *const names[] = {"an object", "an array", "a string", "a number", "a boolean", "null"};
    sm_error_set(&parser->problem, "expected %s", names[__builtin_ctz(first->types)]);
    if (event->key.size)
        sm_error_append(&parser->problem, " for \"%.*s\"",
                        SM_SLICE_ARGS(sm_slice_head(event->key, SHOWN_BYTES)));
    sm_error_append(&parser->problem, ", but found %s", names[__builtin_ctz(event->type)]);
    return SM_ERR_FORMAT;
}

static inline sm_json_level *innermost(const sm_json_parser *parser)
{
    return &parser->levels.at[parser->levels.count - 1];
}

static inline sm_status report(sm_json_parser *parser, const sm_json_event *event)
{
    *parser->place = parser->token_end;
    return parser->handler(parser->context, event);
}

/* Keys are short, and most differ at once, so this beats strlen() and memcmp(). */
static inline bool key_is(sm_slice key, const char *name)
{
    for (size_t i = 0; i < key.size; i++) {
        if (key.at[i] != name[i] || !name[i])
            return false;
    }
    return !name[key.size];
}

static inline const sm_json_rule *rule_for(const sm_json_level *level, const sm_slice *key)
{
    for (const sm_json_rule *rule = level->rules; rule && rule->types && rule->parent == level->node;
         rule++) {
        if (!rule->key || (key && key_is(*key, rule->key)))
            return rule;
    }
    return NULL;
}

static inline bool is_alternative(const sm_json_rule *rule, const sm_json_rule *first)
{
    return rule->types && rule->parent == first->parent &&
           (rule->key && first->key ? strcmp(rule->key, first->key) == 0 : rule->key == first->key);
}

/* Completes the event for a value; its node is SM_JSON_IGNORE if the value is unwanted. */
static inline sm_status identify(sm_json_parser *parser, sm_json_event *event)
{
    event->node = SM_JSON_IGNORE;
    if (parser->skipped_depth)
        return SM_OK;
    sm_json_level *level = innermost(parser);
    const sm_json_rule *rule = level->next;
    event->index = level->count++;
    if (!rule)
        return SM_OK;
    event->key = level->is_object ? parser->key : SM_SLICE("");
    while (!(rule->types & event->type)) {
        if (!is_alternative(++rule, level->next))
            return event->type == SM_JSON_NULL ? SM_OK : fail_type(parser, level->next, event);
    }
    event->node = rule->node;
    return SM_OK;
}

static inline sm_status take_scalar(sm_json_parser *parser, sm_json_type type, sm_slice text)
{
    sm_json_event event = {.type = type, .text = text};
    SM_TRY(identify(parser, &event));
    return event.node == SM_JSON_IGNORE ? SM_OK : report(parser, &event);
}

static inline sm_status push_level(sm_json_parser *parser, int node, bool is_object)
{
    sm_json_level level = {.rules = parser->rules_of[node], .node = node, .is_object = is_object};
    level.next = is_object ? NULL : rule_for(&level, NULL);
    return SM_VEC_PUSH(&parser->levels, level);
}

HOT sm_status take_opening(sm_json_parser *parser, sm_json_type type)
{
    if (parser->closers.count == SM_JSON_MAX_DEPTH)
        return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON is nested more than %d deep",
                       SM_JSON_MAX_DEPTH);
    sm_json_event event = {.type = type, .text = SM_SLICE("")};
    SM_TRY(identify(parser, &event));
    SM_TRY(SM_VEC_PUSH(&parser->closers, type == SM_JSON_OBJECT ? '}' : ']'));
    parser->has_opened = true;
    if (event.node == SM_JSON_IGNORE) {
        parser->skipped_depth++;
        return SM_OK;
    }
    SM_TRY(push_level(parser, event.node, type == SM_JSON_OBJECT));
    return report(parser, &event);
}

static inline sm_status take_closing(sm_json_parser *parser)
{
    parser->closers.count--;
    if (parser->skipped_depth) {
        parser->skipped_depth--;
        return SM_OK;
    }
    const sm_json_level *level = &parser->levels.at[--parser->levels.count];
    sm_json_event event = {level->node, SM_JSON_END, SM_SLICE(""), SM_SLICE(""), .index = level->count};
    return report(parser, &event);
}

/* Borrows the key; call keep_key() before its text goes. */
static inline void take_key(sm_json_parser *parser, sm_slice key)
{
    if (parser->skipped_depth)
        return;
    sm_json_level *level = innermost(parser);
    level->next = rule_for(level, &key);
    parser->key = key;
}

static inline sm_status keep_key(sm_json_parser *parser)
{
    const sm_json_level *level = innermost(parser);
    if (parser->skipped_depth || !level->is_object || !level->next || parser->key.at == parser->key_copy.at)
        return SM_OK;
    parser->key_copy.count = 0;
    sm_buffer_add(&parser->key_copy, parser->key);
    parser->key = sm_buffer_slice(&parser->key_copy);
    return parser->key_copy.status;
}

/* Tokens as yajl finds them. Numbers stay text, so none is rounded or depends on the locale. */

/* Where yajl stands after an error depends on the chunks, so the last good token is noted instead. */
static bool is_new_token(sm_json_parser *parser)
{
    if (!parser->is_catching_up)
        parser->token_end = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
    return !parser->is_catching_up;
}

/* yajl's callbacks return whether to go on. */
static int proceed(sm_json_parser *parser, sm_status status)
{
    parser->status = status;
    return !status;
}

static int on_scalar(void *context, sm_json_type type, sm_slice text)
{
    return !is_new_token(context) || proceed(context, take_scalar(context, type, text));
}

static int on_close(void *context)
{
    return !is_new_token(context) || proceed(context, take_closing(context));
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    if (!is_new_token(context))
        return true;
    take_key(context, (sm_slice){(const char *)text, size});
    return proceed(context, keep_key(context));
}

static int on_null(void *context)
{
    return on_scalar(context, SM_JSON_NULL, SM_SLICE(""));
}

static int on_boolean(void *context, int value)
{
    return on_scalar(context, SM_JSON_BOOLEAN, value ? SM_SLICE("true") : SM_SLICE("false"));
}

static int on_number(void *context, const char *text, size_t size)
{
    return on_scalar(context, SM_JSON_NUMBER, (sm_slice){text, size});
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return on_scalar(context, SM_JSON_STRING, (sm_slice){(const char *)text, size});
}

static int on_object(void *context)
{
    return !is_new_token(context) || proceed(context, take_opening(context, SM_JSON_OBJECT));
}

static int on_array(void *context)
{
    return !is_new_token(context) || proceed(context, take_opening(context, SM_JSON_ARRAY));
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

static void close_yajl(sm_json_parser *parser)
{
    if (parser->heap)
        sm_json_heap_fini(parser->heap);
    free(parser->heap);
    parser->heap = NULL;
    parser->yajl = NULL;
}

static sm_status open_yajl(sm_json_parser *parser)
{
    close_yajl(parser);
    parser->heap = calloc(1, sizeof *parser->heap);
    if (!parser->heap)
        return SM_ERR_MEMORY;
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    yajl_alloc_funcs functions = sm_json_heap_functions(parser->heap);
    parser->yajl = yajl_alloc(&callbacks, &functions, parser);
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    /* Names are raw bytes everywhere else too. */
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    return SM_OK;
}

static sm_status run_yajl(sm_json_parser *parser, sm_slice bytes)
{
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    if (yajl_parse(parser->yajl, (const unsigned char *)bytes.at, bytes.size) == yajl_status_ok)
        return SM_OK;
    *parser->place = parser->token_end;
    if (parser->status)
        return parser->status;
    unsigned char *text = yajl_get_error(parser->yajl, 0, NULL, 0);
    sm_error_set(&parser->problem, "what follows is not JSON (%.*s)",
                 SM_SLICE_ARGS(sm_slice_trim(sm_slice_of((const char *)text))));
    if (strstr((const char *)text, "invalid object key"))
        sm_error_append(&parser->problem, "; is there a stray or a decimal comma?");
    yajl_free_error(parser->yajl, text);
    return SM_ERR_FORMAT;
}

enum { ESCAPE_BYTES = 6, PAIR_BYTES = 10 };

/* How many bytes fit the start of a surrogate pair. A second half alone fits as far as a first one. */
static size_t match_pair(sm_slice text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    static const char *const allowed[PAIR_BYTES] = {"\\", "u",  "dD", hex + 8, hex,
                                                    hex,  "\\", "u",  "dD",    "cdefCDEF"};
    size_t size = 0;
    while (size < PAIR_BYTES && size < text.size && text.at[size] && strchr(allowed[size], text.at[size]))
        size++;
    return size > ESCAPE_BYTES && (text.at[3] | ' ') > 'b' ? ESCAPE_BYTES : size;
}

/* JavaScript writes half a pair where it has cut a string. yajl would join that with any escape after it, or
 * in some builds drop the next byte or abort, so it gets U+FFFD instead. */
static sm_status mend_surrogates(sm_buffer *copy, sm_slice *text)
{
    const char *start = text->at, *end = sm_slice_end(*text);
    for (const char *at = start; at < end && (at = memchr(at, '\\', (size_t)(end - at)));) {
        size_t size = match_pair(sm_slice_between(at, end));
        if (size < PAIR_BYTES && at + size == end) {
            text->size = (size_t)(at - start);
            break;
        }
        if (size >= ESCAPE_BYTES && size < PAIR_BYTES) {
            if (text->at == start) {
                copy->count = 0;
                sm_buffer_add(copy, *text);
                SM_TRY(copy->status);
                text->at = copy->at;
            }
            memcpy(copy->at + (at - start), "\\ufffd", ESCAPE_BYTES);
        }
        at += size == PAIR_BYTES ? size : 2;
    }
    return SM_OK;
}

/* Leaves in `bytes` the start of an escape that cannot be judged without what follows, or nothing. */
static sm_status feed_yajl(sm_json_parser *parser, sm_slice *bytes)
{
    sm_slice text = *bytes;
    SM_TRY(mend_surrogates(&parser->text_copy, &text));
    SM_TRY(run_yajl(parser, text));
    parser->chunk_offset += text.size;
    *bytes = sm_slice_from(*bytes, text.size);
    return SM_OK;
}

/* Feeds text that is no part of the input; its tokens are not reported. */
static sm_status catch_up(sm_json_parser *parser, sm_slice text)
{
    parser->is_catching_up = true;
    sm_status status = run_yajl(parser, text);
    parser->is_catching_up = false;
    return status;
}

/* A fast path through plain JSON, made for the cpuprofile and XHGui benchmarks.
 *
 * It starts after a comma and reports tokens until it meets a \u escape, an exponent, an error or the last
 * bytes of the chunk. yajl is then given a short text with the same effect on its state as all that it has
 * missed, and takes over. So yajl alone decides what is wrong with a text, and small chunks give the plain
 * twin. */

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
    return went_well(s, take_scalar(s->parser, type, text));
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
    take_key(s->parser, key);
    return true;
}

/* Reports a batch of "123," if the array's rule allows it, and says whether there were any. */
HOT bool scan_integers(scanner *s)
{
    sm_json_level *level = innermost(s->parser);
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
    s->status = report(s->parser, &event);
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
        if (!went_well(s, take_closing(parser)) || !parser->closers.count)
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
    return went_well(s, take_opening(s->parser, first == '{' ? SM_JSON_OBJECT : SM_JSON_ARRAY));
}

static const char *member_for(char closer)
{
    return closer == '}' ? "\"\":null" : "null";
}

/* The summary has a member and the brackets that closed. This adds those newly open, and the rest. */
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

/* Takes as much off `bytes` as is plain. yajl must have just taken a comma within an object or array. */
static sm_status scan_plain(sm_json_parser *parser, sm_slice *bytes)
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
        SM_TRY(keep_key(parser));
    complete_summary(parser, s.least_depth, s.position);
    SM_TRY(parser->summary.status);
    return catch_up(parser, sm_buffer_slice(&parser->summary));
}

sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place)
{
    *parser = (sm_json_parser){.handler = handler, .context = context};
    parser->place = place;
    for (const sm_json_rule *rule = rules; rule->types; rule++) {
        assert(rule->parent >= 0 && rule->parent < SM_JSON_MAX_NODES && rule->node < SM_JSON_MAX_NODES);
        assert(!parser->rules_of[rule->parent] || rule[-1].parent == rule->parent);
        if (!parser->rules_of[rule->parent])
            parser->rules_of[rule->parent] = rule;
    }
    return sm_json_parser_restart(parser, *place);
}

sm_status sm_json_parser_restart(sm_json_parser *parser, uint64_t offset)
{
    parser->problem.message[0] = '\0';
    parser->chunk_offset = parser->token_end = offset;
    parser->levels.count = parser->closers.count = parser->held.count = parser->skipped_depth = 0;
    parser->status = SM_OK;
    SM_TRY(open_yajl(parser));
    return push_level(parser, SM_JSON_TOP, false);
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    close_yajl(parser);
    SM_VEC_FINI(&parser->levels);
    SM_VEC_FINI(&parser->closers);
    sm_buffer_fini(&parser->key_copy);
    sm_buffer_fini(&parser->text_copy);
    sm_buffer_fini(&parser->summary);
    sm_buffer_fini(&parser->held);
}

static uint64_t bytes_since_token(const sm_json_parser *parser)
{
    return parser->chunk_offset - parser->token_end;
}

/* Whether `piece`, which yajl has just taken, ends with a comma between values. */
static bool is_after_comma(const sm_json_parser *parser, sm_slice piece)
{
    uint64_t size = bytes_since_token(parser);
    return parser->closers.count && size <= piece.size &&
           sm_slice_is(sm_slice_trim(sm_slice_from(piece, piece.size - size)), ",");
}

/* yajl cannot pause, so it gets one comma at a time. Given more of a string it goes over all of it again, so
 * a piece without a token is followed by a longer one. What must wait for more bytes becomes `held`. */
static sm_status parse(sm_json_parser *parser, sm_slice bytes)
{
    sm_slice left = SM_SLICE("");
    while (bytes.size) {
        uint64_t least = bytes_since_token(parser) / 2;
        const char *comma = least < bytes.size ? memchr(bytes.at + least, ',', bytes.size - least) : NULL;
        sm_slice piece = left = comma ? sm_slice_between(bytes.at, comma + 1) : bytes;
        bytes = sm_slice_from(bytes, piece.size);
        SM_TRY(feed_yajl(parser, &left));
        if (comma && is_after_comma(parser, piece))
            SM_TRY(scan_plain(parser, &bytes));
    }
    if (left.size && !parser->held.count)
        sm_buffer_add(&parser->held, left);
    else if (left.size)
        memmove(parser->held.at, left.at, left.size);
    SM_TRY(parser->held.status);
    parser->held.count = left.size;
    if (bytes_since_token(parser) <= MAX_TOKEN_BYTES)
        return SM_OK;
    *parser->place = parser->token_end;
    return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON value that follows is longer than %d MiB",
                   MAX_TOKEN_BYTES >> 20);
}

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes)
{
    uint64_t token_bytes = bytes_since_token(parser);
    bool is_long = token_bytes > LONG_TOKEN_BYTES;
    if (!is_long && !parser->held.count)
        return parse(parser, bytes);
    sm_buffer_add(&parser->held, bytes);
    SM_TRY(parser->held.status);
    /* Chunks are gathered for the same reason that pieces grow. */
    if (is_long && parser->held.count < token_bytes && token_bytes + parser->held.count <= MAX_TOKEN_BYTES)
        return SM_OK;
    return parse(parser, sm_buffer_slice(&parser->held));
}

sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut)
{
    SM_TRY(parse(parser, sm_buffer_slice(&parser->held)));
    *is_cut = parser->closers.count > 0;
    /* yajl_complete_parse() would pass over a string that is left open after the last value. */
    return *is_cut ? SM_OK : feed_yajl(parser, &SM_SLICE("\n"));
}

void sm_json_parser_skip(sm_json_parser *parser)
{
    assert(parser->levels.count > 1);
    parser->levels.count--;
    parser->skipped_depth++;
}

sm_status sm_json_probe(sm_slice head, const sm_json_rule *rules, sm_json_handler *handler, void *context)
{
    head = sm_slice_trim(head);
    if (!sm_slice_starts(head, "{") && !sm_slice_starts(head, "["))
        return SM_OK;
    sm_json_parser parser;
    uint64_t place = 0;
    sm_status status = sm_json_parser_init(&parser, rules, handler, context, &place);
    if (!status)
        status = sm_json_parser_feed(&parser, head);
    sm_json_parser_fini(&parser);
    return status == SM_ERR_MEMORY ? status : SM_OK;
}
