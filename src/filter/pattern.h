/* Patterns. One matches a text if its regular expression does (PCRE2, UTF-8), or if the text holds it as it
 * stands. So a pasted name such as `Shop\Cart->add` or `operator[]` finds itself. */
#ifndef SM_FILTER_PATTERN_H
#define SM_FILTER_PATTERN_H

#include "base/buffer.h"
#include "base/warnings.h"
#include "model/profile.h"

/* Holds its own match state, so one thread at a time may use it. */
typedef struct sm_pattern sm_pattern;

/* Any text is a pattern, so these fail only for want of memory. The second is plain text, in any case. */
sm_status sm_pattern_new(sm_slice text, sm_pattern **pattern);
sm_status sm_pattern_new_search(sm_slice text, sm_pattern **pattern);
void sm_pattern_free(sm_pattern *pattern);

bool sm_pattern_is_regex(const sm_pattern *pattern);
/* Fails if it is no regular expression and, as its brackets do not pair up, no whole name either. */
sm_status sm_pattern_check(const sm_pattern *pattern, sm_error *error);
/* For the pattern of an option that has matched no function: fails like that, or else warns. */
sm_status sm_pattern_warn_unused(const sm_pattern *pattern, const char *option, sm_warnings *warnings,
                                 sm_error *error);

sm_status sm_pattern_match(sm_pattern *pattern, sm_slice text, bool *found, sm_error *error);
/* Tries each spelling of the function's name. */
sm_status sm_pattern_match_function(sm_pattern *pattern, const sm_profile *profile, sm_function_id function,
                                    bool *found, sm_error *error);

/* If it matches, sets `result` to `text` with every match replaced; $1 or ${name} in `replacement` is a
 * group. */
sm_status sm_pattern_replace(sm_pattern *pattern, sm_slice text, sm_slice replacement, sm_buffer *result,
                             bool *found, sm_error *error);

#endif
