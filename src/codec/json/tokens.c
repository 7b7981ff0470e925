/* The tokeniser. Its tricks were made for the benchmarks top-trace-event, top-speedscope and top-cpuprofile.
 *
 * A token is taken only once the byte after it has been seen, so none depends on where the text ends. */
#include "codec/json/tokens.h"

#include <strings.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/scan_wide.h"
#include "codec/json/strings.h"

enum { MAX_TEXT_BYTES = 1 << 30, SHORT_DIGITS = 8, MOST_KEYS = SM_JSON_KEYS * 3 / 4 };

/* The functions that scan a token return where it ends, or NULL. That means that more text is needed, unless
 * they have set the tape's problem or the status. */
typedef struct scan {
    sm_json_tape *tape;
    const char *start, *end;
    bool is_last;
    sm_status status;
} scan;

static const char *refuse(const scan *s, const char *problem)
{
    s->tape->problem = problem;
    return NULL;
}

SM_SCAN_INLINE const char *skip_spaces(const char *at, const char *end)
{
    while (SM_UNLIKELY((unsigned char)*at <= ' ') && at < end && sm_is_space(*at))
        at++;
    return at;
}

static const char *scan_any_string(scan *s, const char *at, bool is_member, sm_slice *text)
{
    bool has_escapes;
    const char *quote = sm_json_string_end(at + 1, s->end, &has_escapes);
    if (quote == s->end)
        return NULL;
    if (*quote != '"')
        return refuse(s, "a string is still open where a line starts with {");
    const char *next = skip_spaces(quote + 1, s->end);
    if (is_member && (next == s->end || (*next != ',' && *next != '}'))) {
        const char *later = sm_json_string_end_unescaped(quote, s->end);
        if (later == s->end && !s->is_last)
            return NULL;
        if (later && later != s->end) {
            quote = later;
            has_escapes = false;
        }
    }
    *text = sm_slice_between(at + 1, quote);
    if (!has_escapes)
        return quote + 1;
    /* Room is made once for all that may come, since earlier tokens point into it. */
    sm_buffer *decoded = &s->tape->decoded;
    if (!decoded->count && (s->status = SM_VEC_RESERVE(decoded, (size_t)(s->end - at) + SM_SCAN_PAD)))
        return NULL;
    *text = sm_json_string_decode(*text, decoded->at + decoded->count);
    decoded->count += text->size;
    return quote + 1;
}

SM_SCAN_INLINE const char *scan_string(scan *s, const char *at, bool is_member, sm_slice *text)
{
    uint64_t stops = sm_scan_16(at + 1, '"') | sm_scan_16(at + 1, '\\') | sm_scan_16(at + 1, '\n');
    const char *quote = at + 1 + __builtin_ctzll(stops | 1U << 16);
    if (*quote != '"' || quote + 1 >= s->end || (is_member && quote[1] != ',' && quote[1] != '}'))
        return scan_any_string(s, at, is_member, text);
    *text = sm_slice_between(at + 1, quote);
    return quote + 1;
}

static bool is_in_word(char c)
{
    return sm_is_digit(c) || sm_is_letter(c) || (c && strchr("+-._#()", c));
}

static bool starts_in_any_case(sm_slice text, const char *prefix)
{
    return text.size >= strlen(prefix) && strncasecmp(text.at, prefix, strlen(prefix)) == 0;
}

static size_t skip_digits(sm_slice *text)
{
    size_t count = 0;
    while (count < text->size && sm_is_digit(text->at[count]))
        count++;
    *text = sm_slice_from(*text, count);
    return count;
}

static bool is_number(sm_slice word)
{
    if (!sm_slice_skip(&word, "-"))
        sm_slice_skip(&word, "+");
    if (starts_in_any_case(word, "nan") || starts_in_any_case(word, "inf"))
        return word.size == 3 || word.at[3] == '(' ||
               (word.size == 8 && starts_in_any_case(word, "infinity"));
    if (sm_slice_starts(word, "1.#"))
        return true;
    size_t digits = skip_digits(&word);
    if (sm_slice_skip(&word, "."))
        digits += skip_digits(&word);
    if (sm_slice_skip(&word, "e") || sm_slice_skip(&word, "E")) {
        if (!sm_slice_skip(&word, "-"))
            sm_slice_skip(&word, "+");
        digits *= skip_digits(&word) > 0;
    }
    return digits && !word.size;
}

