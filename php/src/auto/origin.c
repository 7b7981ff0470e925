/* Reading triggers, labels and trace ids from the server. */
#include "origin.h"

#include <php.h>

#include <SAPI.h>
#include <sys/utsname.h>

#include "trigger.h"

#define TRIGGER_NAME "STACKMILL_TRIGGER"
#define TRIGGER_HEADER "HTTP_X_" TRIGGER_NAME
#define TRACE_NAME "TRACEPARENT"
#define TRACE_HEADER "HTTP_" TRACE_NAME

enum { STATUS_OK = 200 };

bool sm_origin_is_web(void)
{
    return SG(request_info).request_method != NULL;
}

bool sm_origin_is_real(void)
{
    return sapi_module.register_server_variables != NULL;
}

static const char *find_in(zval *array, const char *name)
{
    if (!array)
        return NULL;
    ZVAL_DEREF(array);
    const zval *value =
        Z_TYPE_P(array) == IS_ARRAY ? zend_hash_str_find_deref(Z_ARRVAL_P(array), name, strlen(name)) : NULL;
    return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

static const char *find_in_global(const char *global, const char *name)
{
    return find_in(zend_hash_str_find_ind(&EG(symbol_table), global, strlen(global)), name);
}

/* Building $_SERVER is slow, so it serves only where the server cannot be asked. `php -S` has no getenv hook,
 * and FrankenPHP's knows only the environment. */
static const char *server_variable(const char *name)
{
    if (sapi_module.getenv && sapi_module.getenv(ZEND_STRL("REQUEST_METHOD")))
        return sapi_module.getenv(name, strlen(name));
    zend_is_auto_global_str(ZEND_STRL("_SERVER"));
    return find_in(&PG(http_globals)[TRACK_VARS_SERVER], name);
}

bool sm_origin_has_trigger(void)
{
    if (!sm_trigger_is_set())
        return false;
    if (sm_trigger_matches(find_in_global("_SERVER", TRIGGER_HEADER)) ||
        sm_trigger_matches(find_in_global("_COOKIE", TRIGGER_NAME)))
        return true;
    return sm_trigger_matches(sm_origin_is_web() ? server_variable(TRIGGER_HEADER) : getenv(TRIGGER_NAME));
}

static bool is_lower_hex(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits;
}

/* VERSION-TRACE-PARENT-FLAGS. Only a later version than 00 may go on after that. */
static bool is_traceparent(const char *text)
{
    static const size_t digits[] = {2, SM_TRACE_ID_DIGITS, 16, 2};
    const char *at = text;
    for (size_t i = 0; i < SM_COUNT(digits); at += digits[i++]) {
        bool is_id = digits[i] > 2;
        if ((i && *at++ != '-') || !is_lower_hex(at, digits[i]) || (is_id && strspn(at, "0") == digits[i]))
            return false;
    }
    return strncmp(text, "ff", 2) != 0 && (!*at || (*at == '-' && strncmp(text, "00", 2) != 0));
}

void sm_origin_find_trace_id(char id[SM_TRACE_ID_DIGITS + 1])
{
    const char *text = find_in_global("_SERVER", TRACE_HEADER);
    if (!text)
        text = sm_origin_is_web() ? server_variable(TRACE_HEADER) : getenv(TRACE_NAME);
    strlcpy(id, text && is_traceparent(text) ? text + strlen("00-") : "", SM_TRACE_ID_DIGITS + 1);
}

void sm_origin_announce(const char *run_id)
{
    if (!sm_origin_is_web() || SG(headers_sent))
        return;
    char line[64];
    int size = snprintf(line, sizeof line, "X-Stackmill-Run: %s", run_id);
    sapi_header_op(SAPI_HEADER_REPLACE, &(sapi_header_line){.line = line, .line_len = (size_t)size});
}

static void add(sm_php_labels *labels, const char *key, const char *text, const char *enders)
{
    if (text)
        sm_php_labels_set_text(labels, sm_slice_of(key), (sm_slice){text, strcspn(text, enders)});
}

void sm_origin_label(sm_php_labels *labels, const char *service)
{
    struct utsname system;
    add(labels, "service", service, "");
    add(labels, "host", uname(&system) == 0 ? system.nodename : NULL, "");
    /* Behind Apache's proxy the script's name can come with the query string. */
    add(labels, "script", SG(request_info).path_translated, sm_origin_is_web() ? "?" : "");
    if (!sm_origin_is_web())
        return;
    add(labels, "method", SG(request_info).request_method, "");
    const char *uri = server_variable("REQUEST_URI");
    uri = uri ? uri : SG(request_info).request_uri;
    if (uri)
        sm_php_labels_set_route(labels, sm_slice_of(uri));
}

int sm_origin_status(void)
{
    int status = SG(sapi_headers).http_response_code;
    return !sm_origin_is_web() ? 0 : status ? status : STATUS_OK;
}
