/* Growing and clearing dictionaries. */
#include "base/dict.h"

enum { FIRST_ROWS = 32, FIRST_STRIDING_ROWS = 1 << 12, LAST_STRIDING_ROWS = 1 << 18, MAX_ROWS = 1 << 30 };

sm_status sm_dict_grow(void *rows, uint32_t count, sm_dict_index *index, size_t least, size_t size)
{
    if (least <= index->capacity)
        return SM_OK;
    if (least > MAX_ROWS)
        return SM_ERR_MEMORY;
    uint32_t wanted = FIRST_ROWS;
    /* While memory is cheap, longer strides spare most of the rehashing. */
    while (wanted < least)
        wanted *= wanted >= FIRST_STRIDING_ROWS && wanted < LAST_STRIDING_ROWS ? 4 : 2;
    size_t capacity = index->capacity;
    SM_TRY(sm_vec_grow(rows, &capacity, wanted, size));
    uint32_t *slots = calloc((size_t)wanted * 2, sizeof *slots);
    if (!slots)
        return SM_ERR_MEMORY;
    free(index->slots);
    *index = (sm_dict_index){slots, wanted * 2 - 1, wanted};

    const char *first_row;
    memcpy(&first_row, rows, sizeof first_row);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t at = sm_dict_hash(first_row + row * size, size);
        while (slots[at & index->mask])
            at++;
        slots[at & index->mask] = row + 1;
    }
    return SM_OK;
}

void sm_dict_clear(sm_dict_index *index)
{
    if (index->slots)
        memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof *index->slots);
}
