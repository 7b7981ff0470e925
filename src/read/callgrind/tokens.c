/* From lines to tokens. */
#include "read/callgrind/tokens.h"

#include "base/number.h"
#include "base/scan.h"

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
    for (sm_slice word; sm_grind_next_word(&line, &word); token.count++) {
        bool is_same = sm_slice_is(word, "*"), is_negative = sm_slice_skip(&word, "-");
        if ((is_same || is_negative || sm_slice_skip(&word, "+")) && token.count < SM_GRIND_MAX_POSITIONS)
            token.relative |= 1U << token.count;
        uint64_t value = 0;
        /* Cachegrind once wrote a dot for 0. */
        if (!is_same && !sm_slice_is(word, ".") && !sm_grind_parse_number(word, &value)) {
            if (!is_all_digits(word))
                return (sm_grind_token){.kind = SM_GRIND_TEXT};
            value = UINT64_MAX;
        }
        if (value > INT64_MAX)
            token.huge = token.count < UINT8_MAX ? (uint8_t)(token.count + 1) : UINT8_MAX;
        numbers[token.count] = (int64_t)(is_negative ? 0 - value : value);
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

/* Every line that the driver hands over ends with a newline. */
static sm_slice line_at(const char *start)
{
    return sm_slice_between(start, rawmemchr(start, '\n'));
}

const char *sm_grind_lex_line(const char *start, sm_grind_token *token, int64_t *numbers)
{
    sm_slice line = line_at(start);
    *token = lex_any(line, numbers);
    token->start = start;
    token->line_count = 1;
    return sm_slice_end(line) + 1;
}

/* Groups are for the `top-cachegrind` benchmark, whose lines average nine bytes. */

/* Takes "(12)", a newline and `next`, from just after the bracket. */
__attribute__((always_inline)) static inline bool take_id(const char **at, const char *next, int64_t *id)
{
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(*at));
    if (digits - 1 >= 8 || memcmp(*at + digits, next, strlen(next)) != 0)
        return false;
    *id = sm_scan_number(*at, digits);
    *at += digits + strlen(next);
    return true;
}

/* Takes a line of three numbers that each have up to eight digits. */
__attribute__((always_inline)) static inline bool take_costs(const char **at, int64_t *numbers)
{
    const char *line = *at;
    uint64_t stops = ~(sm_scan_digits_16(line) | sm_scan_digits_16(line + 16) << 16);
    unsigned first = sm_scan_take(&stops), second = sm_scan_take(&stops), third = sm_scan_take(&stops);
    if (((first - 1) | (second - first - 2) | (third - second - 2)) >= 8 || line[first] != ' ' ||
        line[second] != ' ' || line[third] != '\n')
        return false;
    numbers[0] = sm_scan_number(line, first);
    numbers[1] = sm_scan_number(line + first + 1, second - first - 1);
    numbers[2] = sm_scan_number(line + second + 1, third - second - 1);
    *at += third + 1;
    return true;
}

/* Returns what follows the group, or NULL if there is none at `start`. */
static inline const char *lex_group(const char *start, const char *end, sm_grind_token *token,
                                    int64_t *numbers)
{
    bool is_call = start[0] == 'c';
    const char *at = start + is_call + 4;
    if (memcmp(at - 4, "fl=(", 4) != 0)
        return NULL;
    bool has_names = is_call ? take_id(&at, ")\ncfn=(", &numbers[SM_GRIND_AT_FILE]) &&
                                   take_id(&at, ")\ncalls=1 0 0\n", &numbers[SM_GRIND_AT_FUNCTION])
                             : take_id(&at, ")\nfn=(", &numbers[SM_GRIND_AT_FILE]) &&
                                   take_id(&at, ")\n", &numbers[SM_GRIND_AT_FUNCTION]);
    if (!has_names || !take_costs(&at, &numbers[SM_GRIND_AT_LINE]) || at > end)
        return NULL;
    bool has_blank = (at < end) & (*at == '\n');
    *token = (sm_grind_token){.kind = is_call ? SM_GRIND_CALL_GROUP : SM_GRIND_BLOCK_GROUP,
                              .line_count = 3U + is_call + has_blank,
                              .start = start};
    return at + has_blank;
}

sm_status sm_grind_lex(void *state, const sm_plan *plan, sm_slice lines, size_t *line_count)
{
    (void)plan;
    sm_grind_lexer *lexer = state;
    /* A number takes at least two bytes. */
    SM_TRY(SM_VEC_RESERVE(&lexer->numbers, lines.size / 2 + SM_GRIND_GROUP_NUMBERS));
    int64_t *numbers = lexer->numbers.at;
    size_t count = 0, lines_done = 0;
    for (const char *at = lines.at, *end = sm_slice_end(lines); at < end; count++) {
        SM_TRY(SM_VEC_RESERVE(&lexer->tokens, count + 1));
        sm_grind_token *token = &lexer->tokens.at[count];
        const char *next = lex_group(at, end, token, numbers);
        if (next) {
            numbers += SM_GRIND_GROUP_NUMBERS;
        } else {
            next = sm_grind_lex_line(at, token, numbers);
            numbers += token->count;
        }
        lines_done += token->line_count;
        at = next;
    }
    lexer->tokens.count = count;
    *line_count = lines_done;
    return SM_OK;
}

void sm_grind_lexer_fini(void *state)
{
    sm_grind_lexer *lexer = state;
    SM_VEC_FINI(&lexer->tokens);
    SM_VEC_FINI(&lexer->numbers);
}

sm_slice sm_grind_line(const sm_grind_token *token)
{
    return sm_slice_trim(line_at(token->start));
}

sm_slice sm_grind_argument(const sm_grind_token *token)
{
    sm_slice rest = sm_grind_line(token), key;
    sm_slice_next(&rest, '=', &key);
    return sm_slice_trim(rest);
}
