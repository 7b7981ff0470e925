/* From lines to tokens. The quick paths are for the `top-cachegrind` benchmark, whose lines average twelve
 * bytes; whatever they decline takes the general one. */
#include "read/callgrind/tokens.h"

#include "base/number.h"
#include "base/scan.h"

enum { QUICK_LINE_BYTES = 48, QUICK_DIGITS = 16 };

bool sm_grind_next_word(sm_slice *rest, sm_slice *word)
{
    *rest = sm_slice_trim(*rest);
    size_t size = 0;
    while (size < rest->size && !sm_is_space(rest->at[size]))
        size++;
    *word = sm_slice_head(*rest, size);
    *rest = sm_slice_from(*rest, size);
    return size > 0;
}

bool sm_grind_parse_number(sm_slice word, uint64_t *value)
{
    return sm_slice_skip(&word, "0x") ? sm_parse_hex(word, value) : sm_parse_u64(word, value);
}

static bool is_all_digits(sm_slice word)
{
    for (size_t i = 0; i < word.size; i++) {
        if (!sm_is_digit(word.at[i]))
            return false;
    }
    return word.size > 0;
}

static sm_grind_token lex_numbers(sm_slice line, int64_t *numbers)
{
    sm_grind_token token = {.kind = SM_GRIND_NUMBERS};
    for (sm_slice word; sm_grind_next_word(&line, &word); token.value++) {
        bool is_same = sm_slice_is(word, "*"), is_negative = sm_slice_skip(&word, "-");
        if ((is_same || is_negative || sm_slice_skip(&word, "+")) && token.value < SM_GRIND_MAX_POSITIONS)
            token.relative |= 1U << token.value;
        uint64_t value = 0;
        /* Cachegrind once wrote a dot for 0. */
        if (!is_same && !sm_slice_is(word, ".") && !sm_grind_parse_number(word, &value)) {
            if (!is_all_digits(word))
                return (sm_grind_token){.kind = SM_GRIND_TEXT};
            value = UINT64_MAX;
        }
        if (value > INT64_MAX)
            token.huge = token.value < UINT8_MAX ? (uint8_t)(token.value + 1) : UINT8_MAX;
        numbers[token.value] = (int64_t)(is_negative ? 0 - value : value);
    }
    return token;
}

static sm_grind_token lex_any(sm_slice line, int64_t *numbers)
{
    static const struct {
        const char *key;
        sm_grind_kind kind;
    } keys[] = {
        {"calls=", SM_GRIND_CALLS},     {"cfn=", SM_GRIND_CALLED_FUNCTION},
        {"cfl=", SM_GRIND_CALLED_FILE}, {"cfi=", SM_GRIND_CALLED_FILE},
        {"fn=", SM_GRIND_FUNCTION},     {"fl=", SM_GRIND_FILE},
        {"fi=", SM_GRIND_INLINED_FILE}, {"fe=", SM_GRIND_INLINED_FILE},
        {"ob=", SM_GRIND_OBJECT},       {"cob=", SM_GRIND_CALLED_OBJECT},
        {"jfi=", SM_GRIND_JUMP_FILE},   {"jfn=", SM_GRIND_JUMP_FUNCTION},
        {"jump=", SM_GRIND_BLANK},      {"jcnd=", SM_GRIND_BLANK},
        {"#", SM_GRIND_BLANK},
    };
    line = sm_slice_trim(line);
    if (!line.size)
        return (sm_grind_token){.kind = SM_GRIND_BLANK};
    char first = line.at[0];
    if (sm_is_digit(first) || first == '+' || first == '-' || first == '*')
        return lex_numbers(line, numbers);
    for (size_t i = 0; i < SM_COUNT(keys); i++) {
        if (first == keys[i].key[0] && sm_slice_starts(line, keys[i].key))
            return (sm_grind_token){.kind = (uint8_t)keys[i].kind};
    }
    return (sm_grind_token){.kind = SM_GRIND_TEXT};
}

