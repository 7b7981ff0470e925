/* A view is an order over some rows of an event table, which it never copies or changes. */
#ifndef SM_EVENTS_ROWSET_H
#define SM_EVENTS_ROWSET_H

#include "filter/filter.h"
#include "events/ranks.h"

enum { SM_MAX_VIEW_KEYS = 10 };

typedef struct sm_view_key {
    sm_field field;
    bool descending;
} sm_view_key;

typedef struct sm_view {
    const sm_profile *profile;
    const sm_events *table;
    unsigned threads; /* 0: one for each core */
    uint32_t *rows;   /* NULL: all, in the table's order */
    uint32_t count;

    /* What it is sorted by. */
    size_t key_count;
    sm_view_key keys[SM_MAX_VIEW_KEYS];
    sm_ranks ranks[SM_MAX_VIEW_KEYS];
} sm_view;

/* The whole table, at no cost. */
static inline sm_view sm_view_of(const sm_profile *profile, const sm_events *table, unsigned threads)
{
    return (sm_view){profile, table, threads, .count = table->count};
}

void sm_view_fini(sm_view *view);

static inline uint32_t sm_view_row(const sm_view *view, uint32_t position)
{
    return view->rows ? view->rows[position] : position;
}

/* Copies out a column for `count` positions from `first` on. */
static inline void sm_view_load(const sm_view *view, uint32_t column, size_t first, size_t count,
                                int64_t *values)
{
    sm_cells_load(&view->table->columns.at[column].cells, view->rows ? view->rows + first : NULL, first,
                  count, values);
}

/* Makes it a copy of the given rows of its table, in their order. */
sm_status sm_view_set_rows(sm_view *view, const uint32_t *rows, uint32_t count);

/* Keeps the rows that match, in their order. */
sm_status sm_view_filter(sm_view *view, sm_filter *filter, sm_error *error);

/* A stable sort, in the order of ranks.h. Unknown values come last, in either direction. */
sm_status sm_view_sort(sm_view *view, const sm_view_key *keys, size_t count);

/* The same for the first `wanted` rows, by at least one key. Later ones may be dropped, so that millions need
 * not be sorted to show a hundred. */
sm_status sm_view_sort_start(sm_view *view, const sm_view_key *keys, size_t count, size_t wanted);

typedef enum sm_relation { SM_BEFORE_KEY, SM_UP_TO_KEY, SM_AT_KEY, SM_FROM_KEY, SM_AFTER_KEY } sm_relation;

/* Binary search in a sorted view, by a cell for each of its first `count` keys. For <, <= it finds the last
 * such position, and for ==, >=, > the first; "less" means earlier in the view. False if there is none. */
bool sm_view_seek(const sm_view *view, const int64_t *cells, size_t count, sm_relation relation,
                  uint32_t *position);

#endif
