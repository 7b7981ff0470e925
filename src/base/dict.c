/* Growing and clearing dictionaries. */
#include "base/dict.h"

#include "base/huge_pages.h"

enum { FIRST_ROWS = 32, FIRST_STRIDING_ROWS = 1 << 12, LAST_STRIDING_ROWS = 1 << 18, MAX_ROWS = 1 << 30 };

enum { LAST_UNINDEXED_STRIDING_ROWS = 1 << 21 };

enum { WINDOW = 32 };

/* Rows go to scattered slots, so those of a whole window are fetched at once. */
static void index_rows(const sm_dict_index *index, const char *rows, uint32_t count, size_t size)
{
    for (uint32_t first = 0; first < count; first += WINDOW) {
        uint32_t hashes[WINDOW], width = count - first < WINDOW ? count - first : WINDOW;
        for (uint32_t i = 0; i < width; i++) {
            hashes[i] = sm_dict_hash(rows + (first + i) * size, size);
            __builtin_prefetch(&index->slots[hashes[i] & index->mask], 1);
        }
        for (uint32_t i = 0; i < width; i++) {
            uint32_t at = hashes[i];
            while (index->slots[at & index->mask])
                at++;
            index->slots[at & index->mask] = first + i + 1;
        }
    }
}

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
    sm_huge_pages_offer(slots);
    free(index->slots);
    *index = (sm_dict_index){slots, wanted * 2 - 1, wanted};

    const char *first_row;
    memcpy(&first_row, rows, sizeof first_row);
    index_rows(index, first_row, count, size);
    return SM_OK;
}

sm_status sm_dict_grow_unindexed(void *rows, uint32_t count, sm_dict_index *index, size_t size)
{
    size_t capacity = index->capacity;
    if (count >= MAX_ROWS)
        return SM_ERR_MEMORY;
    /* Room that is not used costs no memory, but each smaller copy that is left behind does (benchmark: diff
     * of many files). */
    bool strides = count >= FIRST_STRIDING_ROWS && count < LAST_UNINDEXED_STRIDING_ROWS;
    if (count >= capacity)
        SM_TRY(sm_vec_grow(rows, &capacity, strides ? (size_t)count * 8 : (size_t)count + 1, size));
    free(index->slots);
    *index = (sm_dict_index){NULL, (uint32_t)capacity, count};
    return SM_OK;
}

void sm_dict_clear(sm_dict_index *index)
{
    if (index->slots)
        memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof *index->slots);
    else
        index->capacity = 0;
}
