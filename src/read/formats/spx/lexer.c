/* Each line ends with a newline, which stops every loop here. */
#include "read/formats/spx/lexer.h"

#include "base/scan.h"
#include "read/common/lines.h"

/* SPX rounds a negative number the wrong way, and so writes -1160 as -1159.9999. */
static const char *take_rare_number(const char *at, bool has_fractions, int64_t *value)
{
    sm_slice text = {at, strspn(at, "-.0123456789")};
    sm_decimal number;
    if (sm_parse_decimal(text, has_fractions ? SM_SPX_PLACES : 0, SM_MAX_PLACES, &number) || number.places)
        return NULL;
    *value = number.digits;
    return sm_slice_end(text);
}

/* Returns where the number ends, or NULL if there is none. */
static inline const char *take_number(const char *at, bool has_fractions, int64_t *value)
{
    const char *digits = at + (*at == '-');
    unsigned count = (unsigned)__builtin_ctzll(~sm_scan_digits_16(digits));
    if (SM_UNLIKELY(has_fractions || !count || count == 16 || digits[count] == '.'))
        return take_rare_number(at, has_fractions, value);
    *value = (int64_t)sm_scan_long_number(digits, count) * (digits == at ? 1 : -1);
    return digits + count;
}

static inline const char *take_function(const char *at, sm_spx_token *token)
{
    unsigned count = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
    if (!count || count > 8)
        return NULL;
    token->function = sm_scan_number(at, count);
    return at + count;
}

static inline const char *take_plain(const char *at, sm_spx_token *token, int64_t *values)
{
    if (!(at = take_function(at, token)) || at[0] != ' ' || (at[1] != '0' && at[1] != '1'))
        return NULL;
    token->kind = at[1] == '1' ? SM_SPX_ENTRY : SM_SPX_EXIT;
    for (at += 2; at && at[0] == ' ' && at[1] > ' ' && token->value_count < SM_MAX_CALL_TOTALS;)
        at = take_number(at + 1, token->has_fractions, &values[token->value_count++]);
    return at;
}

static inline const char *take_compact(const char *at, sm_spx_token *token, int64_t *values)
{
    token->is_compact = true;
    token->kind = *at == '-' ? SM_SPX_EXIT : SM_SPX_ENTRY;
    for (; sm_is_hex(*at) && token->call_line <= UINT16_MAX >> 4; at++)
        token->call_line = (uint16_t)(token->call_line << 4 | (sm_is_digit(*at) ? *at - '0' : (*at & 7) + 9));
    if (token->kind == SM_SPX_ENTRY && *at != '|')
        return NULL;
    token->refers_back = at[1] == 'r';
    if (!(at = take_function(at + 1 + token->refers_back, token)) || *at != '|' ||
        (token->refers_back && token->function - 1 >= SM_SPX_MAX_BACK))
        return NULL;
    token->has_changes = at[1] != 'a';
    while (at && *at == '|' && token->value_count < SM_MAX_CALL_TOTALS) {
        int64_t *value = &values[token->value_count++];
        *value = 0;
        if (!token->has_changes && *++at != 'a')
            return NULL;
        if (*++at != '|' && *at > ' ')
            at = take_number(at, token->has_fractions, value);
    }
    return at;
}

/* Returns the line's newline, or NULL if it is no event. */
static inline const char *take_event(const char *at, sm_spx_token model, sm_spx_token *token, int64_t *values)
{
    *token = model;
    at = model.is_compact ? take_compact(at, token, values) : take_plain(at, token, values);
    while (at && *at != '\n')
        at = sm_is_space(*at) ? at + 1 : NULL;
    return at;
}

static const char *take_any_event(const char *at, sm_spx_token *token, int64_t *values)
{
    const char *end = NULL;
    for (unsigned form = 0; !end && form < 4; form++)
        end =
            take_event(at, (sm_spx_token){.is_compact = form & 1, .has_fractions = form >> 1}, token, values);
    return end;
}

sm_status sm_spx_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    sm_spx_lexer *lexer = state;
    lexer->tokens.count = lexer->values.count = lexer->texts.count = 0;
    bool is_compact = false;
    for (const char *at = lines.at, *end; at < sm_slice_end(lines); at = end + 1) {
        SM_TRY(SM_VEC_RESERVE(&lexer->tokens, lexer->tokens.count + 1));
        SM_TRY(SM_VEC_RESERVE(&lexer->values, lexer->values.count + SM_MAX_CALL_TOTALS));
        sm_spx_token *token = &lexer->tokens.at[lexer->tokens.count++];
        int64_t *values = &lexer->values.at[lexer->values.count];
        if ((end = take_event(at, (sm_spx_token){.is_compact = is_compact}, token, values)) ||
            (end = take_any_event(at, token, values))) {
            is_compact = token->is_compact;
            lexer->values.count += token->value_count;
            continue;
        }
        token->kind = SM_SPX_TEXT;
        end = memchr(at, '\n', (size_t)(sm_slice_end(lines) - at));
        SM_TRY(SM_VEC_PUSH(&lexer->texts, sm_lines_trim(sm_slice_between(at, end))));
    }
    *line_count = lexer->tokens.count;
    return SM_OK;
}

void sm_spx_lexer_fini(void *state)
{
    sm_spx_lexer *lexer = state;
    SM_VEC_FINI(&lexer->tokens);
    SM_VEC_FINI(&lexer->values);
    SM_VEC_FINI(&lexer->texts);
}
