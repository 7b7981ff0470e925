/* Patterns, through PCRE2. */
#include "filter/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "symbols/names.h"

/* PCRE2 limits one match, which leaves a pattern free to come close to that for each of a million names. So
 * a text gets steps by its size, and any more come out of a reserve that all texts share. */
enum { FREE_STEPS = 10000, FREE_STEPS_PER_BYTE = 50, RESERVE_STEPS = 300000000, STEP_GROWTH = 4 };
enum { MAX_HEAP_KIB = 256 * 1024, MAX_SHOWN_BYTES = 200 };

struct sm_pattern {
    pcre2_code *code;    /* NULL if it is no regular expression */
    pcre2_code *literal; /* for replacing plain text; made on first use */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    uint64_t steps, reserve; /* for this attempt, and for all that are repeated */
    uint32_t options;        /* for this attempt */
    sm_error flaw;
    sm_buffer spelling;
    size_t size;
    char text[];
};

static sm_status fail(const sm_pattern *p, int code, sm_error *error)
{
    PCRE2_UCHAR reason[256];
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return SM_ERR_MEMORY;
    pcre2_get_error_message(code, reason, sizeof reason);
    bool is_costly = code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_HEAPLIMIT;
    return sm_fail(error, SM_ERR_ARGUMENT, "regular expression '%.*s%s': %s%s", MAX_SHOWN_BYTES, p->text,
                   strlen(p->text) > MAX_SHOWN_BYTES ? "..." : "", (char *)reason,
                   is_costly ? "; it backtracks too much, as nested repeats such as (a+)+ do" : "");
}

static void begin_attempts(sm_pattern *p, sm_slice text)
{
    p->options = 0;
    p->steps = FREE_STEPS + FREE_STEPS_PER_BYTE * (uint64_t)text.size;
    p->steps = p->steps < RESERVE_STEPS ? p->steps : RESERVE_STEPS;
    pcre2_set_match_limit(p->limits, (uint32_t)p->steps);
}

static bool can_try_again(sm_pattern *p, int result)
{
    /* Compiled code has 32 KiB to backtrack in, and the interpreter has the heap. */
    if (result == PCRE2_ERROR_JIT_STACKLIMIT && !p->options) {
        p->options = PCRE2_NO_JIT;
        return true;
    }
    if (result != PCRE2_ERROR_MATCHLIMIT || p->steps * STEP_GROWTH > p->reserve)
        return false;
    p->steps *= STEP_GROWTH;
    p->reserve -= p->steps;
    pcre2_set_match_limit(p->limits, (uint32_t)p->steps);
    return true;
}

static sm_status compile(sm_pattern *p, uint32_t options)
{
    int code;
    PCRE2_SIZE offset;
    p->code = pcre2_compile((PCRE2_SPTR)p->text, p->size, options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF,
                            &code, &offset, NULL);
    if (!p->code && fail(p, code, &p->flaw) == SM_ERR_MEMORY)
        return SM_ERR_MEMORY;
    if (!p->code)
        sm_error_append(&p->flaw, " at offset %zu", offset);
    else /* Where there is no JIT, PCRE2 interprets. */
        (void)pcre2_jit_compile(p->code, PCRE2_JIT_COMPLETE);
    p->match =
        p->code ? pcre2_match_data_create_from_pattern(p->code, NULL) : pcre2_match_data_create(1, NULL);
    p->limits = pcre2_match_context_create(NULL);
    if (!p->match || !p->limits)
        return SM_ERR_MEMORY;
    pcre2_set_heap_limit(p->limits, MAX_HEAP_KIB);
    p->reserve = RESERVE_STEPS;
    return SM_OK;
}

static sm_status make(sm_slice text, uint32_t options, sm_pattern **pattern)
{
    sm_pattern *p = *pattern = calloc(1, sizeof *p + text.size + 1);
    if (!p)
        return SM_ERR_MEMORY;
    memcpy(p->text, text.at, p->size = text.size);
    sm_status status = compile(p, options);
    if (status) {
        sm_pattern_free(p);
        *pattern = NULL;
    }
    return status;
}

sm_status sm_pattern_new(sm_slice text, sm_pattern **pattern)
{
    /* \C would match half a character, and in a name such as Shop\Cart it is never meant. */
    return make(text, PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, pattern);
}

sm_status sm_pattern_new_search(sm_slice text, sm_pattern **pattern)
{
    return make(text, PCRE2_LITERAL | PCRE2_CASELESS, pattern);
}

