/* Events as properly nested spans, in time order, with a track for each thread of each run.
 *
 * Positions and widths are stored values of one metric. What a span's children leave uncovered is its self
 * cost, so the spans add up to exactly the sums of the rows that they come from. */
#ifndef SM_ANALYSIS_TIMELINE_H
#define SM_ANALYSIS_TIMELINE_H

#include "events/rowset.h"
#include "model/metric.h"

typedef struct sm_timeline_options {
    bool packed;       /* leave out the time in which nothing ran. A metric that is no time always is */
    int64_t from, to;  /* only this part of each track; a `to` of 0 is its end */
    int64_t min_width; /* narrower spans lose their children, and are gathered with such neighbours */
    bool tracks_only;  /* no spans are wanted */
    const uint32_t *shown_stacks; /* NULL, or by stack: what is left of it once frames are hidden */

    /* Both are optional, and only for sm_timeline_add_all(). */
    double tick_ns; /* of a position. With it, calls that are placed by the clock may take a short cut */
    sm_status (*select)(void *context, const sm_events *table, sm_rowset *rows); /* in place of all rows */
    void *context;
} sm_timeline_options;

typedef struct sm_span {
    int64_t start, width;
    int64_t covered;         /* the width, without the gaps between gathered spans */
    sm_function_id function; /* an identity; none if different functions were gathered */
    uint32_t depth;          /* from 0 */
    uint32_t gathered;       /* how many narrow spans it stands for; 0 if it is a span of its own */
} sm_span;

typedef struct sm_track {
    const sm_events *table;
    uint32_t row;        /* its first, which tells the input, the run and the thread */
    size_t first, count; /* among the spans */
    int64_t end;
    bool has_calls; /* its spans are single calls, placed by the clock */
} sm_track;

/* A zeroed timeline is empty. */
typedef struct sm_timeline {
    SM_VEC(sm_track) tracks; /* none is without width */
    SM_VEC(sm_span) spans;   /* a span is followed by all that stands on it */
    bool has_stackless;      /* some cost has no stack, and shows as a gap */
} sm_timeline;

/* Fails, saying why, unless the events of every input are in order and hold all of the metric. */
sm_status sm_timeline_check(const sm_profile *profile, sm_metric_id metric, sm_error *error);

/* Adds the tracks of a rowset, whose rows are in their table's order. Those of `between`, unless that is
 * NULL, go on the same tracks. Negative values are passed over. */
sm_status sm_timeline_add(sm_timeline *timeline, const sm_rowset *rowset, const sm_rowset *between,
                          sm_metric_id metric, const sm_timeline_options *options, sm_error *error);

/* sm_timeline_add() for every table that adds to the metric. */
sm_status sm_timeline_add_all(sm_timeline *timeline, const sm_profile *profile, sm_metric_id metric,
                              const sm_timeline_options *options, unsigned threads, sm_error *error);

void sm_timeline_fini(sm_timeline *timeline);

/* Appends the thread's name, after those of its input and run if there are several. */
void sm_track_name(const sm_profile *profile, const sm_track *track, sm_buffer *text);

static inline int64_t sm_track_cell(const sm_track *track, uint32_t column)
{
    return sm_events_get(track->table, column, track->row);
}

#endif
