/* The tokeniser: a plain step that takes any item, and a fast loop for the usual ones. A token is taken only
 * once the byte after it has been seen, so none depends on where the text ends. */
#include "codec/json/tokens.h"

#include <strings.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/scan_wide.h"
#include "codec/json/strings.h"

enum { MAX_TEXT_BYTES = 1 << 30, MOST_KEYS = SM_JSON_KEYS * 3 / 4 };

typedef struct scan {
    sm_json_tape *tape;
    const char *start, *at, *end; /* all before `at` has been taken */
    sm_json_token *out, *full;    /* the last item may pass `full` by a token */
    unsigned context;             /* a row of the tape's `next_keys` */
    bool is_last;
    sm_status status;
} scan;

SM_SCAN_INLINE const char *skip_spaces(const char *at, const char *end)
{
    while ((unsigned char)*at <= ' ' && at < end && sm_is_space(*at))
        at++;
    return at;
}

SM_SCAN_INLINE bool is_opening(char c)
{
    return (c | ' ') == '{';
}

SM_SCAN_INLINE bool is_closing(char c)
{
    return (c | ' ') == '}';
}

SM_SCAN_INLINE uint8_t bracket_type(char c)
{
    return (c & ' ' ? SM_JSON_OBJECT : SM_JSON_ARRAY) | (is_closing(c) ? SM_JSON_END : 0);
}

__attribute__((noinline)) static sm_slice decode(scan *s, sm_slice written)
{
    /* Room is made once for all that may come, since earlier tokens point into it. */
    sm_buffer *decoded = &s->tape->decoded;
    if (!decoded->count && SM_VEC_RESERVE(decoded, (size_t)(s->end - written.at) + SM_SCAN_PAD)) {
        s->status = SM_ERR_MEMORY;
        return written;
    }
    sm_slice text = sm_json_string_decode(written, decoded->at + decoded->count);
    decoded->count += text.size;
    return text;
}

/* The plain step. The functions that scan a token return where it ends, or NULL. That means that more text is
 * needed, unless they have set the tape's problem. */

static const char *refuse(const scan *s, const char *problem)
{
    s->tape->problem = problem;
    return NULL;
}

static const char *scan_string(scan *s, const char *at, sm_json_token *token)
{
    bool has_escapes;
    const char *quote = sm_json_string_end(at + 1, s->end, &has_escapes);
    if (quote == s->end)
        return NULL;
    if (*quote != '"')
        return refuse(s, "a string is still open where a line starts with {");
    const char *next = skip_spaces(quote + 1, s->end), *later = NULL;
    if (token->key && (next == s->end || (*next != ',' && *next != '}')))
        later = sm_json_string_end_unescaped(quote, s->end);
    if ((later == s->end || next == s->end) && !(s->is_last && token->key))
        return NULL;
    if (later && later != s->end) {
        quote = later;
        has_escapes = false;
    }
    sm_slice written = sm_slice_between(at + 1, quote);
    token->type = SM_JSON_STRING;
    token->text = has_escapes ? decode(s, written) : written;
    return quote + 1;
}

static bool starts_in_any_case(sm_slice text, const char *prefix)
{
    return text.size >= strlen(prefix) && strncasecmp(text.at, prefix, strlen(prefix)) == 0;
}

static bool skip_digits(sm_slice *text)
{
    size_t count = 0;
    while (count < text->size && sm_is_digit(text->at[count]))
        count++;
    *text = sm_slice_from(*text, count);
    return count;
}

static sm_slice without_sign(sm_slice text)
{
    return sm_slice_from(text, text.size && (text.at[0] == '-' || text.at[0] == '+'));
}

static bool is_number(sm_slice word)
{
    word = without_sign(word);
    bool has_digits = skip_digits(&word);
    if (!has_digits && (starts_in_any_case(word, "nan") || starts_in_any_case(word, "inf")))
        return word.size == strlen("nan") || word.at[strlen("nan")] == '(' ||
               (word.size == strlen("infinity") && starts_in_any_case(word, "infinity"));
    if (sm_slice_skip(&word, "."))
        has_digits |= skip_digits(&word);
    if (starts_in_any_case(word, "e")) {
        word = without_sign(sm_slice_from(word, 1));
        has_digits &= skip_digits(&word);
    }
    return has_digits && (!word.size || word.at[0] == '#');
}

