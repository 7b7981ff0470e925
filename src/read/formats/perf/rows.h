/* The table `samples` of a `perf script` file. */
#ifndef SM_READ_FORMATS_PERF_ROWS_H
#define SM_READ_FORMATS_PERF_ROWS_H

#include "read/formats/perf/totals.h"

typedef struct sm_perf_row {
    sm_perf_fields fields;
    sm_perf_key key;
} sm_perf_row;

/* Zeroed, it is empty. */
typedef struct sm_perf_rows {
    SM_VEC(sm_perf_row) waiting; /* until it is certain which event `period` counts */
    uint32_t table;
    sm_u32_vec cell_of; /* by metric */
    sm_i64_vec cells;
    bool has_start;
    int64_t start_ns;
} sm_perf_rows;

/* Gives the waiting rows to the sink. The metrics must be declared. */
sm_status sm_perf_rows_flush(sm_perf_rows *rows, const sm_perf_totals *totals, sm_sink *sink);
void sm_perf_rows_fini(sm_perf_rows *rows);

#endif
