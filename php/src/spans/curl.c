/* `[http]` through curl_exec(). A handle tells only its last URL and method, after any redirect, so those
 * that it is given are noted. */
#include "curl.h"

#include "http.h"
#include "object_notes.h"
#include "span.h"
#include "spans.h"

/* libcurl's numbers, which never change. */
enum {
    OPTION_NOBODY = 44,
    OPTION_UPLOAD = 46,
    OPTION_POST = 47,
    OPTION_PUT = 54,
    OPTION_HTTPGET = 80,
    OPTION_URL = 10002,
    OPTION_POSTFIELDS = 10015,
    OPTION_CUSTOMREQUEST = 10036,
    INFO_URL = 0x100000 + 1
};

/* A handle's notes. */
#define URL SM_SLICE("")
#define METHOD SM_SLICE("method")
#define NO_BODY SM_SLICE("no body")
#define CUSTOM_METHOD SM_SLICE("custom")
#define NOTHING SM_SLICE("")

static zend_object_clone_obj_t next_clone;

bool sm_curl_name_span(const zend_object *handle)
{
    sm_slice url = sm_object_note(handle, URL), method = sm_object_note(handle, CUSTOM_METHOD);
    method = method.size ? method : sm_object_note(handle, NO_BODY);
    if (sm_http_is_url(url))
        sm_http_name_span(method.size ? method : sm_object_note(handle, METHOD), url);
    return sm_http_is_url(url);
}

void sm_curl_get_info(zend_object *handle, zend_long option, zval *result)
{
    zend_function *function = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("curl_getinfo"));
    ZVAL_NULL(result);
    if (!function || function->type != ZEND_INTERNAL_FUNCTION)
        return;
    zend_execute_data *call = zend_vm_stack_push_call_frame(ZEND_CALL_TOP_FUNCTION, function, 2, NULL);
    ZVAL_OBJ(ZEND_CALL_ARG(call, 1), handle);
    ZVAL_LONG(ZEND_CALL_ARG(call, 2), option);
    call->prev_execute_data = EG(current_execute_data);
    EG(current_execute_data) = call;
    function->internal_function.handler(call, result);
    EG(current_execute_data) = call->prev_execute_data;
    zend_vm_stack_free_call_frame(call);
}

/* `from` may be NULL. */
static void copy_notes(zend_object *to, const zend_object *from)
{
    const sm_slice names[] = {URL, METHOD, NO_BODY, CUSTOM_METHOD};
    sm_buffer text = {0};
    for (size_t i = 0; i < SM_COUNT(names); i++) {
        text.count = 0;
        sm_buffer_add(&text, sm_object_note(from, names[i]));
        sm_object_note_set(to, names[i], sm_buffer_slice(&text));
    }
    sm_buffer_fini(&text);
}

static zend_object *clone_handle(zend_object *handle)
{
    zend_object *copy = next_clone(handle);
    copy_notes(copy, handle);
    return copy;
}

/* curl takes a URL without a scheme for HTTP. */
static void note_url(zend_object *handle, sm_slice url)
{
    sm_buffer text = {0};
    url = sm_slice_trim(url);
    sm_buffer_text(
        &text, url.size && !sm_slice_find(sm_slice_head(url, strlen("rtmpte://")), ":/") ? "http://" : "");
    sm_buffer_add(&text, url);
    sm_object_note_set(handle, URL, sm_buffer_slice(&text));
    sm_buffer_fini(&text);
}

/* Its __toString() has been called, and must not be again. */
static void note_url_of_object(zend_object *handle)
{
    zval url;
    sm_curl_get_info(handle, INFO_URL, &url);
    note_url(handle, sm_text_of(&url));
    zval_ptr_dtor(&url);
}

static void note_option(zend_object *handle, zend_long option, const zval *value)
{
    bool is_on = Z_TYPE_P(value) <= IS_STRING && zval_get_long((zval *)value);
    bool sets_method = option == OPTION_POST || option == OPTION_PUT || option == OPTION_UPLOAD ||
                       (option == OPTION_HTTPGET && is_on);
    if (option == OPTION_URL && sm_object_of(value))
        note_url_of_object(handle);
    else if (option == OPTION_URL)
        note_url(handle, sm_text_of(value));
    else if (option == OPTION_CUSTOMREQUEST)
        sm_object_note_set(handle, CUSTOM_METHOD, sm_text_of(value));
    else if (option == OPTION_POSTFIELDS)
        sm_object_note_set(handle, METHOD, SM_SLICE("POST"));
    else if (option == OPTION_NOBODY)
        sm_object_note_set(handle, NO_BODY, is_on ? SM_SLICE("HEAD") : NOTHING);
    if (sets_method || (option == OPTION_NOBODY && is_on))
        sm_object_note_set(handle, METHOD,
                           !is_on || option == OPTION_HTTPGET || option == OPTION_NOBODY ? NOTHING
                           : option == OPTION_POST                                       ? SM_SLICE("POST")
                                                                                         : SM_SLICE("PUT"));
    if (sets_method && is_on)
        sm_object_note_set(handle, NO_BODY, NOTHING);
}

static void init(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    zend_object *handle = sm_object_of(return_value);
    if (!handle || !sm_request_may_be_sampled())
        return;
    copy_notes(handle, sm_object_of(sm_argument(execute_data, 0)));
    if (Z_TYPE_P(sm_argument(execute_data, 0)) == IS_STRING)
        note_url(handle, sm_text_of(sm_argument(execute_data, 0)));
    /* Only an object leads to its class's handlers. Threads that race here all write the same. */
    zend_object_clone_obj_t own = handle->handlers->clone_obj;
    if (own != clone_handle && (!next_clone || own == next_clone)) {
        next_clone = own;
        ((zend_object_handlers *)handle->handlers)->clone_obj = clone_handle;
    }
}

static void reset(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (!EG(exception))
        copy_notes(sm_object_of(sm_argument(execute_data, 0)), NULL);
}

static void set_options(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (Z_TYPE_P(return_value) != IS_TRUE || !sm_request_may_be_sampled())
        return;
    zend_object *handle = sm_object_of(sm_argument(execute_data, 0));
    zval *options = sm_argument(execute_data, 1), *value;
    zend_ulong option;
    if (Z_TYPE_P(options) != IS_ARRAY) {
        note_option(handle, zval_get_long(options), sm_argument(execute_data, 2));
        return;
    }
    ZEND_HASH_FOREACH_NUM_KEY_VAL(Z_ARRVAL_P(options), option, value)
    {
        ZVAL_DEREF(value);
        note_option(handle, (zend_long)option, value);
    }
    ZEND_HASH_FOREACH_END();
}

static void transfer(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    if (sm_spans_are_on() && sm_curl_name_span(sm_object_of(sm_argument(execute_data, 0))))
        sm_span_around(SM_SPAN_CALL, wrapped->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void sm_curl_wrap(void)
{
    static const sm_wrapper wrappers[] = {{"curl_init curl_copy_handle", .call = init},
                                          {"curl_reset", .call = reset},
                                          {"curl_setopt curl_setopt_array", .call = set_options},
                                          {"curl_exec", .call = transfer}};
    sm_wrap(wrappers, SM_COUNT(wrappers));
}
