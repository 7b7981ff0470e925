/* Removing the stacks and frames that no kept profile uses, from the week in which a drop's time falls.
 *
 * A push may come to use one of them at any moment, and there is no lock. So a sweep first copies them to a
 * spare partition, and then has them deleted. The drop then adds its closing row to `drops`. Last, the sweep
 * looks at the profiles again, and puts back what they now use. A push that commits after that sees the
 * closing row, and sends its stacks again (put.c); a delete spares what is inserted after it was given. */
#ifndef SM_STORE_CLICKHOUSE_SWEEP_H
#define SM_STORE_CLICKHOUSE_SWEEP_H

#include "store/clickhouse/shards.h"
#include "store/clickhouse/usage.h"

/* What was taken from one service. It is kept here too, in case another drop takes away the spare partition.
 */
typedef struct sm_ch_swept {
    sm_buffer service;
    sm_buffer stacks, frames; /* whole rows, with the spare week */
} sm_ch_swept;

/* Fill in the first three fields and zero the rest. */
typedef struct sm_ch_sweep {
    sm_ch *ch;
    sm_ch_shards *shards;
    const sm_ch_cutoff *cutoff;

    uint32_t spare_week;
    SM_VEC(sm_ch_swept) swept;
    sm_ch_usage usage;
    bool is_partial; /* a shard that is out of reach has rows to remove */
} sm_ch_sweep;

/* First puts back whatever a sweep that was killed left in its spare partitions. */
sm_status sm_ch_sweep_begin(sm_ch_sweep *sweep, sm_error *error);
/* Follows the closing row, even if the beginning failed. */
sm_status sm_ch_sweep_restore(sm_ch_sweep *sweep, sm_error *error);
/* Drops the spare partitions, if all before has succeeded. */
sm_status sm_ch_sweep_finish(sm_ch_sweep *sweep, sm_error *error);
void sm_ch_sweep_fini(sm_ch_sweep *sweep);

#endif
