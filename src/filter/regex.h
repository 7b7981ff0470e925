/* Regular expressions, in PCRE2's dialect. They work on bytes, since names need not be UTF-8. */
#ifndef SM_FILTER_REGEX_H
#define SM_FILTER_REGEX_H

#include "base/buffer.h"

/* Holds its own match state, so one thread at a time may use it. */
typedef struct sm_regex sm_regex;

/* A mistake is SM_ERR_ARGUMENT. */
sm_status sm_regex_new(sm_slice pattern, sm_regex **regex, sm_error *error);
void sm_regex_free(sm_regex *regex);

sm_status sm_regex_search(sm_regex *regex, sm_slice text, bool *found, sm_error *error);

/* Sets `result` to `text` with every match replaced; $1 or ${name} in `replacement` is a group. */
sm_status sm_regex_replace(sm_regex *regex, sm_slice text, sm_slice replacement, sm_buffer *result,
                           bool *found, sm_error *error);

#endif
