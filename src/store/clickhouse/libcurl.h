/* libcurl, loaded on demand. */
#ifndef SM_STORE_CLICKHOUSE_LIBCURL_H
#define SM_STORE_CLICKHOUSE_LIBCURL_H

#include "base/error.h"

#include <curl/curl.h>

#define SM_LIBCURL_FUNCTIONS(X) \
    X(global_init)              \
    X(easy_init)                \
    X(easy_cleanup)             \
    X(easy_setopt)              \
    X(easy_perform)             \
    X(easy_getinfo)             \
    X(easy_strerror)            \
    X(easy_escape)              \
    X(free)                     \
    X(slist_append)             \
    X(slist_free_all)

/* Each member is the function of that name with "curl_" before it. */
typedef struct sm_libcurl {
#define SM_LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
    SM_LIBCURL_FUNCTIONS(SM_LIBCURL_MEMBER)
#undef SM_LIBCURL_MEMBER
} sm_libcurl;

/* Any thread may call this. The library is initialised once, and stays until the process ends. */
sm_status sm_libcurl_load(const sm_libcurl **libcurl, sm_error *error);

#endif
