/* Reading triggers and labels from the server. */
#include "origin.h"

#include <SAPI.h>
#include <sys/utsname.h>

#include "base/slice.h"

#define TRIGGER_NAME "STACKMILL_TRIGGER"

enum { MAX_LABEL_BYTES = 1024, STATUS_OK = 200 };

static bool is_web(void)
{
    return SG(request_info).request_method != NULL;
}

bool sm_origin_is_real(void)
{
    return sapi_module.register_server_variables != NULL;
}

static const char *find_in(int track, const char *name)
{
    const zval *array = &PG(http_globals)[track];
    const zval *value =
        Z_TYPE_P(array) == IS_ARRAY ? zend_hash_str_find(Z_ARRVAL_P(array), name, strlen(name)) : NULL;
    return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

/* Building $_SERVER is slow, so it serves only where the server cannot be asked, as with `php -S`. */
static const char *server_variable(const char *name)
{
    if (sapi_module.getenv)
        return sapi_module.getenv(name, strlen(name));
    zend_is_auto_global_str(ZEND_STRL("_SERVER"));
    return find_in(TRACK_VARS_SERVER, name);
}

/* The time taken does not depend on how much of the offer is right. `secret` is not empty. */
static bool is_secret(const char *offer, sm_slice secret)
{
    if (!offer)
        return false;
    size_t size = strlen(offer);
    volatile size_t difference = size ^ secret.size;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(offer[i] ^ secret.at[i % secret.size]);
    return !difference;
}

bool sm_origin_has_trigger(const char *secret)
{
    sm_slice wanted = sm_slice_of(secret);
    if (!wanted.size)
        return false;
    if (!is_web())
        return is_secret(getenv(TRIGGER_NAME), wanted);
    return is_secret(server_variable("HTTP_X_" TRIGGER_NAME), wanted) ||
           is_secret(find_in(TRACK_VARS_COOKIE, TRIGGER_NAME), wanted);
}

static void add(HashTable *labels, const char *key, const char *text, const char *enders)
{
    size_t size = text ? strcspn(text, enders) : 0;
    if (!size)
        return;
    zval value;
    ZVAL_STRINGL(&value, text, MIN(size, MAX_LABEL_BYTES));
    zend_hash_str_update(labels, key, strlen(key), &value);
}

/* A client may send a whole URL, which can hold a password. */
static const char *skip_authority(const char *uri)
{
    const char *scheme_end = uri && *uri != '/' ? strstr(uri, "://") : NULL;
    if (!scheme_end || scheme_end > uri + strcspn(uri, "?#"))
        return uri;
    const char *authority = scheme_end + strlen("://");
    return authority + strcspn(authority, "/?#");
}

void sm_origin_label_start(HashTable *labels, const char *service)
{
    struct utsname system;
    add(labels, "service", service, "");
    add(labels, "host", uname(&system) == 0 ? system.nodename : NULL, "");
    /* Behind Apache's proxy the script's name can come with the query string. */
    add(labels, "script", SG(request_info).path_translated, is_web() ? "?" : "");
    if (!is_web())
        return;
    const char *uri = server_variable("REQUEST_URI");
    add(labels, "method", SG(request_info).request_method, "");
    add(labels, "path", skip_authority(uri ? uri : SG(request_info).request_uri), "?#");
}

void sm_origin_label_status(HashTable *labels)
{
    if (!is_web())
        return;
    int status = SG(sapi_headers).http_response_code;
    zval value;
    ZVAL_LONG(&value, status ? status : STATUS_OK);
    zend_hash_str_update(labels, ZEND_STRL("status"), &value);
}
