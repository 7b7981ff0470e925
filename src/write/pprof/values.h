/* Fitting metrics to pprof's sample types, whose values are whole numbers. */
#ifndef SM_WRITE_PPROF_VALUES_H
#define SM_WRITE_PPROF_VALUES_H

#include "write/writer.h"

typedef struct sm_pprof_type {
    sm_metric_id metric;
    sm_slice name, unit;     /* in pprof's words */
    int64_t factor, divisor; /* a value is the stored one times `factor`, divided by `divisor` */
    int64_t remainder;       /* what rounding has left over so far, in parts of `divisor` */
} sm_pprof_type;

typedef SM_VEC(sm_pprof_type) sm_pprof_types;

/* One for each metric that all inputs have. Notes those that are left out or rounded. */
sm_status sm_pprof_types_choose(sm_pprof_types *types, const sm_write_job *job);

/* Each value takes on the rounding error of the ones before, so that the total stays true. */
int64_t sm_pprof_type_next(sm_pprof_type *type, int64_t stored);

#endif
