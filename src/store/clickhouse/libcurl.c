/* Loads libcurl and finds its functions. */
#include "store/clickhouse/libcurl.h"

#include <pthread.h>

#include "base/slice.h"
#include "io/library.h"

/* Global, as a loaded library is. Only load() writes to these. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static sm_libcurl functions;
static sm_error failure;

#define WANTED(name) {"curl_" #name, &functions.name},

static void load(void)
{
    const sm_library_function wanted[] = {SM_LIBCURL_FUNCTIONS(WANTED)};
    sm_error reason;
    const char *cause =
        sm_library_load("libcurl.so.4", wanted, SM_COUNT(wanted), &reason) ? reason.message : NULL;
    if (!cause && functions.global_init(CURL_GLOBAL_DEFAULT))
        cause = "it failed to start";
    if (cause)
        sm_error_set(&failure, "a store at a URL needs libcurl (Debian's libcurl4): %s", cause);
}

sm_status sm_libcurl_load(const sm_libcurl **libcurl, sm_error *error)
{
    pthread_once(&once, load);
    *libcurl = &functions;
    return failure.message[0] ? sm_fail(error, SM_ERR_IO, "%s", failure.message) : SM_OK;
}