bool sm_pattern_is_regex(const sm_pattern *p)
{
    return p->code != NULL;
}

void sm_pattern_free(sm_pattern *p)
{
    if (!p)
        return;
    pcre2_match_data_free(p->match);
    pcre2_match_context_free(p->limits);
    pcre2_code_free(p->code);
    pcre2_code_free(p->literal);
    sm_buffer_fini(&p->spelling);
    free(p);
}

sm_status sm_pattern_check(const sm_pattern *p, sm_error *error)
{
    int64_t round = 0, square = 0;
    for (size_t i = 0; i < p->size; i++) {
        round += (p->text[i] == '(') - (p->text[i] == ')');
        square += (p->text[i] == '[') - (p->text[i] == ']');
    }
    return p->code || (!round && !square) ? SM_OK : sm_fail(error, SM_ERR_ARGUMENT, "%s", p->flaw.message);
}

sm_status sm_pattern_warn_unused(const sm_pattern *p, const char *option, sm_warnings *warnings,
                                 sm_error *error)
{
    if (sm_pattern_check(p, error))
        return sm_fail(error, SM_ERR_ARGUMENT, "%s: %s", option, p->flaw.message);
    sm_warn(warnings, "%s '%.*s' matches no function%s%s", option, MAX_SHOWN_BYTES, p->text,
            p->code ? "" : " as plain text, and is no valid ", p->code ? "" : p->flaw.message);
    return SM_OK;
}

static bool is_held_by(const sm_pattern *p, sm_slice text)
{
    return memmem(text.at, text.size, p->text, p->size) != NULL;
}

sm_status sm_pattern_match(sm_pattern *p, sm_slice text, bool *found, sm_error *error)
{
    *found = is_held_by(p, text);
    if (*found || !p->code)
        return SM_OK;
    int result;
    begin_attempts(p, text);
    do {
        result = pcre2_match(p->code, (PCRE2_SPTR)text.at, text.size, 0, p->options, p->match, p->limits);
    } while (can_try_again(p, result));
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ? SM_OK : fail(p, result, error);
}

sm_status sm_pattern_match_function(sm_pattern *p, const sm_profile *profile, sm_function_id function,
                                    bool *found, sm_error *error)
{
    *found = false;
    for (unsigned nth = 0; nth < SM_SPELLINGS && !*found; nth++) {
        sm_slice spelling = sm_function_spelling(profile, function, nth, &p->spelling);
        if (spelling.size || !nth)
            SM_TRY(sm_pattern_match(p, spelling, found, error));
    }
    return p->spelling.status;
}

static sm_status replace(sm_pattern *p, const pcre2_code *code, sm_slice text, sm_slice replacement,
                         sm_buffer *result, bool *found, sm_error *error)
{
    const uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                             PCRE2_SUBSTITUTE_UNSET_EMPTY |
                             (code == p->literal ? PCRE2_SUBSTITUTE_UNKNOWN_UNSET : 0);
    result->count = 0;
    begin_attempts(p, text);
    for (PCRE2_SIZE size = text.size; sm_buffer_room(result, size);) {
        size = result->capacity;
        int count = pcre2_substitute(code, (PCRE2_SPTR)text.at, text.size, 0, options | p->options, p->match,
                                     p->limits, (PCRE2_SPTR)replacement.at, replacement.size,
                                     (PCRE2_UCHAR *)result->at, &size);
        if (count == PCRE2_ERROR_NOMEMORY && size != PCRE2_UNSET && size > result->capacity)
            continue;
        if (can_try_again(p, count)) {
            size = text.size;
            continue;
        }
        if (count < 0)
            return fail(p, count, error);
        result->count = size;
        *found = count > 0;
        return SM_OK;
    }
    return result->status;
}

sm_status sm_pattern_replace(sm_pattern *p, sm_slice text, sm_slice replacement, sm_buffer *result,
                             bool *found, sm_error *error)
{
    *found = false;
    if (p->code)
        SM_TRY(replace(p, p->code, text, replacement, result, found, error));
    if (*found || !is_held_by(p, text))
        return SM_OK;
    if (!p->literal)
        p->literal =
            pcre2_compile((PCRE2_SPTR)p->text, p->size, PCRE2_LITERAL, &(int){0}, &(PCRE2_SIZE){0}, NULL);
    return p->literal ? replace(p, p->literal, text, replacement, result, found, error) : SM_ERR_MEMORY;
}
