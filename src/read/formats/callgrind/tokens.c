/* From lines to tokens. */
#include "read/formats/callgrind/tokens.h"

#include "base/number.h"
#include "base/scan_wide.h"
#include "read/common/lines.h"

bool sm_callgrind_next_word(sm_slice *rest, sm_slice *word)
{
    *rest = sm_slice_trim(*rest);
    size_t size = 0;
    while (size < rest->size && !sm_is_space(rest->at[size]))
        size++;
    *word = sm_slice_head(*rest, size);
    *rest = sm_slice_from(*rest, size);
    return size > 0;
}

bool sm_callgrind_parse_number(sm_slice word, uint64_t *value)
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

static sm_callgrind_token lex_numbers(sm_slice line, int64_t *numbers)
{
    sm_callgrind_token token = {.kind = SM_CALLGRIND_NUMBERS};
    for (sm_slice word; sm_callgrind_next_word(&line, &word); token.count++) {
        bool is_same = sm_slice_is(word, "*"), is_negative = sm_slice_skip(&word, "-");
        if ((is_same || is_negative || sm_slice_skip(&word, "+")) && token.count < SM_CALLGRIND_MAX_POSITIONS)
            token.relative |= 1U << token.count;
        uint64_t value = 0;
        /* Cachegrind once wrote a dot for 0. */
        if (!is_same && !sm_slice_is(word, ".") && !sm_callgrind_parse_number(word, &value)) {
            if (!is_all_digits(word))
                return (sm_callgrind_token){.kind = SM_CALLGRIND_TEXT};
            value = UINT64_MAX;
        }
        if (value > INT64_MAX)
            token.huge = token.count < UINT8_MAX ? (uint8_t)(token.count + 1) : UINT8_MAX;
        numbers[token.count] = (int64_t)(is_negative ? 0 - value : value);
    }
    return token;
}

static sm_callgrind_token lex_any(sm_slice line, int64_t *numbers)
{
    static const struct {
        const char *key;
        sm_callgrind_kind kind;
    } keys[] = {
        {"calls=", SM_CALLGRIND_CALLS},     {"cfn=", SM_CALLGRIND_CALLED_FUNCTION},
        {"cfl=", SM_CALLGRIND_CALLED_FILE}, {"cfi=", SM_CALLGRIND_CALLED_FILE},
        {"fn=", SM_CALLGRIND_FUNCTION},     {"fl=", SM_CALLGRIND_FILE},
        {"fi=", SM_CALLGRIND_INLINED_FILE}, {"fe=", SM_CALLGRIND_INLINED_FILE},
        {"ob=", SM_CALLGRIND_OBJECT},       {"cob=", SM_CALLGRIND_CALLED_OBJECT},
        {"jfi=", SM_CALLGRIND_JUMP_FILE},   {"jfn=", SM_CALLGRIND_JUMP_FUNCTION},
        {"jump=", SM_CALLGRIND_BLANK},      {"jcnd=", SM_CALLGRIND_BLANK},
        {"#", SM_CALLGRIND_BLANK},
    };
    line = sm_slice_trim(sm_lines_trim(line));
    if (!line.size)
        return (sm_callgrind_token){.kind = SM_CALLGRIND_BLANK};
    char first = line.at[0];
    if (sm_is_digit(first) || first == '+' || first == '-' || first == '*')
        return lex_numbers(line, numbers);
    for (size_t i = 0; i < SM_COUNT(keys); i++) {
        if (first == keys[i].key[0] && sm_slice_starts(line, keys[i].key))
            return (sm_callgrind_token){.kind = (uint8_t)keys[i].kind};
    }
    return (sm_callgrind_token){.kind = SM_CALLGRIND_TEXT};
}

/* Every line that the driver hands over ends with a newline. */
static sm_slice line_at(const char *start)
{
    return sm_slice_between(start, rawmemchr(start, '\n'));
}

const char *sm_callgrind_lex_line(const char *start, sm_callgrind_token *token, int64_t *numbers)
{
    sm_slice line = line_at(start);
    *token = lex_any(line, numbers);
    token->start = start;
    token->line_count = 1;
    return sm_slice_end(line) + 1;
}

/* Groups are for the `top-cachegrind` benchmark, whose lines average nine bytes. */

typedef struct cursor {
    const char *start;
    uint64_t digits, newlines; /* a bit for each of the 64 bytes from there */
    size_t at;
} cursor;

/* Takes up to eight digits, and the text that must follow them. */
SM_SCAN_INLINE bool take_field(cursor *c, const char *next, uint64_t *field)
{
    unsigned count = (unsigned)__builtin_ctzll(~(c->digits >> c->at));
    if (SM_UNLIKELY(count - 1 >= 8 || memcmp(c->start + c->at + count, next, strlen(next)) != 0))
        return false;
    *field = sm_scan_field(c->start + c->at, count);
    c->at += count + strlen(next);
    return true;
}

