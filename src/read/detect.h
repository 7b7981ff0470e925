/* Choosing the reader for an input. */
#ifndef SM_READ_DETECT_H
#define SM_READ_DETECT_H

#include "io/input.h"
#include "read/format.h"

/* Fails, with a suggestion, unless `name` is a readable format. */
sm_status sm_detect_check_name(const char *name, sm_error *error);

/* Looks at the start of the input, which it leaves in `*head`, less any title above a stream format.
 * `name` is the user's choice, or NULL.
 * A failure says what was seen and what to do about it. */
sm_status sm_detect(sm_input *input, const char *name, const sm_format **format, sm_slice *head,
                    size_t *title_bytes, sm_error *error);

#endif
