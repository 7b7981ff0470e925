/* The tables of kinds, frames and stacks.
 *
 * A row of `stacks` has only the last few frames of its stack, and names the row that has those before.
 * Stacks are cut at fixed depths, so those that begin alike share rows, and a reader interns each shared
 * start once. */
#ifndef SM_STORE_CLICKHOUSE_DICTIONARIES_H
#define SM_STORE_CLICKHOUSE_DICTIONARIES_H

#include "store/clickhouse/database.h"

#define SM_CH_FRAME_COLUMNS                                                                                  \
    "id, name, file, module, link_name, start_line, start_column, line_file, line, line_column, "            \
    "recursion, inlined, folded, address, mapping_path, build_id, mapping_start, mapping_end, file_offset, " \
    "load_bias"

/* Sees to it that the store has the batch's kind, and for that week these rows of its stacks. */
sm_status sm_ch_send_dictionaries(sm_ch *ch, const sm_batch *batch, const sm_content_ids *ids, uint32_t week,
                                  const sm_u32_vec *stacks, sm_error *error);

/* Gives a kind the description that its id stands for. */
sm_status sm_ch_describe_kind(sm_ch *ch, sm_kind *kind, sm_error *error);

/* Interns stored stacks in the summing's profile: stacks[i] becomes that of ids->at[i]. */
sm_status sm_ch_fetch_stacks(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *ids,
                             sm_stack_id *stacks, sm_error *error);

#endif
