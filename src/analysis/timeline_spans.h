/* From pieces of self cost, laid end to end, to the nested spans of one track. */
#ifndef SM_ANALYSIS_TIMELINE_SPANS_H
#define SM_ANALYSIS_TIMELINE_SPANS_H

#include "analysis/timeline.h"

/* Samples that jump between deep stacks make spans by the square of the profile's size. Past the free
 * frames, a piece may enter this many on average. */
enum { SM_SPAN_FREE_FRAMES = 5000000, SM_SPAN_FRAMES_PER_PIECE = 1000 };

typedef struct sm_open_span {
    size_t position; /* among the spans */
    uint32_t stack;
} sm_open_span;

/* Set the first three, and zero the rest. */
typedef struct sm_span_nest {
    sm_timeline *timeline;
    const sm_profile *profile;
    sm_timeline_options options;
    uint32_t *depths;          /* by stack: how many frames it has */
    SM_VEC(sm_open_span) open; /* by depth */
    size_t first;              /* the track's first span */
    int64_t cursor;            /* where the last piece ended */
    int64_t drawn_to;          /* the same, within the window */
    int64_t excess_frames;     /* entered so far, less what the pieces allow */
} sm_span_nest;

sm_status sm_span_nest_init(sm_span_nest *nest);
void sm_span_nest_fini(sm_span_nest *nest);

/* Adds a piece at `start`, or after the last if that ends later. Pieces that touch share their spans as far
 * as their stacks have the same functions. */
sm_status sm_span_nest_add(sm_span_nest *nest, uint32_t stack, int64_t start, int64_t width);

/* Ends all spans but the outermost `depth`. */
void sm_span_nest_close(sm_span_nest *nest, size_t depth);

/* Ends the track, gives it the spans so far, and starts the next. */
sm_status sm_span_nest_end_track(sm_span_nest *nest, sm_track track);

#endif
