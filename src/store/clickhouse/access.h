/* Where a ClickHouse store is and how to get in, from its URL and the environment. */
#ifndef SM_STORE_CLICKHOUSE_ACCESS_H
#define SM_STORE_CLICKHOUSE_ACCESS_H

#include "base/buffer.h"

/* After a successful init, each buffer that is not empty ends in a NUL. */
typedef struct sm_ch_access {
    sm_buffer name;   /* the URL, which holds no credentials */
    sm_buffer origin; /* SCHEME://HOST[:PORT] */
    sm_buffer database;
    sm_buffer user, password; /* either may be empty */
    const char *ca_file;      /* NULL for the system's authorities */
    bool has_proxy;           /* a variable names one for http:// */
    long timeout_s;           /* how long the server may be silent */
} sm_ch_access;

/* Call sm_ch_access_fini() even after a failure. No message repeats the URL or the credentials. */
sm_status sm_ch_access_init(sm_ch_access *access, const char *url, sm_error *error);
void sm_ch_access_fini(sm_ch_access *access);

/* Whether a proxy, HTTP or SOCKS, could read the password. With https:// it only carries the TLS. */
bool sm_ch_access_shuns_proxies(const sm_ch_access *access);

/* Appends `text` with "***" wherever it has the credentials, plain or as they are sent. */
void sm_ch_access_redact(const sm_ch_access *access, sm_slice text, sm_buffer *out);

#endif
