/* Seeing to it that an insert is on disk when the server acknowledges it. By default it is only in the memory
 * of one machine, and the shipper then deletes the only other copy. */
#ifndef SM_STORE_CLICKHOUSE_DURABILITY_H
#define SM_STORE_CLICKHOUSE_DURABILITY_H

#include "store/clickhouse/database.h"

/* False for a release that has no way to sync. */
bool sm_ch_can_sync(const sm_ch *ch);

/* Makes the tables sync, those of this server or with `relays` of all. */
sm_status sm_ch_sync_tables(sm_ch *ch, bool relays, sm_error *error);

sm_status sm_ch_is_replicated(sm_ch *ch, bool *is_replicated, sm_error *error);

/* Makes inserts into Replicated tables wait for most replicas; or for all, on a release where any replica
 * may answer a query while it lags. */
sm_status sm_ch_set_quorum(sm_ch *ch, sm_error *error);

/* False for the replicas of an old release, since 18.16 never mutates the last part that had a quorum. */
sm_status sm_ch_can_mutate(sm_ch *ch, bool *can, sm_error *error);

/* Follows sm_ch_refresh(). Sets the quorum, and fails unless the tables sync or can be made to, where the
 * release can. */
sm_status sm_ch_make_durable(sm_ch *ch, sm_error *error);

#endif
