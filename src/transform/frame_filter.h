/* Focus, ignore, hide and show: which stacks count, and which of their frames are seen. */
#ifndef SM_TRANSFORM_FRAME_FILTER_H
#define SM_TRANSFORM_FRAME_FILTER_H

#include "base/warnings.h"
#include "model/profile.h"

typedef enum sm_frame_rule {
    SM_FOCUS,  /* only the stacks that pass through a match count */
    SM_IGNORE, /* those do not */
    SM_HIDE,   /* a match is removed, and its cost goes to its caller */
    SM_SHOW,   /* all others are */
    SM_FRAME_RULES
} sm_frame_rule;

extern const char *const sm_frame_rule_names[SM_FRAME_RULES];

/* Of several patterns and ids for one rule, any one may match. Focus and ignore see hidden frames. All is
 * borrowed, and a zeroed value changes nothing. */
typedef struct sm_frame_options {
    sm_words patterns[SM_FRAME_RULES];
    sm_i64_vec ids[SM_FRAME_RULES]; /* public ones */
    bool no_inline;                 /* hides inlined frames */
} sm_frame_options;

/* What those options come to for one profile's functions. A zeroed filter changes nothing. */
typedef struct sm_frame_filter {
    uint8_t *rules; /* by function: a bit for each that applies to it, with SM_HIDE for what is not shown */
    bool has_focus, is_focus_found, ignores, hides, no_inline;
    sm_warnings warnings; /* of the options that match nothing */
} sm_frame_filter;

/* Call sm_frame_filter_fini() whether or not this succeeds. */
sm_status sm_frame_filter_init(sm_frame_filter *filter, const sm_profile *profile,
                               const sm_frame_options *options, sm_error *error);
void sm_frame_filter_fini(sm_frame_filter *filter);

static inline bool sm_frame_filter_drops(const sm_frame_filter *filter)
{
    return filter->has_focus || filter->ignores;
}

static inline bool sm_frame_filter_hides(const sm_frame_filter *filter)
{
    return filter->hides || filter->no_inline;
}

/* By stack: whether it counts. The caller frees it; NULL when memory is out. */
bool *sm_frame_filter_stacks(const sm_frame_filter *filter, const sm_profile *profile);

#endif
