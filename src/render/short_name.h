/* Shortening a function's name to fit its room, by the rule under "Long names" in the manual.
 * web/short_name.ts is the same for browsers, and both must pass tests/vectors/short_names.tsv. */
#ifndef SM_RENDER_SHORT_NAME_H
#define SM_RENDER_SHORT_NAME_H

#include "base/buffer.h"

/* Measures text in any unit. A text must be as wide as its characters together. */
typedef struct sm_ruler {
    double (*measure)(const void *context, sm_slice text);
    const void *context;
} sm_ruler;

extern const sm_ruler sm_byte_ruler;

/* Appends what fits of the name, which is at least an ellipsis. The name may be any bytes, but not the
 * buffer's own. Takes linear time. */
void sm_buffer_short_name(sm_buffer *buffer, sm_slice name, double room, sm_ruler ruler);

#endif