static const char *scan_word(const scan *s, const char *at, sm_json_token *token)
{
    const char *end = at;
    while (end < s->end && is_in_word(*end))
        end++;
    if (end == s->end)
        return NULL;
    if (end == at)
        return refuse(s, "expected a value");
    sm_slice word = sm_slice_between(at, end);
    token->type = SM_JSON_BOOLEAN;
    if (sm_slice_is(word, "null") || sm_slice_is(word, "None")) {
        token->type = SM_JSON_NULL;
        token->text = SM_SLICE("");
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

/* At most 16. */
SM_SCAN_INLINE unsigned count_digits(const char *at)
{
    return (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
}

SM_SCAN_INLINE bool ends_value(char c)
{
    return c == ',' || (c | ' ') == '}' || sm_is_space(c);
}

/* Parses a number that has no exponent and fits 64 bits. Any other is a word. */
SM_SCAN_INLINE const char *scan_number(const scan *s, const char *at, sm_json_token *token)
{
    const char *end = at;
    if (SM_UNLIKELY(*at == '-'))
        end++;
    unsigned whole = count_digits(end), places = 0;
    if (!whole)
        return scan_word(s, at, token);
    int64_t digits = (int64_t)sm_scan_long_number(end, whole);
    end += whole;
    if (*end == '.' && (places = count_digits(end + 1)) && whole + places <= 18) {
        digits = digits * sm_power_of_ten(places) + (int64_t)sm_scan_long_number(end + 1, places);
        end += 1 + places;
    }
    if (SM_UNLIKELY(!ends_value(*end) || end >= s->end))
        return scan_word(s, at, token);
    token->type = SM_JSON_NUMBER;
    token->text = sm_slice_between(at, end);
    token->digits = *at == '-' ? -digits : digits;
    token->places = (uint8_t)places;
    return end;
}

/* Takes "1,22,333," as a run, and returns where its last comma ends. That is `at` if there is none. */
SM_SCAN_INLINE const char *scan_integers(scan *s, const char *at, sm_json_token *token, bool is_wide)
{
    enum { MOST_IN_BLOCK = 32 };
    sm_json_tape *tape = s->tape;
    const char *const start = s->start, *const first = at;
    if ((s->status = SM_VEC_RESERVE(&tape->integers, tape->integers.count + UINT8_MAX)))
        return at;
    sm_json_short_integer *const run = tape->integers.at + tape->integers.count, *out = run;
    for (bool is_over = false; !is_over && s->end - at >= 64 && out - run <= UINT8_MAX - MOST_IN_BLOCK;) {
        const char *block = at;
        uint64_t commas = sm_scan_bytes(block, ',', is_wide),
                 others = ~(commas | sm_scan_digits(block, is_wide));
        for (commas &= (others - 1) & ~others; commas;) {
            const char *comma = block + sm_scan_take(&commas);
            if ((size_t)(comma - at - 1) >= SHORT_DIGITS)
                break;
            *out++ = (sm_json_short_integer){sm_scan_number(at, (unsigned)(comma - at)),
                                             (uint32_t)(comma - start)};
            at = comma + 1;
        }
        is_over = others || at == block;
    }
    *token = (sm_json_token){.text = sm_slice_between(first, at),
                             .digits = (int64_t)tape->integers.count,
                             .end = (uint32_t)(at - 1 - start),
                             .type = SM_JSON_INTEGERS,
                             .count = (uint8_t)(out - run)};
    tape->integers.count += token->count;
    return at;
}

/* The row of a key that is written as `written`, or SM_JSON_KEY_BEFORE if it gets none. */
static unsigned intern_key(sm_json_tape *tape, sm_slice written)
{
    if (written.size > sizeof(sm_json_key))
        return SM_JSON_KEY_BEFORE;
    for (uint64_t slot = sm_hash_bytes(written.at, written.size);; slot++) {
        unsigned row = slot % SM_JSON_KEYS;
        if (sm_slice_equal(written, (sm_slice){tape->keys[row].written, tape->key_sizes[row]}))
            return row;
        if (row < SM_JSON_FIRST_KEY || tape->key_sizes[row])
            continue;
        if (tape->key_count == MOST_KEYS)
            return SM_JSON_KEY_BEFORE;
        tape->key_count++;
        tape->key_sizes[row] = (uint8_t)written.size;
        memcpy(tape->keys[row].written, written.at, written.size);
        return row;
    }
}

/* Scans a string that may be a key. If it is, its colon is taken too and the token's `key` is its row. */
static const char *scan_key_or_item(scan *s, const char *at, sm_json_token *token)
{
    const char *end = scan_string(s, at, false, &token->text),
               *next = end ? skip_spaces(end, s->end) : s->end;
    if (next == s->end)
        return NULL;
    token->end = (uint32_t)(end - s->start);
    token->places = SM_JSON_UNPARSED;
    token->type = *next == ':' ? SM_JSON_KEY : SM_JSON_STRING;
    token->key = SM_JSON_NO_KEY;
    if (*next != ':')
        return end;
    bool is_plain = next == end && token->text.at == at + 1;
    token->key =
        (uint8_t)(is_plain ? intern_key(s->tape, sm_slice_between(at, next + 1)) : SM_JSON_KEY_BEFORE);
    return next + 1;
}

SM_SCAN_INLINE const char *scan_value(scan *s, const char *at, bool is_member, sm_json_token *token)
{
    token->places = SM_JSON_UNPARSED;
    if (*at == '"') {
        token->type = SM_JSON_STRING;
        return scan_string(s, at, is_member, &token->text);
    }
    if ((*at | ' ') != '{')
        return scan_number(s, at, token);
    token->type = *at == '{' ? SM_JSON_OBJECT : SM_JSON_ARRAY;
    token->text = (sm_slice){at, 0};
    return at + 1;
}

/* Records mostly have their keys in one order, so the next key is first compared with the one that came
 * after the last key the time before. */
SM_SCAN_INLINE void scan_items(scan *s, size_t most_tokens, bool is_wide)
{
    sm_json_tape *const tape = s->tape;
    const char *const start = s->start, *const end = s->end, *taken = start + tape->text.size;
    sm_json_token *out = tape->tokens.at + tape->tokens.count, *const full = out + most_tokens;
    unsigned commas = tape->commas, context = 0;
    while (out < full) {
        const char *at = skip_spaces(taken, end);
        if (SM_UNLIKELY(at >= end))
            break;
        sm_json_token *token = out;
        unsigned key = SM_JSON_NO_KEY;
        if (*at == '"') {
            if (SM_UNLIKELY(commas != 1)) {
                refuse(s, commas ? "there is a comma too many" : "expected a comma or a closing bracket");
                break;
            }
            key = tape->next_keys[context];
            unsigned same = (unsigned)__builtin_ctzll(~sm_scan_same_16(at, tape->keys[key].written));
            if (SM_UNLIKELY(tape->key_sizes[key] - 1U >= same)) {
                if (!(at = scan_key_or_item(s, at, token)))
                    break;
                if (!(key = token->key))
                    goto after_value;
                tape->next_keys[context] = (uint8_t)key;
                token += key == SM_JSON_KEY_BEFORE;
            } else {
                at += tape->key_sizes[key];
            }
            context = 2 * key;
            const char *colon = at - 1;
            if (SM_UNLIKELY((at = skip_spaces(at, end)) >= end))
                break;
            if (SM_UNLIKELY(!(at = scan_value(s, at, true, token)))) {
                tape->key_end = colon;
                break;
            }
        } else if ((*at | ' ') == '}') {
            token->type = *at++ == '}' ? SM_JSON_OBJECT_END : SM_JSON_ARRAY_END;
            context |= 1;
        } else if (*at == ',') {
            commas += commas < 2;
            taken = at + 1;
            continue;
        } else if (SM_UNLIKELY(commas != 1 && (*at | ' ') != '{')) {
            refuse(s, commas ? "there is a comma too many" : "expected a comma or a closing bracket");
            break;
        } else if (!(at = scan_value(s, at, false, token))) {
            break;
        }
        token->key = (uint8_t)key;
        token->end = (uint32_t)(at - start);
    after_value:
        out = token + 1;
        commas = token->type == SM_JSON_OBJECT || token->type == SM_JSON_ARRAY;
        if (!commas && *at == ',' && at < end) {
            at++;
            commas = 1;
            if (!key && token->type == SM_JSON_NUMBER && !token->places && sm_is_digit(*at)) {
                at = scan_integers(s, at, out, is_wide);
                out += !s->status && out->count;
            }
        }
        taken = at;
    }
    tape->is_full = out >= full;
    tape->tokens.count = (size_t)(out - tape->tokens.at);
    tape->text = sm_slice_between(start, taken);
    tape->commas = commas;
}

SM_SCAN_WIDE static void scan_items_wide(scan *s, size_t most_tokens)
{
    scan_items(s, most_tokens, true);
}

static void forget_keys(sm_json_tape *tape)
{
    memset(tape->key_sizes, 0, sizeof tape->key_sizes);
    tape->key_count = 0;
    tape->generation++;
}

sm_status sm_json_tokenise(sm_json_tape *tape, sm_slice text, unsigned commas, size_t most_tokens,
                           bool is_last)
{
    enum { STEP_TOKENS = 4096, MOST_OF_ITEM = 2 };
    if (tape->key_count == MOST_KEYS)
        forget_keys(tape);
    tape->tokens.count = tape->integers.count = tape->decoded.count = 0;
    tape->text = sm_slice_head(text, 0);
    tape->commas = commas;
    tape->problem = tape->key_end = NULL;
    text = sm_slice_head(text, MAX_TEXT_BYTES);
    scan s = {tape, text.at, sm_slice_end(text), is_last, SM_OK};
    do {
        size_t step = most_tokens < STEP_TOKENS ? most_tokens : STEP_TOKENS;
        SM_TRY(SM_VEC_RESERVE(&tape->tokens, tape->tokens.count + step + MOST_OF_ITEM));
        if (sm_scan_is_wide())
            scan_items_wide(&s, step);
        else
            scan_items(&s, step, false);
    } while (!s.status && tape->is_full && tape->tokens.count < most_tokens);
    return s.status;
}

sm_status sm_json_tokenise_chunk(sm_json_tape *tape, sm_slice chunk)
{
    /* From within a string, the tokeniser takes text for syntax and soon gives up. */
    enum { TRIES = 16, CONVINCING_TOKENS = 16 };
    SM_TRY(sm_json_tokenise(tape, sm_slice_head(chunk, 0), 1, 1, false));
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
