/* The width of a label's text. This is an estimate for viewers that run no script; the script measures. */
#ifndef SM_RENDER_FLAME_LABEL_H
#define SM_RENDER_FLAME_LABEL_H

#include "base/slice.h"

typedef struct sm_font {
    const char *family; /* as CSS takes it */
    double size_px;
    double advance; /* a character's mean width as a part of the size; 0 if the font is the default */
} sm_font;

/* `context` is an sm_font, so that this can serve in an sm_ruler. */
double sm_label_width_px(const void *context, sm_slice text);

#endif
