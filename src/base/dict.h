/* A dictionary interns rows of one fixed-size type and numbers them from 0 in order of arrival.
 *
 * Rows are compared as bytes, so their type must have no padding. A zeroed dictionary is empty.
 * The macros pass the row size as a constant, so hashing and comparing compile to a few instructions. */
#ifndef SM_BASE_DICT_H
#define SM_BASE_DICT_H

#include <stdbool.h>
#include <string.h>

#include "base/hash.h"
#include "base/vec.h"

/* Open addressing at under half load. A slot holds a row number plus one; 0 is free. */
typedef struct sm_dict_index {
    uint32_t *slots;
    uint32_t mask;     /* without slots: 0, or the rows allocated by SM_DICT_APPEND() */
    uint32_t capacity; /* rows that can be interned without growing */
} sm_dict_index;

#define SM_DICT(type)        \
    struct {                 \
        type *at;            \
        uint32_t count;      \
        sm_dict_index index; \
    }

#define SM_DICT_MISSING UINT32_MAX

/* Stores in `*row` the number of the row equal to `*key`, which is added if it is new. */
#define SM_DICT_INTERN(dict, key, row)                                                                      \
    sm_dict_intern(&(dict)->at, &(dict)->count, &(dict)->index, 1 ? (key) : (dict)->at, sizeof *(dict)->at, \
                   row)

/* Adds a row that is known to be new, and gives up the index: the next SM_DICT_INTERN() makes that again, and
 * until then SM_DICT_FIND() finds nothing. */
#define SM_DICT_APPEND(dict, key, row)                                                                      \
    sm_dict_append(&(dict)->at, &(dict)->count, &(dict)->index, 1 ? (key) : (dict)->at, sizeof *(dict)->at, \
                   row)

/* The number of the row equal to `*key`, or SM_DICT_MISSING. */
#define SM_DICT_FIND(dict, key) \
    sm_dict_find((dict)->at, &(dict)->index, 1 ? (key) : (dict)->at, sizeof *(dict)->at)

/* Makes room for `wanted` rows in all, which spares the rehashing on the way there. */
#define SM_DICT_RESERVE(dict, wanted) \
    sm_dict_grow(&(dict)->at, (dict)->count, &(dict)->index, wanted, sizeof *(dict)->at)

/* Roughly the memory that it holds: each row, and two or more slots of the index. */
#define SM_DICT_BYTES(dict) ((size_t)(dict)->index.capacity * (sizeof *(dict)->at + 2 * sizeof(uint32_t)))

/* Forgets the rows and keeps the memory. */
#define SM_DICT_CLEAR(dict) ((dict)->count = 0, sm_dict_clear(&(dict)->index))

/* For rows that were changed in place, and are still distinct: gives up the index, as SM_DICT_APPEND() does.
 */
#define SM_DICT_UNINDEX(dict) \
    (free((dict)->index.slots), (dict)->index = (sm_dict_index){.capacity = (dict)->count})

#define SM_DICT_FINI(dict) \
    (free((dict)->at), free((dict)->index.slots), (void)memset(dict, 0, sizeof *(dict)))

/* The rest serves the macros. `rows` is the address of the dictionary's pointer. */

sm_status sm_dict_grow(void *rows, uint32_t count, sm_dict_index *index, size_t least, size_t size);
sm_status sm_dict_grow_unindexed(void *rows, uint32_t count, sm_dict_index *index, size_t size);
void sm_dict_clear(sm_dict_index *index);

static inline uint32_t sm_dict_hash(const void *key, size_t size)
{
    uint64_t word;
    uint32_t tail = 0;
    if (size != sizeof word && size != sizeof word + sizeof tail)
        return (uint32_t)sm_hash_bytes(key, size);
    /* XXH3 would read 12 bytes as two overlapping words, which stalls on a key that was just stored. */
    memcpy(&word, key, sizeof word);
    memcpy(&tail, (const char *)key + sizeof word, size - sizeof word);
    return (uint32_t)sm_hash_u64(word ^ tail * 0xd6e8feb86659fd93U);
}

/* The slot that holds `key`, or the free one where it belongs. */
__attribute__((always_inline)) static inline uint32_t *
sm_dict_probe(const void *first_row, const sm_dict_index *index, const void *key, size_t size)
{
    for (uint32_t at = sm_dict_hash(key, size);; at++) {
        uint32_t *slot = &index->slots[at & index->mask];
        if (!*slot || memcmp((const char *)first_row + (*slot - 1) * size, key, size) == 0)
            return slot;
    }
}

__attribute__((always_inline)) static inline uint32_t
sm_dict_find(const void *first_row, const sm_dict_index *index, const void *key, size_t size)
{
    return first_row && index->slots ? *sm_dict_probe(first_row, index, key, size) - 1 : SM_DICT_MISSING;
}

__attribute__((always_inline)) static inline sm_status
sm_dict_intern(void *rows, uint32_t *count, sm_dict_index *index, const void *key, size_t size, uint32_t *row)
{
    if (SM_UNLIKELY(*count == index->capacity))
        SM_TRY(sm_dict_grow(rows, *count, index, (size_t)*count + 1, size));
    char *first_row;
    memcpy(&first_row, rows, sizeof first_row);
    uint32_t *slot = sm_dict_probe(first_row, index, key, size);
    if (!*slot) {
        memcpy(first_row + *count * size, key, size);
        *slot = ++*count;
    }
    *row = *slot - 1;
    return SM_OK;
}

static inline sm_status sm_dict_append(void *rows, uint32_t *count, sm_dict_index *index, const void *key,
                                       size_t size, uint32_t *row)
{
    if (SM_UNLIKELY(index->slots || *count >= index->mask))
        SM_TRY(sm_dict_grow_unindexed(rows, *count, index, size));
    char *first_row;
    memcpy(&first_row, rows, sizeof first_row);
    memcpy(first_row + *count * size, key, size);
    *row = *count;
    index->capacity = ++*count;
    return SM_OK;
}

#endif
