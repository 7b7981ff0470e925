/* Changing tables on every shard. A server with ZooKeeper passes a change on to its cluster; without, each
 * shard needs a connection of its own. */
#ifndef SM_STORE_CLICKHOUSE_SHARDS_H
#define SM_STORE_CLICKHOUSE_SHARDS_H

#include "store/clickhouse/database.h"

/* Whether the server can pass a change of tables on to its cluster, for which it needs ZooKeeper. */
sm_status sm_ch_can_relay(sm_ch *ch, bool *can, sm_error *error);
/* Appends the clause that does so, if `relays`. */
void sm_ch_sql_relay(sm_ch *ch, bool relays);

typedef struct sm_ch_shards {
    /* Together they cover the shards that can be reached. On each, sm_ch_sql_table() names the rows that
     * sm_ch_sql_alter() changes. */
    sm_ch *at;
    size_t count;
    bool are_all;
    SM_VEC(sm_ch) opened;
} sm_ch_shards;

/* Call sm_ch_shards_fini() even after a failure. */
sm_status sm_ch_shards_init(sm_ch_shards *shards, sm_ch *ch, sm_error *error);
void sm_ch_shards_fini(sm_ch_shards *shards);

/* Begins an ALTER TABLE, for one of `at`. */
void sm_ch_sql_alter(sm_ch *shard, sm_ch_table table);

/* `period` is a day of `profiles` or `extras`, or a week of `stacks` or `frames`. */
sm_status sm_ch_drop_partition(sm_ch *shard, sm_ch_table table, sm_slice service, uint32_t period,
                               sm_error *error);

/* Waits for every ALTER TABLE ... DELETE, which the server carries out in the background. */
sm_status sm_ch_await_mutations(sm_ch *shard, sm_error *error);

#endif
