/* Drawing a list of boxes as an interactive SVG. What their widths and colours mean is up to the caller. */
#ifndef SM_RENDER_FLAME_SVG_H
#define SM_RENDER_FLAME_SVG_H

#include "io/output.h"
#include "render/flame/palette.h"

enum {
    SM_FLAME_MARGIN_PX = 10,   /* left and right of the boxes */
    SM_FLAME_NAME_BYTES = 1024 /* a longer name is shortened even in its title */
};

typedef struct sm_flame_box {
    sm_slice name;
    int64_t start, width; /* in any unit; a box lies within its parent */
    int64_t unseen;       /* how much of the width has frames on top that are not drawn */
    uint32_t depth;       /* from 0 */
    uint32_t color;
    uint32_t key;     /* the caller's own */
    bool is_stand_in; /* not a function, so no search matches it: the root, or frames that are left out */
    bool is_outlined; /* with dashes */
} sm_flame_box;

/* About how much SVG it takes. */
static inline size_t sm_flame_box_bytes(const sm_flame_box *box)
{
    enum { MARKUP_BYTES = 170 };
    return MARKUP_BYTES + sm_slice_head(box->name, SM_FLAME_NAME_BYTES).size;
}

typedef struct sm_font {
    const char *family; /* as CSS takes it */
    double size_px;
    double advance; /* a character's mean width as a part of the size; 0 if the font is the default */
} sm_font;

typedef struct sm_flame_style {
    const char *title;
    const char *subtitle, *description; /* may be NULL; the description does not show */
    const char *name_type;              /* what the details line calls a name */
    sm_font font;
    sm_background background;
    uint32_t width_px, row_px;
    bool icicle; /* the root is at the top */
} sm_flame_style;

typedef struct sm_flame_picture {
    const sm_flame_box *boxes; /* depth first: a box is followed by all that stands on it */
    size_t count;
    int64_t span;   /* the width of the whole picture in the boxes' unit; positive */
    sm_slice notes; /* small print under the title; each note ends with a newline */
    /* Appends the plain text that follows a box's name, in brackets, when it is pointed at. */
    void (*describe)(const void *context, const sm_flame_box *box, sm_buffer *text);
    const void *context;
} sm_flame_picture;

sm_status sm_flame_draw(const sm_flame_picture *picture, const sm_flame_style *style, sm_output *output,
                        sm_error *error);

#endif
