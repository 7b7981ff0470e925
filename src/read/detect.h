/* Choosing the reader for an input. */
#ifndef SM_READ_DETECT_H
#define SM_READ_DETECT_H

#include "io/input.h"
#include "read/format.h"

/* The first of that name, or NULL. */
const sm_format *sm_format_named(sm_slice name);

/* Fails, with a suggestion, unless `name` is a readable format. */
sm_status sm_detect_check_name(const char *name, sm_error *error);

typedef struct sm_detected {
    const sm_format *format;
    sm_slice head; /* the start of the input, less any title above a format without lines */
    size_t title_bytes;
    const char *refusal; /* a few words, if it failed because the input is no profile that we read */
} sm_detected;

/* `name` is the user's choice, or NULL; without it, a format needs at least this evidence. A failure says
 * what was seen and what to do about it. */
sm_status sm_detect(sm_input *input, const char *name, sm_evidence least, sm_detected *detected,
                    sm_error *error);

#endif
