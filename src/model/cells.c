/* Widening, growing and copying out columns. */
#include "model/cells.h"

#include <string.h>

static unsigned width_for(int64_t value)
{
    if (value == SM_NULL || (value > INT8_MIN && value <= INT8_MAX))
        return 1;
    return value > INT16_MIN && value <= INT16_MAX ? 2 : value > INT32_MIN && value <= INT32_MAX ? 4 : 8;
}

/* The value must fit. */
static void store(sm_cells *cells, size_t row, int64_t value)
{
    cells->has_nulls |= value == SM_NULL;
    if (cells->width == 1)
        ((int8_t *)cells->at)[row] = (int8_t)(value == SM_NULL ? INT8_MIN : value);
    else if (cells->width == 2)
        ((int16_t *)cells->at)[row] = (int16_t)(value == SM_NULL ? INT16_MIN : value);
    else if (cells->width == 4)
        ((int32_t *)cells->at)[row] = (int32_t)(value == SM_NULL ? INT32_MIN : value);
    else
        ((int64_t *)cells->at)[row] = value;
}

static sm_status widen(sm_cells *cells, size_t count, unsigned width)
{
    sm_cells wider = {.width = width};
    SM_TRY(sm_vec_grow(&wider.at, &wider.capacity, count + 1, width));
    for (size_t row = 0; row < count; row++)
        store(&wider, row, sm_cells_get(cells, row));
    free(cells->at);
    *cells = wider;
    return SM_OK;
}

sm_status sm_cells_set_slowly(sm_cells *cells, size_t count, size_t row, int64_t value)
{
    if (!cells->width && !count) {
        cells->constant = value;
        return SM_OK;
    }
    unsigned width = width_for(value), least = cells->width ? cells->width : width_for(cells->constant);
    if (!cells->width || width > least)
        SM_TRY(widen(cells, count, width > least ? width : least));
    if (row >= cells->capacity)
        SM_TRY(sm_vec_grow(&cells->at, &cells->capacity, row + 1, cells->width));
    store(cells, row, value);
    return SM_OK;
}

/* Short loops of a fixed length are what the compiler vectorises at -O2; the view benchmarks depend on it. */
enum { STRIDE = 16 };

#define LOAD(type, null)                                                         \
    do {                                                                         \
        const type *restrict stored = cells->at;                                 \
        size_t i = 0;                                                            \
        for (; !rows && !cells->has_nulls && i + STRIDE <= count; i += STRIDE) { \
            for (size_t k = 0; k < STRIDE; k++)                                  \
                values[i + k] = (int64_t)stored[first + i + k];                  \
        }                                                                        \
        for (; i < count; i++) {                                                 \
            int64_t value = (int64_t)stored[rows ? rows[i] : first + i];         \
            values[i] = value == (null) ? SM_NULL : value;                       \
        }                                                                        \
    } while (0)

void sm_cells_load(const sm_cells *cells, const uint32_t *rows, size_t first, size_t count,
                   int64_t *restrict values)
{
    for (size_t i = 0; i < count && !cells->width; i++)
        values[i] = cells->constant;
    if (cells->width == 1)
        LOAD(int8_t, INT8_MIN);
    else if (cells->width == 2)
        LOAD(int16_t, INT16_MIN);
    else if (cells->width == 4)
        LOAD(int32_t, INT32_MIN);
    else if (cells->width == 8)
        LOAD(int64_t, INT64_MIN);
}

sm_status sm_cells_gather(sm_cells *cells, const uint32_t *rows, size_t count)
{
    if (!cells->width)
        return SM_OK;
    sm_cells gathered = {.width = cells->width};
    SM_TRY(sm_vec_grow(&gathered.at, &gathered.capacity, count + 1, cells->width));
    for (size_t i = 0; i < count; i++)
        store(&gathered, i, sm_cells_get(cells, rows[i]));
    free(cells->at);
    *cells = gathered;
    return SM_OK;
}

void sm_cells_fini(sm_cells *cells)
{
    free(cells->at);
    *cells = (sm_cells){0};
}
