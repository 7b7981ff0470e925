/* Regular expressions through PCRE2. */
#include "query/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct sm_regex {
    pcre2_code *code;
    pcre2_match_data *match;
    char pattern[];
};

static sm_status fail(const sm_regex *regex, int code, sm_error *error)
{
    PCRE2_UCHAR reason[256];
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return SM_ERR_MEMORY;
    pcre2_get_error_message(code, reason, sizeof reason);
    return sm_fail(error, SM_ERR_ARGUMENT, "regular expression '%s': %s", regex->pattern, (char *)reason);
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
    return regex->match ? SM_OK : SM_ERR_MEMORY;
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
    pcre2_code_free(regex->code);
    free(regex);
}

sm_status sm_regex_search(sm_regex *regex, sm_slice text, bool *found, sm_error *error)
{
    int result = pcre2_match(regex->code, (PCRE2_SPTR)text.at, text.size, 0, 0, regex->match, NULL);
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ? SM_OK : fail(regex, result, error);
}

sm_status sm_regex_replace(sm_regex *regex, sm_slice text, sm_slice replacement, sm_buffer *result,
                           bool *found, sm_error *error)
{
    const uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    result->count = 0;
    for (PCRE2_SIZE size = text.size; sm_buffer_room(result, size);) {
        size = result->capacity;
        int count =
            pcre2_substitute(regex->code, (PCRE2_SPTR)text.at, text.size, 0, options, regex->match, NULL,
                             (PCRE2_SPTR)replacement.at, replacement.size, (PCRE2_UCHAR *)result->at, &size);
        if (count == PCRE2_ERROR_NOMEMORY && size != PCRE2_UNSET && size > result->capacity)
            continue;
        if (count < 0)
            return fail(regex, count, error);
        result->count = size;
        *found = count > 0;
        return SM_OK;
    }
    return result->status;
}