static const char *scan_word(const scan *s, const char *at, sm_json_token *token)
{
    const char *end = at;
    while (end < s->end && (sm_is_digit(*end) || sm_is_letter(*end) || (*end && strchr("+-._#()", *end))))
        end++;
    if (end == s->end)
        return NULL;
    if (end == at)
        return refuse(s, "expected a value");
    sm_slice word = sm_slice_between(at, end);
    token->type = SM_JSON_BOOLEAN;
    if (sm_slice_is(word, "null") || sm_slice_is(word, "None")) {
        token->type = SM_JSON_NULL;
    } else if (sm_slice_is(word, "true") || sm_slice_is(word, "True")) {
        token->text = SM_SLICE("true");
    } else if (sm_slice_is(word, "false") || sm_slice_is(word, "False")) {
        token->text = SM_SLICE("false");
    } else {
        token->type = is_number(word) ? SM_JSON_NUMBER : SM_JSON_WORD;
        token->text = word;
    }
    return end;
}

static const char *scan_token(scan *s, const char *at, uint8_t key, sm_json_token *token)
{
    *token = (sm_json_token){{at, 0}, .key = key, .places = SM_JSON_UNPARSED};
    const char *end = at + 1;
    if (at == s->end)
        return NULL;
    if (is_opening(*at) || (is_closing(*at) && !key))
        token->type = bracket_type(*at);
    else if (s->tape->commas != 1)
        return refuse(s, s->tape->commas ? "there is a comma too many"
                                         : "expected a comma or a closing bracket");
    else if (!(end = *at == '"' ? scan_string(s, at, token) : scan_word(s, at, token)))
        return NULL;
    token->end = (uint32_t)(end - s->start);
    return end;
}

/* The row of a key that is written as `written`, or SM_JSON_KEY_BEFORE if it gets none. */
static uint8_t intern_key(sm_json_tape *tape, sm_slice written)
{
    if (written.size > sizeof tape->keys[0])
        return SM_JSON_KEY_BEFORE;
    for (uint64_t slot = sm_hash_bytes(written.at, written.size);; slot++) {
        uint8_t row = slot % SM_JSON_KEYS;
        if (sm_slice_equal(written, (sm_slice){tape->keys[row], tape->key_sizes[row]}))
            return row;
        if (row < SM_JSON_FIRST_KEY || tape->key_sizes[row])
            continue;
        if (tape->key_count == MOST_KEYS)
            return SM_JSON_KEY_BEFORE;
        tape->key_count++;
        tape->key_sizes[row] = (uint8_t)written.size;
        memcpy(tape->keys[row], written.at, written.size);
        return row;
    }
}

/* Takes a comma, a bracket, or a value with its key. */
static bool scan_item(scan *s)
{
    sm_json_tape *tape = s->tape;
    sm_json_token *token = s->out;
    const char *at = skip_spaces(s->at, s->end);
    if (at < s->end && *at == ',') {
        tape->commas += tape->commas < 2;
        s->at = at + 1;
        return true;
    }
    const char *end = scan_token(s, at, SM_JSON_NO_KEY, token);
    const char *next = end && token->type == SM_JSON_STRING ? skip_spaces(end, s->end) : s->end;
    if (next < s->end && *next == ':') {
        bool is_plain = next == end && token->text.at == at + 1;
        uint8_t key = is_plain ? intern_key(tape, sm_slice_between(at, next + 1)) : SM_JSON_KEY_BEFORE;
        tape->next_keys[s->context] = token->key = key;
        s->context = 2U * key;
        token->type = SM_JSON_KEY;
        token += key == SM_JSON_KEY_BEFORE;
        const char *key_end = end;
        if (!(end = scan_token(s, skip_spaces(next + 1, s->end), key, token)))
            tape->key_end = key_end;
    }
    if (!end)
        return false;
    bool is_open = token->type == SM_JSON_OBJECT || token->type == SM_JSON_ARRAY;
    bool has_comma = !is_open && end < s->end && *end == ',';
    s->context |= is_open || token->type & SM_JSON_END;
    s->at = end + has_comma;
    s->out = token + 1;
    tape->commas = is_open || has_comma;
    return true;
}

/* The fast loop, made for the benchmarks top-trace-event, top-speedscope and top-cpuprofile. It leaves to the
 * plain step whatever it does not expect, and all that is wrong. */

/* May pass the end by a few bytes. */
SM_SCAN_INLINE const char *skip_indent(const char *at, const char *end)
{
    if (*at == '\n' && *++at == ' ')
        at += __builtin_ctzll(~(sm_scan_16(at, ' ') | sm_scan_16(at + 16, ' ') << 16));
    return skip_spaces(at, end);
}

/* Takes up to 16 digits, and says how many. Where a token ends is on the critical path, and a word tells that
 * sooner than a vector does. */
SM_SCAN_INLINE size_t take_digits(const char *at, int64_t *value)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t digits = sm_scan_word(at) ^ ones * '0', others = ((digits + ones * 6) | digits) & ones * 0xf0;
    if (SM_UNLIKELY(!others)) {
        unsigned count = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
        *value = (int64_t)sm_scan_long_number(at, count);
        return count;
    }
    unsigned count = (unsigned)__builtin_ctzll(others) / 8;
    *value = sm_scan_number(at, count);
    return count;
}

