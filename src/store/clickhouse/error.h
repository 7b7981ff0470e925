/* Tells a result from an HTTP answer that is none, and puts the latter into one line for people. */
#ifndef SM_STORE_CLICKHOUSE_ERROR_H
#define SM_STORE_CLICKHOUSE_ERROR_H

#include "store/clickhouse/access.h"
#include "store/clickhouse/settings.h"

/* ClickHouse's numbers for the errors that we act on. */
enum {
    SM_CH_UNKNOWN_TABLE = 60,
    SM_CH_UNKNOWN_DATABASE = 81,
    SM_CH_UNKNOWN_SETTING = 115,
    SM_CH_TIMEOUT_EXCEEDED = 159,
    SM_CH_ALL_CONNECTION_TRIES_FAILED = 279,
    SM_CH_UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE = 286,
    SM_CH_REPLICA_IS_NOT_IN_QUORUM = 289
};

typedef struct sm_ch_answer {
    long http_status;
    int header_code; /* X-ClickHouse-Exception-Code, or 0 */
    char tag[64];    /* X-ClickHouse-Exception-Tag, or "" */
    sm_slice body;
} sm_ch_answer;

/* Takes note of one line of the answer's header. */
void sm_ch_answer_add_header(sm_ch_answer *answer, sm_slice line);

/* Whether it says that the statement ran to its end. A status of 200 is not enough for that. */
bool sm_ch_answer_is_result(const sm_ch_answer *answer, sm_ch_action action);

/* Sets the message, and returns ClickHouse's number for the error, or 0 if the answer has none. */
int sm_ch_explain_error(const sm_ch_access *access, const sm_ch_answer *answer, sm_ch_action action,
                        sm_error *error);

bool sm_ch_error_is_about_login(int code);

#endif
