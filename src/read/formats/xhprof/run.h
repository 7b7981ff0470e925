/* XHProf runs, serialised or as JSON. A run is one map, of edges or of samples:
 *
 *     "main()==>f"        => {ct: 2, wt: 130, ...}     calls and inclusive costs
 *     "main()"            => {ct: 1, wt: 150, ...}     a root
 *     "1700000000.100000" => "main()==>f==>f@1"        sample mode
 *
 * `f@1` is f while it is already on the stack once. Tideways writes many roots, and some producers write
 * edges from a function to itself. Runs may follow each other in one file.
 *
 * A run is held until its end, since only then is it known whether it is valid and what its labels are. */
#ifndef SM_READ_FORMATS_XHPROF_RUN_H
#define SM_READ_FORMATS_XHPROF_RUN_H

#include "read/format.h"

enum { SM_XHPROF_MAX_COLUMNS = SM_MAX_OWN_METRICS, SM_XHPROF_BATCH_COLUMNS = 12, SM_XHPROF_BATCH_EDGES = 64 };

/* A node is a function at one level of recursion. Node 0 is the caller of the roots. */
typedef struct sm_xhprof_edge {
    sm_stack_id stack;
    uint32_t caller, callee; /* nodes */
} sm_xhprof_edge;

/* The values under one key, such as "wt". */
typedef struct sm_xhprof_column {
    sm_slice key;
    sm_i64_vec values; /* by edge, times 10^places; what is missing at the end is 0 */
    unsigned places;
} sm_xhprof_column;

/* Edges that have whole numbers in the same columns. */
typedef struct sm_xhprof_batch {
    size_t edge_count, column_count;
    unsigned columns[SM_XHPROF_BATCH_COLUMNS];
    sm_slice keys[SM_XHPROF_BATCH_EDGES];
    int64_t values[SM_XHPROF_BATCH_COLUMNS][SM_XHPROF_BATCH_EDGES];
} sm_xhprof_batch;

/* One object serves all the runs of an input. */
typedef struct sm_xhprof_run {
    sm_sink *sink;
    sm_xhprof_column columns[SM_XHPROF_MAX_COLUMNS];
    size_t column_count;
    uint32_t ended;        /* runs, valid or not */
    uint64_t kept_columns; /* a bit for each column of the last valid run */
    bool has_self_edges;
    sm_string_id last_key;
    sm_sample_type *sample_type;

    /* Of the current run. */
    uint64_t offset;
    int64_t start_ns; /* since 1970, or 0 */
    sm_own_kind kind;
    SM_VEC(sm_xhprof_edge) edges;
    SM_VEC(sm_stack_id) samples;
    SM_VEC(sm_stack_id) nodes;      /* the stack of each one's frame alone */
    sm_u32_vec node_of;             /* by such a stack */
    uint64_t present, main_present; /* a bit for each column that any edge has, and that main() has */
    bool in_main;

    /* Room for the work at a run's end. */
    sm_u32_vec edge_rows, cost_rows;
    sm_i64_vec self; /* by node */
} sm_xhprof_run;

/* The object must be zeroed. */
sm_status sm_xhprof_init(sm_xhprof_run *run, sm_sink *sink);
/* Begins a run at the sink's place. `entries` is only a hint, and may be 0. */
sm_status sm_xhprof_begin(sm_xhprof_run *run, uint64_t entries);

/* Adds the edge "caller==>callee", or a root; its values follow. */
sm_status sm_xhprof_add_edge(sm_xhprof_run *run, sm_slice key);
/* Adds edges with their values. */
sm_status sm_xhprof_add_batch(sm_xhprof_run *run, const sm_xhprof_batch *batch);
/* Finds or adds the column for a key of an edge's values. */
sm_status sm_xhprof_column_of(sm_xhprof_run *run, sm_slice key, unsigned *column);
sm_status sm_xhprof_parse_value(sm_xhprof_run *run, sm_slice text, sm_decimal *value);
/* For sm_xhprof_set_value(): gives the value and the column the same number of places. */
sm_status sm_xhprof_align(sm_xhprof_run *run, sm_xhprof_column *column, sm_decimal *value);

/* Hot. Sets a value of the last edge. */
static inline sm_status sm_xhprof_set_value(sm_xhprof_run *run, unsigned column, sm_decimal value)
{
    sm_xhprof_column *c = &run->columns[column];
    if (SM_UNLIKELY(value.places != c->places))
        SM_TRY(sm_xhprof_align(run, c, &value));
    /* Covering all that is allocated makes growth rare. */
    if (SM_UNLIKELY(c->values.count < run->edges.count))
        SM_TRY(SM_VEC_COVER(&c->values, run->edges.capacity));
    c->values.at[run->edges.count - 1] = value.digits;
    run->present |= (uint64_t)1 << column;
    run->main_present |= (uint64_t)run->in_main << column;
    return SM_OK;
}

/* Adds one sample of "main()==>a==>b". The first one's timestamp dates the run. */
sm_status sm_xhprof_add_sample(sm_xhprof_run *run, sm_slice timestamp, sm_slice stack);

/* Hands the run to the sink, or names it as invalid. */
sm_status sm_xhprof_end(sm_xhprof_run *run, sm_labels_id labels);
void sm_xhprof_fini(sm_xhprof_run *run);

/* Whether a key is a time of sample mode, such as "1700000000.100000". */
bool sm_xhprof_is_timestamp(sm_slice key);

#endif