SM_SCAN_INLINE void describe(sm_json_token *token, uint8_t type, sm_slice text)
{
    token->text = text;
    token->type = type;
    token->places = SM_JSON_UNPARSED;
}

/* Takes up to 16 digits, a point, and 16 more. */
SM_SCAN_INLINE const char *take_number(const char *first, bool is_negative, sm_json_token *token)
{
    static const int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    int64_t digits, fraction;
    size_t whole = take_digits(first + is_negative, &digits), places = 0;
    const char *at = first + is_negative + whole;
    if (*at == '.') {
        places = take_digits(at + 1, &fraction);
        at += 1 + places;
        if (places && whole + places <= 18)
            digits = digits * powers[places / 2] * powers[places - places / 2] + fraction;
        else
            places = SM_JSON_UNPARSED;
    }
    describe(token, SM_JSON_NUMBER, sm_slice_between(first, at));
    token->digits = is_negative ? -digits : digits;
    token->places = (uint8_t)places;
    return at;
}

/* The closing quote of the string at `at`; NULL if it has a newline, or a backslash before a quote. */
SM_SCAN_INLINE const char *find_quote(const char *at, const char *end, uint64_t *escapes, bool is_wide)
{
    if (at[2] == '"' && sm_is_letter(at[1]) && at + 2 < end)
        return at + 2;
    for (at++; at < end; at += 64) {
        uint64_t stops = sm_scan_bytes(at, '"', is_wide) | sm_scan_bytes(at, '\n', is_wide);
        *escapes |= sm_scan_bytes(at, '\\', is_wide) & (stops ^ (stops - 1));
        if (stops) {
            const char *stop = at + __builtin_ctzll(stops);
            return stop < end && *stop == '"' && stop[-1] != '\\' ? stop : NULL;
        }
    }
    return NULL;
}

/* Records mostly have their keys in one order, so a key is compared only with the one that came after the
 * last key the time before. Returns whether it stopped where a run of integers may start. */
SM_SCAN_INLINE bool scan_usual_items(scan *s, bool is_wide)
{
    sm_json_tape *const tape = s->tape;
    const char *const end = s->end, *taken = s->at;
    sm_json_token *out = s->out;
    size_t context = s->context;
    bool has_comma = tape->commas == 1, is_at_run = false;
    if (tape->commas > 1)
        return false;
    while (out < s->full && !is_at_run) {
        const char *at = skip_indent(taken, end);
        size_t key = SM_JSON_NO_KEY;
        if (*at == '"' && has_comma) {
            size_t expected = tape->next_keys[context], size = tape->key_sizes[expected];
            if (size - 1 < (size_t)__builtin_ctzll(~sm_scan_same_16(at, tape->keys[expected]))) {
                key = expected;
                at += size;
                if (*at == ' ')
                    at++;
            }
        }
        /* The token is written in place, since copying what was stored bytewise stalls. */
        out->key = (uint8_t)key;
        if (sm_is_digit(*at) && has_comma) {
            at = take_number(at, false, out);
            is_at_run = !key && !out->places && *at == ',' && sm_is_digit(at[1]) && at < end;
        } else if (*at == '"' && has_comma) {
            uint64_t escapes = 0;
            const char *quote = find_quote(at, end, &escapes, is_wide);
            const char *next = !quote ? end : quote[1] == ',' ? quote + 1 : skip_indent(quote + 1, end);
            if (SM_UNLIKELY(next >= end || (*next != ',' && *next != (key ? '}' : ']'))))
                break;
            sm_slice written = sm_slice_between(at + 1, quote);
            describe(out, SM_JSON_STRING, escapes ? decode(s, written) : written);
            at = quote + 1;
        } else if (is_opening(*at) && at < end) {
            describe(out, bracket_type(*at), (sm_slice){at, 0});
            taken = at + 1;
            out++->end = (uint32_t)(taken - s->start);
            context = (key ? 2 * key : context) | 1;
            has_comma = true;
            continue;
        } else if (is_closing(*at) && !key) {
            out->type = bracket_type(*at++);
            context |= 1;
        } else if (*at == '-' && sm_is_digit(at[1]) && has_comma) {
            at = take_number(at, true, out);
        } else if (memcmp(at, "null", strlen("null")) == 0 && has_comma) {
            describe(out, SM_JSON_NULL, (sm_slice){at, 0});
            at += strlen("null");
        } else {
            break;
        }
        if (SM_UNLIKELY(at >= end || (*at != ',' && !is_closing(*at) && !sm_is_space(*at))))
            break;
        out++->end = (uint32_t)(at - s->start);
        context = key ? 2 * key : context;
        taken = at;
        has_comma = false;
        if (*at == ',') {
            has_comma = true;
            taken++;
        }
    }
    s->at = taken;
    s->out = out;
    s->context = (unsigned)context;
    tape->commas = has_comma;
    return is_at_run;
}

