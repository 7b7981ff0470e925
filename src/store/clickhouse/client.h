/* Statements to ClickHouse's HTTP port. libcurl is loaded when the first client opens, so no other command
 * pays for it. */
#ifndef SM_STORE_CLICKHOUSE_CLIENT_H
#define SM_STORE_CLICKHOUSE_CLIENT_H

#include "store/clickhouse/form.h"

typedef struct sm_ch_client sm_ch_client;

/* `url` is http(s)://HOST[:PORT][/DATABASE]. Sends nothing yet. On failure `*client` is NULL. */
sm_status sm_ch_client_open(const char *url, sm_ch_client **client, sm_error *error);
void sm_ch_client_close(sm_ch_client *client);

/* The URL, without credentials. */
const char *sm_ch_client_name(const sm_ch_client *client);
/* The URL's, or "stackmill". Only letters, digits and underscores. Statements must name it themselves. */
const char *sm_ch_client_database(const sm_ch_client *client);

/* How long to wait for the server: STACKMILL_STORE_TIMEOUT. */
long sm_ch_client_timeout_s(const sm_ch_client *client);
/* The server's, as 1816 for 18.16, once a statement has run. */
unsigned sm_ch_client_release(const sm_ch_client *client);

/* Makes later inserts wait for so many replicas; with 0, for most of them, which needs release 22.9. */
void sm_ch_client_set_quorum(sm_ch_client *client, unsigned replicas);

typedef struct sm_statement {
    sm_slice sql;
    sm_slice rows;            /* for an INSERT, what follows its FORMAT clause; otherwise size 0 */
    sm_ch_attachments tables; /* for a SELECT, alone or in an INSERT */
    sm_buffer *reply;         /* is replaced by the whole result; may be NULL */
    int server_code;          /* receives ClickHouse's number for an error, or 0 */
} sm_statement;

/* Succeeds only if the statement ran to its end on every shard, inserts included. Any failure of the server
 * or the network is SM_ERR_IO, with a message that names the store and the cause. */
sm_status sm_ch_client_run(sm_ch_client *client, sm_statement *statement, sm_error *error);

#endif
