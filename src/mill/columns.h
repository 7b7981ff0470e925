/* The numbers and columns of numbers that sections are made of. */
#ifndef SM_MILL_COLUMNS_H
#define SM_MILL_COLUMNS_H

#include "base/buffer.h"

typedef struct sm_mill_writer {
    sm_buffer bytes;
    SM_VEC(size_t) breaks;
} sm_mill_writer;

void sm_mill_put_number(sm_buffer *bytes, uint64_t number);

/* `base` is another column that the values may be stored relative to, or NULL. The first column of a list
 * `bounds_count`: it takes a byte or more for each row. */
sm_status sm_mill_put_column(sm_mill_writer *writer, const int64_t *values, size_t count, const int64_t *base,
                             bool bounds_count);

/* Each takes its bytes off `rest`, and is false if they are not valid. */
bool sm_mill_take_number(sm_slice *rest, uint64_t *number);
bool sm_mill_take_count(sm_slice *rest, size_t *count); /* of a list: no more than there are bytes */
bool sm_mill_take_column(sm_slice *rest, int64_t *values, size_t count, const int64_t *base);

#endif