/* Takes "1,22,333," as a run. */
SM_SCAN_INLINE void scan_integers(scan *s, bool is_wide)
{
    enum { MOST_IN_BLOCK = 32, MOST_DIGITS = 8 };
    sm_json_tape *tape = s->tape;
    const char *const start = s->start, *at = s->at;
    if (SM_VEC_RESERVE(&tape->integers, tape->integers.count + UINT8_MAX))
        s->status = SM_ERR_MEMORY;
    if (s->status)
        return;
    sm_json_short_integer *const run = tape->integers.at + tape->integers.count, *out = run;
    for (bool is_over = false; !is_over && s->end - at >= 64 && out - run <= UINT8_MAX - MOST_IN_BLOCK;) {
        const char *block = at;
        uint64_t commas = sm_scan_bytes(block, ',', is_wide),
                 others = ~(commas | sm_scan_digits(block, is_wide));
        for (commas &= (others - 1) & ~others; commas;) {
            const char *comma = block + sm_scan_take(&commas);
            if ((size_t)(comma - at - 1) >= MOST_DIGITS)
                break;
            *out++ = (sm_json_short_integer){sm_scan_number(at, (unsigned)(comma - at)),
                                             (uint32_t)(comma - start)};
            at = comma + 1;
        }
        is_over = others || at == block;
    }
    if (out == run)
        return;
    *s->out++ = (sm_json_token){.text = sm_slice_between(s->at, at),
                                .digits = (int64_t)tape->integers.count,
                                .end = out[-1].end,
                                .type = SM_JSON_INTEGERS,
                                .count = (uint8_t)(out - run)};
    tape->integers.count += (size_t)(out - run);
    s->at = at;
}

/* Returns whether it stopped only for want of room. */
SM_SCAN_INLINE bool scan_items(scan *s, bool is_wide)
{
    while (s->out < s->full) {
        if (scan_usual_items(s, is_wide))
            scan_integers(s, is_wide);
        else if (s->out < s->full && !scan_item(s))
            return false;
    }
    return true;
}

SM_SCAN_WIDE static bool scan_items_wide(scan *s)
{
    return scan_items(s, true);
}

sm_status sm_json_tokenise(sm_json_tape *tape, sm_slice text, unsigned commas, size_t most_tokens,
                           bool is_last)
{
    enum { STEP_TOKENS = 4096 };
    if (tape->key_count == MOST_KEYS) {
        memset(tape->key_sizes, 0, sizeof tape->key_sizes);
        tape->key_count = 0;
        tape->generation++;
    }
    tape->tokens.count = tape->integers.count = tape->decoded.count = 0;
    tape->commas = commas;
    tape->problem = tape->key_end = NULL;
    scan s = {tape, text.at, text.at, sm_slice_end(sm_slice_head(text, MAX_TEXT_BYTES)), .is_last = is_last};
    most_tokens = most_tokens <= text.size ? most_tokens : text.size + 1;
    const size_t step = most_tokens < STEP_TOKENS ? most_tokens : STEP_TOKENS;
    do {
        SM_TRY(SM_VEC_RESERVE(&tape->tokens, tape->tokens.count + step + 1));
        s.out = tape->tokens.at + tape->tokens.count;
        s.full = s.out + step;
        tape->is_full = sm_scan_is_wide() ? scan_items_wide(&s) : scan_items(&s, false);
        tape->tokens.count = (size_t)(s.out - tape->tokens.at);
    } while (!s.status && tape->is_full && tape->tokens.count < most_tokens);
    tape->text = sm_slice_between(s.start, s.at);
    return s.status;
}

sm_status sm_json_tokenise_chunk(sm_json_tape *tape, sm_slice chunk)
{
    /* From within a string, the tokeniser takes text for syntax and soon gives up. */
    enum { TRIES = 16, CONVINCING_TOKENS = 16 };
    tape->tokens.count = 0;
    tape->text = sm_slice_head(chunk, 0);
    sm_slice rest = chunk, piece;
    for (int i = 0; i < TRIES && sm_slice_next(&rest, ',', &piece) && rest.at; i++) {
        SM_TRY(sm_json_tokenise(tape, rest, 1, SIZE_MAX, false));
        if (!tape->problem || tape->tokens.count >= CONVINCING_TOKENS)
            break;
        rest = sm_slice_from(rest, tape->text.size);
    }
    return SM_OK;
}

void sm_json_tape_fini(sm_json_tape *tape)
{
    SM_VEC_FINI(&tape->tokens);
    SM_VEC_FINI(&tape->integers);
    sm_buffer_fini(&tape->decoded);
}
