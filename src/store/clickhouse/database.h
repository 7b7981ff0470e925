/* An open ClickHouse store, and running statements on it. docs/formats/store-clickhouse.md specifies the
 * tables. */
#ifndef SM_STORE_CLICKHOUSE_DATABASE_H
#define SM_STORE_CLICKHOUSE_DATABASE_H

#include <inttypes.h>

#include "base/dates.h"
#include "store/clickhouse/client.h"
#include "store/clickhouse/rowbinary.h"
#include "store/store.h"

/* Profiles are partitioned by day, and the stacks and frames that they use by week. */
enum { SM_CH_WEEK_S = 7 * SM_DAY_S };
/* No time has a week as great. Partitions from here on are spare ones; see sweep.h. */
enum { SM_CH_WEEKS = 8192 };

/* In the order in which they are made. */
typedef enum sm_ch_table {
    SM_CH_PROFILES,
    SM_CH_STACKS,
    SM_CH_FRAMES,
    SM_CH_KINDS,
    SM_CH_DROPS,
    SM_CH_META,
    SM_CH_EXTRAS, /* a store may lack this one; see extras.h */
    SM_CH_TABLE_COUNT
} sm_ch_table;

typedef SM_DICT(uint64_t) sm_ch_id_set;

typedef struct sm_ch {
    sm_ch_client *client;
    sm_buffer cluster;          /* empty for one server */
    sm_buffer sql;              /* the statement under construction; running it empties it */
    sm_ch_attachments attached; /* to that statement */
    sm_buffer reply;
    int server_code; /* of the last statement */

    uint64_t instance;        /* changes if any shard's tables are made anew */
    uint32_t epoch;           /* the number of the last drop */
    sm_buffer drops;          /* the rows of `drops` that still matter, as conditions.c read them */
    bool is_durable;          /* sm_ch_make_durable() has succeeded in this instance */
    bool has_extras;          /* every shard has been found to have that table in this instance */
    sm_buffer passing_values; /* see passing.h */
    sm_ch_id_set sent;        /* dictionary rows that the store is known to have in this instance and epoch */
} sm_ch;

/* Appending to the statement. Text that is not our own goes through sm_ch_quote(), and no other way. */

#define sm_ch_sql(ch, ...) sm_buffer_printf(&(ch)->sql, __VA_ARGS__)
void sm_ch_quote(sm_buffer *sql, sm_slice text);
/* The table's name over all shards, or on this server alone. */
void sm_ch_sql_table(sm_ch *ch, sm_ch_table table);
void sm_ch_sql_local_table(sm_ch *ch, sm_ch_table table);
const char *sm_ch_table_name(sm_ch_table table);

/* As many ids as fit the servers' default limit on the size of a statement. */
enum { SM_CH_MOST_IDS = 10000 };
/* What follows IN, for 1 to SM_CH_MOST_IDS ids. */
void sm_ch_sql_ids(sm_ch *ch, const uint64_t *ids, size_t count);

/* Sends a table along with the next SELECT, which reads it as `name`, on any shard: `GLOBAL IN name`, or
 * `GLOBAL ALL INNER JOIN name USING (...)`. `structure` is like "id UInt64, cell UInt32", and `rows` are in
 * RowBinary, up to 1 GB. All three are borrowed until the statement has run. A name that is attached again is
 * sent once. */
void sm_ch_attach(sm_ch *ch, const char *name, const char *structure, const sm_buffer *rows);

/* Running it. */

sm_status sm_ch_execute(sm_ch *ch, sm_error *error);
/* `*reply` lasts until the next statement runs. A row may not end with text from a profile, which could pass
 * for an error of the server's. */
sm_status sm_ch_select(sm_ch *ch, sm_reply *reply, sm_error *error);
/* For a statement that gives one UInt64, or no row, which means 0. */
sm_status sm_ch_select_number(sm_ch *ch, uint64_t *number, sm_error *error);
/* Makes a statement of its own, which does nothing if there are no rows. `columns` is NULL for all.
 * Empties `rows`. */
sm_status sm_ch_insert(sm_ch *ch, sm_ch_table table, const char *columns, sm_buffer *rows, sm_error *error);

/* On this server. */
sm_status sm_ch_has_table(sm_ch *ch, sm_ch_table table, bool *has, sm_error *error);

/* Fails if the reply was not what its statement asked for. */
sm_status sm_ch_check(const sm_ch *ch, const sm_reply *reply, sm_error *error);
/* Fails for a row that others refer to; `what` is "stack" or the like. */
sm_status sm_ch_lacks(const sm_ch *ch, const char *what, uint64_t id, sm_error *error);

sm_status sm_ch_random(uint32_t *number, sm_error *error);

void sm_ch_fini(sm_ch *ch);

#endif
