/* Flame graphs: of a call tree, of events in order of time, and of a comparison. */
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
    bool swaps_colors;  /* of a comparison, for what grew and what shrank */
    uint32_t max_depth; /* 0 is no limit */
    size_t max_bytes;   /* more frames are left out to stay near this size; 0 is no limit */
} sm_flame_options;

sm_flame_options sm_flame_defaults(void);
sm_flame_options sm_flame_diff_defaults(void);

/* Fails if every value is 0. */
sm_status sm_flame_write(sm_query *query, bool invert, const sm_flame_options *options, sm_output *output);
/* The same with the boxes in order of time. Fails too if the profile has no such order. */
sm_status sm_flame_chart_write(sm_query *query, const sm_flame_options *options, sm_output *output);
/* For a query of a comparison. It shows the means of each side's runs. `options` may be NULL. */
sm_status sm_flame_diff_write(sm_query *query, bool invert, const sm_flame_options *options,
                              sm_output *output);

/* What the three share. */

#define SM_FLAME_ESTIMATED_NOTE \
    "Values are estimated: the input does not say exactly which stack they belong to.\n"

enum { SM_FLAME_ROOT_COLOR = 0xd5d0c8, SM_FLAME_LEFT_OUT_COLOR = 0xdedede };

/* Set the options, and zero the rest. */
typedef struct sm_flame {
    sm_flame_options options;
    sm_measure measure; /* of the values as they are shown */
    int64_t span;       /* the width of the whole picture */
    sm_flame_limits limits;
    sm_tree tree; /* empty for a chart */
    sm_flame_layout layout;
    sm_buffer notes;
} sm_flame;

/* Sets the measure, the span and the limits for a root of this width. Fails if that is 0. */
sm_status sm_flame_scale(sm_flame *flame, sm_measure measure, int64_t width, sm_error *error);
/* Does that for the query's tree, and lays it out. */
sm_status sm_flame_lay_out(sm_flame *flame, sm_query *query, bool invert);
void sm_flame_add_unit(const sm_flame *flame, sm_buffer *text);
void sm_flame_add_value(const sm_flame *flame, sm_buffer *text, int64_t value);
void sm_flame_add_share(const sm_flame *flame, sm_buffer *text, int64_t part, bool is_root);
/* Draws it, with notes on what is cut, unless the `status` so far is a failure. Frees it either way.
 * `describe` is as for sm_flame_picture, and its context is `flame`. */
sm_status sm_flame_finish(sm_flame *flame, sm_status status,
                          void (*describe)(const void *, const sm_flame_box *, sm_buffer *),
                          sm_output *output, sm_error *error);

#endif
