/* A call tree as a flame graph. */
#ifndef SM_RENDER_FLAME_FLAME_H
#define SM_RENDER_FLAME_FLAME_H

#include "render/flame/layout.h"
#include "report/query.h"

typedef struct sm_flame_options {
    sm_flame_style style;
    sm_palette palette;
    const char *count_name; /* what to call the values, in place of their unit; may be NULL */
    sm_decimal factor;      /* multiplies the values shown; positive */
    sm_decimal total;       /* the value of the full width, if it is more than the tree's */
    sm_decimal min_width;   /* narrower frames are left out */
    bool min_width_is_percent;
    uint32_t max_depth; /* 0 is no limit */
    size_t max_bytes;   /* more frames are left out to stay near this size; 0 is no limit */
} sm_flame_options;

sm_flame_options sm_flame_defaults(void);

/* Fails if every value is 0. */
sm_status sm_flame_write(sm_query *query, bool invert, const sm_flame_options *options, sm_output *output);

/* What other kinds of flame graph share with this one. */

#define SM_FLAME_ESTIMATED_NOTE \
    "Values are estimated: the input does not say exactly which stack they belong to.\n"

enum { SM_FLAME_ROOT_COLOR = 0xd5d0c8, SM_FLAME_LEFT_OUT_COLOR = 0xdedede };

typedef struct sm_flame_scale {
    const sm_flame_options *options;
    sm_measure measure; /* of the values as they are shown */
    int64_t span;       /* the width of the whole picture */
} sm_flame_scale;

/* `width` is the root's. Fails if it is 0. */
sm_status sm_flame_scale_init(sm_flame_scale *scale, const sm_flame_options *options, sm_measure measure,
                              int64_t width, sm_error *error);
void sm_flame_add_value(const sm_flame_scale *scale, sm_buffer *text, int64_t value);
void sm_flame_add_share(const sm_flame_scale *scale, sm_buffer *text, int64_t part, bool is_root);

/* `span` is the width of the whole picture. */
sm_flame_limits sm_flame_limits_for(const sm_flame_options *options, int64_t span);

/* Appends a note if deep frames are left out, and one if long names are cut. */
void sm_flame_note_cuts(sm_buffer *notes, const sm_flame_layout *layout, const sm_flame_options *options);

#endif
