/* What the decoders of the sections share. */
#ifndef SM_MILL_DECODER_H
#define SM_MILL_DECODER_H

#include "mill/schema.h"
#include "mill/sections.h"

typedef struct sm_mill_decoder {
    const sm_mill_reading *reading;
    sm_profile *profile;
    sm_slice rest;                            /* of the open section */
    sm_u32_vec ids[SM_MILL_DICTIONARY_COUNT]; /* by id in the file: the profile's row */
    sm_i64_vec column, times;
    sm_u32_vec scratch;
    void *rows; /* of the list that was read last */
    size_t count;
} sm_mill_decoder;

/* Fails with a message that names `what` unless `is_valid`. */
#define sm_mill_require(d, is_valid, what) \
    ((is_valid) ? SM_OK                    \
                : sm_fail((d)->reading->error, SM_ERR_FORMAT, "the .mill file's %s are not valid", what))

/* Leaves `count` values in d->column. */
sm_status sm_mill_read_column(sm_mill_decoder *d, size_t count, const int64_t *base, const char *what);

/* Leaves the rows in d->rows, with ids checked and turned into the profile's. */
sm_status sm_mill_read_list(sm_mill_decoder *d, const sm_mill_list *list);

/* Gives the rows that were read last to a vector. */
#define SM_MILL_MOVE_ROWS(d, vec) \
    (free((vec)->at), (vec)->at = (d)->rows, (vec)->count = (vec)->capacity = (d)->count, (d)->rows = NULL)

sm_status sm_mill_read_dictionaries(sm_mill_decoder *d);
sm_status sm_mill_read_table(sm_mill_decoder *d);

#endif
