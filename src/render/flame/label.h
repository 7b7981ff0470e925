/* Shortening a name for its box. This is an estimate for viewers that run no script; flame.js measures. */
#ifndef SM_RENDER_FLAME_LABEL_H
#define SM_RENDER_FLAME_LABEL_H

#include "base/buffer.h"

typedef struct sm_font {
    const char *family; /* as CSS takes it */
    double size_px;
    double advance; /* a character's mean width as a part of the size; 0 if the font is the default */
} sm_font;

/* The bytes of a leading namespace or folder, which a label can best do without: "App\Model\", "java/util/".
 * They are all ASCII. */
size_t sm_label_prefix(sm_slice name);

/* The estimated width of the text. */
double sm_label_width_px(const sm_font *font, sm_slice text);

/* Appends as XML what fits of the name: all of it, all but its prefix, or the start of that and an ellipsis.
 */
void sm_buffer_label(sm_buffer *buffer, const sm_font *font, sm_slice name, double room_px);

#endif
