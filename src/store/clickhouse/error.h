/* Puts an HTTP answer that is no result into one line for people. */
#ifndef SM_STORE_CLICKHOUSE_ERROR_H
#define SM_STORE_CLICKHOUSE_ERROR_H

#include "store/clickhouse/access.h"

/* Sets the message, and returns ClickHouse's number for the error, or 0 if the body has none. */
int sm_ch_explain_error(const sm_access *access, long http_status, sm_slice body, sm_error *error);

#endif
