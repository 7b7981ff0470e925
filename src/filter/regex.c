/* Regular expressions through PCRE2. */
#include "filter/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* PCRE2 limits one match, which leaves a pattern free to come close to that for each of a million names. So
 * a text gets steps by its size, and any more come out of a reserve that all texts share. */
enum { FREE_STEPS = 10000, FREE_STEPS_PER_BYTE = 50, RESERVE_STEPS = 300000000, STEP_GROWTH = 4 };
enum { MAX_HEAP_KIB = 256 * 1024, MAX_SHOWN_BYTES = 200 };

struct sm_regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    uint64_t steps, reserve; /* for this attempt, and for all that are repeated */
    uint32_t options;        /* for this attempt */
    char pattern[];
};

static sm_status fail(const sm_regex *regex, int code, sm_error *error)
{
    PCRE2_UCHAR reason[256];
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return SM_ERR_MEMORY;
    pcre2_get_error_message(code, reason, sizeof reason);
    bool is_costly = code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_HEAPLIMIT;
    return sm_fail(error, SM_ERR_ARGUMENT, "regular expression '%.*s%s': %s%s", MAX_SHOWN_BYTES,
                   regex->pattern, strlen(regex->pattern) > MAX_SHOWN_BYTES ? "..." : "", (char *)reason,
                   is_costly ? "; it backtracks too much, as nested repeats such as (a+)+ do" : "");
}

static void begin_attempts(sm_regex *regex, sm_slice text)
{
    regex->options = 0;
    regex->steps = FREE_STEPS + FREE_STEPS_PER_BYTE * (uint64_t)text.size;
    regex->steps = regex->steps < RESERVE_STEPS ? regex->steps : RESERVE_STEPS;
    pcre2_set_match_limit(regex->limits, (uint32_t)regex->steps);
}

static bool can_try_again(sm_regex *regex, int result)
{
    /* Compiled code has 32 KiB to backtrack in, and the interpreter has the heap. */
    if (result == PCRE2_ERROR_JIT_STACKLIMIT && !regex->options) {
        regex->options = PCRE2_NO_JIT;
        return true;
    }
    if (result != PCRE2_ERROR_MATCHLIMIT || regex->steps * STEP_GROWTH > regex->reserve)
        return false;
    regex->steps *= STEP_GROWTH;
    regex->reserve -= regex->steps;
    pcre2_set_match_limit(regex->limits, (uint32_t)regex->steps);
    return true;
}

static sm_status compile(sm_regex *regex, size_t size, sm_error *error)
{
    int code;
    PCRE2_SIZE offset;
    regex->code = pcre2_compile((PCRE2_SPTR)regex->pattern, size, 0, &code, &offset, NULL);
    if (!regex->code) {
        sm_status status = fail(regex, code, error);
        if (status == SM_ERR_ARGUMENT)
            sm_error_append(error, " at offset %zu%s", offset,
                            strchr(regex->pattern, '\\') ? " (a namespace's backslash is written \\\\)" : "");
        return status;
    }
    /* Where there is no JIT, PCRE2 interprets. */
    (void)pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return SM_ERR_MEMORY;
    pcre2_set_heap_limit(regex->limits, MAX_HEAP_KIB);
    regex->reserve = RESERVE_STEPS;
    return SM_OK;
}

sm_status sm_regex_new(sm_slice pattern, sm_regex **regex, sm_error *error)
{
    *regex = calloc(1, sizeof **regex + pattern.size + 1);
    if (!*regex)
        return SM_ERR_MEMORY;
    memcpy((*regex)->pattern, pattern.at, pattern.size);
    sm_status status = compile(*regex, pattern.size, error);
    if (status) {
        sm_regex_free(*regex);
        *regex = NULL;
    }
    return status;
}

void sm_regex_free(sm_regex *regex)
{
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    free(regex);
}

sm_status sm_regex_search(sm_regex *regex, sm_slice text, bool *found, sm_error *error)
{
    int result;
    begin_attempts(regex, text);
    do {
        result = pcre2_match(regex->code, (PCRE2_SPTR)text.at, text.size, 0, regex->options, regex->match,
                             regex->limits);
    } while (can_try_again(regex, result));
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ? SM_OK : fail(regex, result, error);
}

sm_status sm_regex_replace(sm_regex *regex, sm_slice text, sm_slice replacement, sm_buffer *result,
                           bool *found, sm_error *error)
{
    const uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    result->count = 0;
    begin_attempts(regex, text);
    for (PCRE2_SIZE size = text.size; sm_buffer_room(result, size);) {
        size = result->capacity;
        int count = pcre2_substitute(regex->code, (PCRE2_SPTR)text.at, text.size, 0, options | regex->options,
                                     regex->match, regex->limits, (PCRE2_SPTR)replacement.at,
                                     replacement.size, (PCRE2_UCHAR *)result->at, &size);
        if (count == PCRE2_ERROR_NOMEMORY && size != PCRE2_UNSET && size > result->capacity)
            continue;
        if (can_try_again(regex, count)) {
            size = text.size;
            continue;
        }
        if (count < 0)
            return fail(regex, count, error);
        result->count = size;
        *found = count > 0;
        return SM_OK;
    }
    return result->status;
}
