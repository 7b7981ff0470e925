/* A column of 64-bit values, stored as narrowly as they allow: in no bytes at all while they are equal. */
#ifndef SM_MODEL_CELLS_H
#define SM_MODEL_CELLS_H

#include <stdbool.h>

#include "base/vec.h"

/* An unknown value. Each width keeps its own lowest number for it. */
#define SM_NULL INT64_MIN

/* The owner keeps the count. Zeroed, every row is 0. */
typedef struct sm_cells {
    void *at;
    unsigned width; /* in bytes: 1, 2, 4 or 8, or 0 if every row is `constant` */
    bool has_nulls; /* false only if no narrow cell is SM_NULL */
    int64_t constant;
    size_t capacity;
} sm_cells;

static inline int64_t sm_cells_get(const sm_cells *cells, size_t row)
{
    int64_t value;
    switch (cells->width) {
    case 0:
        return cells->constant;
    case 1:
        value = (int64_t)((const int8_t *)cells->at)[row];
        return value == INT8_MIN ? SM_NULL : value;
    case 2:
        value = ((const int16_t *)cells->at)[row];
        return value == INT16_MIN ? SM_NULL : value;
    case 4:
        value = ((const int32_t *)cells->at)[row];
        return value == INT32_MIN ? SM_NULL : value;
    default:
        return ((const int64_t *)cells->at)[row];
    }
}

/* For sm_cells_set(): widens or grows the column first. */
sm_status sm_cells_set_slowly(sm_cells *cells, size_t count, size_t row, int64_t value);

/* Sets a row of a column that has `count`, or appends if `row` is `count`. */
static inline sm_status sm_cells_set(sm_cells *cells, size_t count, size_t row, int64_t value)
{
    bool has_room = row < cells->capacity;
    if (cells->width == 8 && has_room)
        ((int64_t *)cells->at)[row] = value;
    else if (cells->width == 4 && has_room && value > INT32_MIN && value <= INT32_MAX)
        ((int32_t *)cells->at)[row] = (int32_t)value;
    else if (cells->width == 2 && has_room && value > INT16_MIN && value <= INT16_MAX)
        ((int16_t *)cells->at)[row] = (int16_t)value;
    else if (cells->width == 1 && has_room && value > INT8_MIN && value <= INT8_MAX)
        ((int8_t *)cells->at)[row] = (int8_t)value;
    else if (cells->width || value != cells->constant)
        return sm_cells_set_slowly(cells, count, row, value);
    return SM_OK;
}

/* Loops over a column take this many rows at a time, so that a few blocks fit in the first-level cache. */
enum { SM_BLOCK_ROWS = 1024 };

static inline size_t sm_block_size(size_t first, size_t end)
{
    return end - first < SM_BLOCK_ROWS ? end - first : SM_BLOCK_ROWS;
}

/* Copies out `count` values: those of `rows`, or if that is NULL those from `first` on. */
void sm_cells_load(const sm_cells *cells, const uint32_t *rows, size_t first, size_t count,
                   int64_t *restrict values);

/* Replaces the column with its values at `rows`. */
sm_status sm_cells_gather(sm_cells *cells, const uint32_t *rows, size_t count);

void sm_cells_fini(sm_cells *cells);

#endif