/* Moves to a column of the next line. Unlike `at`, this need not wait for the fields before it. */
SM_SCAN_INLINE void next_line(cursor *c, size_t column)
{
    c->at = sm_scan_take(&c->newlines) + 1 + column;
}

/* Returns what follows the group, or NULL if there is none at `start`. */
SM_SCAN_INLINE const char *lex_group(const char *start, const char *end, sm_callgrind_token *token,
                                     sm_callgrind_group *group, bool is_call, bool is_wide)
{
    cursor c = {start, sm_scan_digits(start, is_wide), sm_scan_bytes(start, '\n', is_wide),
                strlen("fl=(") + is_call};
    uint64_t file, fields[4];
    if (SM_UNLIKELY(memcmp(start + is_call, "fl=(", 4) != 0 ||
                    !take_field(&c, is_call ? ")\ncfn=(" : ")\nfn=(", &file)))
        return NULL;
    next_line(&c, strlen("fn=(") + is_call);
    if (SM_UNLIKELY(!take_field(&c, is_call ? ")\ncalls=1 0 0\n" : ")\n", &fields[0])))
        return NULL;
    next_line(&c, 0);
    if (is_call)
        next_line(&c, 0);
    if (SM_UNLIKELY(!take_field(&c, " ", &fields[1]) || !take_field(&c, " ", &fields[2]) ||
                    !take_field(&c, "\n", &fields[3]) || !c.newlines))
        return NULL;
    bool has_blank = c.newlines & c.newlines >> 1 & (0 - c.newlines);
    next_line(&c, has_blank);
    if (SM_UNLIKELY(start + c.at > end))
        return NULL;
    sm_scan_four_numbers(fields, group);
    group->file = sm_scan_field_number(file);
    *token = (sm_callgrind_token){.kind = is_call ? SM_CALLGRIND_CALL_GROUP : SM_CALLGRIND_BLOCK_GROUP,
                                  .line_count = (uint8_t)(3 + is_call + has_blank),
                                  .start = start};
    return start + c.at;
}

SM_SCAN_INLINE sm_status lex(sm_callgrind_lexer *lexer, sm_slice lines, size_t *line_count, bool is_wide)
{
    enum { MIN_NUMBER_BYTES = 2, MIN_GROUP_BYTES = 20 };
    SM_TRY(SM_VEC_RESERVE(&lexer->numbers, lines.size / MIN_NUMBER_BYTES + 1));
    SM_TRY(SM_VEC_RESERVE(&lexer->groups, lines.size / MIN_GROUP_BYTES + 1));
    int64_t *numbers = lexer->numbers.at;
    sm_callgrind_group *group = lexer->groups.at;
    size_t count = 0, lines_done = 0;
    for (const char *at = lines.at, *end = sm_slice_end(lines); at < end; count++) {
        SM_TRY(SM_VEC_RESERVE(&lexer->tokens, count + 1));
        sm_callgrind_token *token = &lexer->tokens.at[count];
        const char *next = *at == 'c' ? lex_group(at, end, token, group, true, is_wide)
                                      : lex_group(at, end, token, group, false, is_wide);
        if (SM_UNLIKELY(!next)) {
            next = sm_callgrind_lex_line(at, token, numbers);
            numbers += token->count;
        } else {
            group++;
        }
        lines_done += token->line_count;
        at = next;
    }
    lexer->tokens.count = count;
    *line_count = lines_done;
    return SM_OK;
}

SM_SCAN_WIDE static sm_status lex_wide(sm_callgrind_lexer *lexer, sm_slice lines, size_t *line_count)
{
    return lex(lexer, lines, line_count, true);
}

sm_status sm_callgrind_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    return sm_scan_is_wide() ? lex_wide(state, lines, line_count) : lex(state, lines, line_count, false);
}

void sm_callgrind_lexer_fini(void *state)
{
    sm_callgrind_lexer *lexer = state;
    SM_VEC_FINI(&lexer->tokens);
    SM_VEC_FINI(&lexer->groups);
    SM_VEC_FINI(&lexer->numbers);
}

sm_slice sm_callgrind_line(const sm_callgrind_token *token)
{
    return sm_slice_trim(sm_lines_trim(line_at(token->start)));
}

sm_slice sm_callgrind_argument(const sm_callgrind_token *token)
{
    sm_slice rest = sm_callgrind_line(token), key;
    sm_slice_next(&rest, '=', &key);
    return sm_slice_trim(rest);
}