/* Unsigned decimals with one space between them. */
static inline bool lex_plain_numbers(sm_slice line, int64_t *numbers, sm_grind_token *token)
{
    if (line.size >= QUICK_LINE_BYTES)
        return false;
    uint64_t stops = line.size < 16 ? ~sm_scan_digits_16(line.at) : sm_scan_non_digits(line.at);
    for (unsigned start = 0, count = 0;;) {
        unsigned stop = sm_scan_take(&stops);
        if (stop - start - 1 >= QUICK_DIGITS)
            return false;
        numbers[count++] = (int64_t)sm_scan_long_number(line.at + start, stop - start);
        if (stop == line.size) {
            *token = (sm_grind_token){.kind = SM_GRIND_NUMBERS, .value = count};
            return true;
        }
        if (line.at[stop] != ' ')
            return false;
        start = stop + 1;
    }
}

/* A line such as "fn=(12)", of which `key` is all up to the digits. */
static inline bool lex_reference(sm_slice line, const char *key, sm_grind_kind kind, sm_grind_token *token)
{
    size_t key_size = strlen(key);
    if (memcmp(line.at, key, key_size) != 0)
        return false;
    const char *id = line.at + key_size;
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(id));
    if (digits - 1 >= 8 || key_size + digits + 1 != line.size || id[digits] != ')')
        return false;
    *token = (sm_grind_token){.kind = (uint8_t)kind, .is_decoded = true, .value = sm_scan_number(id, digits)};
    return true;
}

static inline bool lex_quickly(sm_slice line, int64_t *numbers, sm_grind_token *token)
{
    if (line.at[0] == 'c') {
        *token = (sm_grind_token){.kind = SM_GRIND_CALLS, .is_decoded = true, .value = 1};
        return sm_scan_word(line.at) == sm_scan_word("calls=1 ") ||
               lex_reference(line, "cfl=(", SM_GRIND_CALLED_FILE, token) ||
               lex_reference(line, "cfn=(", SM_GRIND_CALLED_FUNCTION, token);
    }
    if (line.at[0] == 'f')
        return lex_reference(line, "fl=(", SM_GRIND_FILE, token) ||
               lex_reference(line, "fn=(", SM_GRIND_FUNCTION, token);
    *token = (sm_grind_token){.kind = SM_GRIND_BLANK};
    return !line.size || lex_plain_numbers(line, numbers, token);
}

sm_status sm_grind_lex(void *state, const sm_plan *plan, sm_slice lines, size_t *line_count)
{
    (void)plan;
    sm_grind_lexer *lexer = state;
    lexer->lines = lines;
    SM_TRY(sm_scan_newlines(lines, &lexer->ends));
    size_t count = lexer->ends.count;
    SM_TRY(SM_VEC_RESERVE(&lexer->tokens, count));
    /* A number takes at least two bytes. */
    SM_TRY(SM_VEC_RESERVE(&lexer->numbers, lines.size / 2 + 1));

    int64_t *numbers = lexer->numbers.at;
    sm_grind_token *tokens = lexer->tokens.at;
    const uint32_t *ends = lexer->ends.at;
    for (size_t i = 0, start = 0; i < count; start = ends[i++] + 1) {
        sm_slice line = {lines.at + start, ends[i] - start};
        if (SM_UNLIKELY(!lex_quickly(line, numbers, &tokens[i])))
            tokens[i] = lex_any(line, numbers);
        if (tokens[i].kind == SM_GRIND_NUMBERS)
            numbers += tokens[i].value;
    }
    *line_count = lexer->tokens.count = count;
    return SM_OK;
}

void sm_grind_lexer_fini(void *state)
{
    sm_grind_lexer *lexer = state;
    SM_VEC_FINI(&lexer->ends);
    SM_VEC_FINI(&lexer->tokens);
    SM_VEC_FINI(&lexer->numbers);
}

sm_slice sm_grind_line(const sm_grind_lexer *lexer, const sm_grind_token *token)
{
    size_t i = (size_t)(token - lexer->tokens.at), start = i ? lexer->ends.at[i - 1] + 1 : 0;
    return sm_slice_trim((sm_slice){lexer->lines.at + start, lexer->ends.at[i] - start});
}

sm_slice sm_grind_argument(const sm_grind_lexer *lexer, const sm_grind_token *token)
{
    sm_slice rest = sm_grind_line(lexer, token), key;
    sm_slice_next(&rest, '=', &key);
    return sm_slice_trim(rest);
}
