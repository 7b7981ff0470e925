/* A profile as rows of the table `profiles`. Each is a piece: some sums of one label set and one part. */
#ifndef SM_STORE_CLICKHOUSE_PIECES_H
#define SM_STORE_CLICKHOUSE_PIECES_H

#include "store/clickhouse/database.h"

#define SM_CH_PIECE_COLUMNS                                                                 \
    "service, time, nanos, id_high, id_low, kind, epoch, nonce, piece, pieces, namesakes, " \
    "label_keys, label_values, label_units, label_is_number, part, totals, stacks, amounts"

typedef struct sm_ch_entry {
    sm_labels_id labels;
    uint32_t part; /* SM_PART_COUNT stands for the label set itself, which may have no sums */
    uint32_t row;
    uint64_t stack; /* its content id */
} sm_ch_entry;

/* Fill in the first four fields and zero the rest. */
typedef struct sm_ch_pieces {
    const sm_batch *batch;
    const sm_content_ids *ids;
    uint32_t epoch;
    uint64_t nonce;

    sm_buffer rows;
    sm_u32_vec stacks; /* those of the batch that `rows` use; some repeat */

    SM_VEC(sm_ch_entry) entries;
    SM_VEC(sm_row_range) ranges; /* of `entries`, by piece */
    sm_buffer value;
} sm_ch_pieces;

/* Appends the profile of a run, which counts from 1. */
sm_status sm_ch_pieces_add(sm_ch_pieces *pieces, uint32_t run);
void sm_ch_pieces_fini(sm_ch_pieces *pieces);

#endif
