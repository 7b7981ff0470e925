/* A fast path through serialised edges, made for the merge benchmark.
 *
 * It takes edges that are written just like the last one that the general parser took, and stops at anything
 * else. So that parser alone decides what is wrong with a text, and small chunks give the plain twin. */
#ifndef SM_READ_FORMATS_XHPROF_USUAL_EDGES_H
#define SM_READ_FORMATS_XHPROF_USUAL_EDGES_H

#include "read/formats/xhprof/run.h"

/* The bytes before a number, such as `s:2:"wt";i:`. */
typedef struct sm_xhprof_lead_in {
    uint64_t words[2], masks[2];
    size_t size;
} sm_xhprof_lead_in;

/* What follows an edge's key. A zeroed layout fits no edge. */
typedef struct sm_xhprof_layout {
    size_t count;
    sm_xhprof_lead_in opening; /* such as `";a:5:{` */
    sm_xhprof_lead_in values[SM_XHPROF_BATCH_COLUMNS];
} sm_xhprof_layout;

/* False if the text is too long. */
bool sm_xhprof_lead_in_set(sm_xhprof_lead_in *lead_in, sm_slice text);

/* Fills the batch's keys and values with at most `most` edges, and takes them off `text`, which must be
 * followed by SM_SCAN_PAD readable bytes. */
void sm_xhprof_take_usual_edges(const sm_xhprof_layout *layout, sm_slice *text, uint64_t most,
                                sm_xhprof_batch *batch);

#endif
