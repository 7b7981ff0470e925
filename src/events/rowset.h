/* A rowset is an order over some rows of an event table, which it never copies or changes. */
#ifndef SM_EVENTS_ROWSET_H
#define SM_EVENTS_ROWSET_H

#include "events/ranks.h"
#include "filter/filter.h"

enum { SM_MAX_SORT_KEYS = 10 };

typedef struct sm_sort_key {
    sm_field field;
    bool descending;
} sm_sort_key;

typedef struct sm_rowset {
    const sm_profile *profile;
    const sm_events *table;
    unsigned threads; /* 0: one for each core */
    uint32_t *rows;   /* NULL: all, in the table's order */
    uint32_t count;

    /* What it is sorted by. */
    size_t key_count;
    sm_sort_key keys[SM_MAX_SORT_KEYS];
    sm_ranks ranks[SM_MAX_SORT_KEYS];
} sm_rowset;

/* The whole table, at no cost. */
static inline sm_rowset sm_rowset_of(const sm_profile *profile, const sm_events *table, unsigned threads)
{
    return (sm_rowset){profile, table, threads, .count = table->count};
}

void sm_rowset_fini(sm_rowset *rowset);

static inline uint32_t sm_rowset_row(const sm_rowset *rowset, uint32_t position)
{
    return rowset->rows ? rowset->rows[position] : position;
}

/* Copies out a column for `count` positions from `first` on. */
static inline void sm_rowset_load(const sm_rowset *rowset, uint32_t column, size_t first, size_t count,
                                  int64_t *values)
{
    sm_cells_load(&rowset->table->columns.at[column].cells, rowset->rows ? rowset->rows + first : NULL, first,
                  count, values);
}

/* Makes it a copy of the given rows of its table, in their order. */
sm_status sm_rowset_set_rows(sm_rowset *rowset, const uint32_t *rows, uint32_t count);

/* Keeps the rows that match, in their order. */
sm_status sm_rowset_filter(sm_rowset *rowset, sm_filter *filter, sm_error *error);

/* A stable sort, in the order of ranks.h. Unknown values come last, in either direction. */
sm_status sm_rowset_sort(sm_rowset *rowset, const sm_sort_key *keys, size_t count);

/* The same for the first `wanted` rows, by at least one key. Later ones may be dropped, so that millions need
 * not be sorted to show a hundred. */
sm_status sm_rowset_sort_start(sm_rowset *rowset, const sm_sort_key *keys, size_t count, size_t wanted);

/* Puts a table's own rows in that order, while its profile is being built. */
sm_status sm_events_sort(const sm_profile *profile, sm_events *table, const sm_sort_key *keys, size_t count,
                         unsigned threads);

typedef enum sm_relation { SM_BEFORE_KEY, SM_UP_TO_KEY, SM_AT_KEY, SM_FROM_KEY, SM_AFTER_KEY } sm_relation;

/* Binary search in a sorted rowset, by a cell for each of its first `count` keys. For <, <= it finds the last
 * such position, and for ==, >=, > the first; "less" means earlier in the rowset. False if there is none. */
bool sm_rowset_seek(const sm_rowset *rowset, const int64_t *cells, size_t count, sm_relation relation,
                    uint32_t *position);

#endif
