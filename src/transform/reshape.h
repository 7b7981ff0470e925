/* Rename, focus, ignore and hide: one operation that maps a profile's stacks to other stacks. */
#ifndef SM_TRANSFORM_RESHAPE_H
#define SM_TRANSFORM_RESHAPE_H

#include "filter/regex.h"
#include "model/profile.h"

/* What a function's name can match; a function can have several of these. */
typedef enum sm_rule_kind {
    SM_RULE_RENAME = 1,
    SM_RULE_FOCUS = 2,
    SM_RULE_IGNORE = 4,
    SM_RULE_HIDE = 8
} sm_rule_kind;

typedef struct sm_rule {
    sm_rule_kind kind;
    sm_regex *regex;
    sm_slice replacement;
} sm_rule;

/* Renames apply first, in order, and the other rules see their result. Focus and ignore see hidden frames.
 * A mangled name matches by either spelling; a rename tries the demangled one first.
 * Of several rules of another kind, any one may match. A zeroed value changes nothing. */
typedef struct sm_reshape {
    SM_VEC(sm_rule) rules;
} sm_reshape;

/* `text` is a regular expression, or for a rename "RE=TEXT", cut at its last '='. It is borrowed. */
sm_status sm_reshape_add(sm_reshape *reshape, sm_rule_kind kind, sm_slice text, sm_error *error);
void sm_reshape_fini(sm_reshape *reshape);

/* Whether edge data must be unfolded first. A rename alone works on edges. */
bool sm_reshape_needs_stacks(const sm_reshape *reshape);

/* Makes a new profile, with the same metric ids. A hidden frame's cost goes to its caller, but its calls
 * do not, unless they are the `metric` being asked about. */
sm_status sm_reshape_apply(const sm_reshape *reshape, const sm_profile *profile, sm_metric_id metric,
                           sm_profile **result, sm_error *error);

#endif
