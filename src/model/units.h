/* Units of time and size: the one table that readers, writers, filters and people's output all use. */
#ifndef SM_MODEL_UNITS_H
#define SM_MODEL_UNITS_H

#include <stdint.h>

#include "base/slice.h"

typedef enum sm_dimension { SM_NO_DIMENSION, SM_TIME, SM_SIZE } sm_dimension;

typedef struct sm_unit {
    const char *name;   /* as a profile stores it: "us" */
    const char *symbol; /* as people read it: "µs" */
    const char *word;   /* as pprof and speedscope spell it, or NULL: "microseconds" */
    sm_dimension dimension;
    int64_t size;        /* in nanoseconds or bytes */
    bool is_step;        /* amounts are rounded to it for people */
    const char *aliases; /* pprof's other spellings, with spaces between, or NULL: "kb kbyte" */
} sm_unit;

/* Each dimension's steps are in rising order. A row without a name ends the table. */
extern const sm_unit sm_units[];

/* Finds a profile's unit by any of its spellings. As in pprof, words and aliases match in any case, singular
 * or plural, so "kB" is 1,024 bytes. Anything else, such as "count", gives a unit without a name, dimension
 * or size. */
const sm_unit *sm_unit_find(sm_slice spelling);

/* The largest unit that two of one dimension are both whole multiples of. */
const sm_unit *sm_unit_common(const sm_unit *a, const sm_unit *b);

/* The length of a unit of time; 0 for any other unit. */
int64_t sm_unit_ns(sm_slice spelling);
/* The same for one that a user typed after a number, where "m" is a minute. */
int64_t sm_unit_typed_ns(sm_slice spelling);

#endif
