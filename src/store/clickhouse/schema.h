/* Making the tables, and checking that they are there. */
#ifndef SM_STORE_CLICKHOUSE_SCHEMA_H
#define SM_STORE_CLICKHOUSE_SCHEMA_H

#include "store/clickhouse/database.h"

/* `cluster` is NULL for one server, or to go on as the store began. */
sm_status sm_ch_schema_make(sm_ch *ch, const char *cluster, sm_error *error);

/* As in CREATE TABLE. */
const char *sm_ch_schema_columns(sm_ch_table table);

/* Learns whether the store is on a cluster. */
sm_status sm_ch_schema_open(sm_ch *ch, sm_error *error);

/* Fails unless all shards have our version's tables. Sets `instance`. SM_ERR_NOT_FOUND names the rest. */
sm_status sm_ch_schema_check(sm_ch *ch, sm_error *error);

#endif
