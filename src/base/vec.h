/* Growable arrays. A zeroed vector is empty. The macros evaluate `vec` more than once. */
#ifndef SM_BASE_VEC_H
#define SM_BASE_VEC_H

#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

#define SM_VEC(type)     \
    struct {             \
        type *at;        \
        size_t count;    \
        size_t capacity; \
    }

typedef SM_VEC(uint32_t) sm_u32_vec;
typedef SM_VEC(uint64_t) sm_u64_vec;
typedef SM_VEC(int64_t) sm_i64_vec;
typedef SM_VEC(const char *) sm_words;

/* For the macros below. `items` is the address of the vector's pointer. */
sm_status sm_vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
sm_status sm_vec_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all. */
#define SM_VEC_RESERVE(vec, wanted)                                                          \
    (SM_UNLIKELY((wanted) > (vec)->capacity)                                                 \
         ? sm_vec_grow(&(vec)->at, &(vec)->capacity, wanted, sizeof(__typeof__(*(vec)->at))) \
         : SM_OK)

/* Appends one item. */
#define SM_VEC_PUSH(vec, ...)                              \
    (SM_VEC_RESERVE(vec, (vec)->count + 1) ? SM_ERR_MEMORY \
                                           : ((vec)->at[(vec)->count++] = (__VA_ARGS__), SM_OK))

/* Appends zeroed items until there are at least `wanted`. */
#define SM_VEC_COVER(vec, wanted)                                                                           \
    (SM_UNLIKELY((wanted) > (vec)->count) ? sm_vec_grow_zeroed(&(vec)->at, &(vec)->count, &(vec)->capacity, \
                                                               wanted, sizeof(__typeof__(*(vec)->at)))      \
                                          : SM_OK)

#define SM_VEC_FINI(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->capacity = 0)

/* A zeroed array of fixed size, for free(). NULL only when memory is out, even for a count of 0. */
#define SM_NEW_ARRAY(type, count) ((type *)calloc((size_t)(count) + 1, sizeof(type)))

#endif
