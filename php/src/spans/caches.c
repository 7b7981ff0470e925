/* `[cache]`: Redis and Memcached. A command is named after its method, so no argument is ever read. */
#include "span.h"
#include "spans.h"

static void command(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    if (!sm_spans_are_on()) {
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    sm_buffer *name = sm_span_name(SM_SPAN_CACHE);
    for (const char *at = ZSTR_VAL(EX(func)->common.function_name); *at; at++)
        sm_buffer_char(name, (char)zend_toupper_ascii(*at));
    sm_span_around(SM_SPAN_CALL, wrapped->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static const sm_wrapper wrappers[] = {
    {"redis::* rediscluster::*", command,
     .except = " connect pconnect open popen close isconnected pipeline getoption setoption getlasterror "
               "clearlasterror getauth getdbnum gethost getport getmode getpersistentid getreadtimeout "
               "gettimeout gettransferredbytes cleartransferredbytes servername serverversion "},
    {"memcached::*", command,
     .except =
         " addserver addservers getserverlist getserverbykey resetserverlist quit flushbuffers fetch "
         "fetchall getresultcode getresultmessage getlasterrormessage getlasterrorcode getlasterrorerrno "
         "getlastdisconnectedserver getoption setoption setoptions setbucket setsaslauthdata "
         "setencodingkey ispersistent ispristine checkkey "}};

void sm_caches_wrap(void)
{
    sm_wrap(wrappers, SM_COUNT(wrappers));
}
