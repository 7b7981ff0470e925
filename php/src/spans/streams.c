/* `[http]` through PHP's streams. Opening one sends the request and reads the headers. The functions that
 * also read the body are wrapped whole. */
#include "http.h"
#include "span.h"
#include "spans.h"

#include <ext/standard/file.h>
#include <ext/standard/php_fopen_wrappers.h>

enum { CONTEXT_ARGUMENT = 2 };

/* A copy of PHP's wrapper of http:// and https://, which is constant. */
static php_stream_wrapper http_wrapper;
static php_stream_wrapper_ops http_operations;
static const php_stream_wrapper_ops *own_operations;

static void name_request(php_stream_context *context, sm_slice url)
{
    const zval *method = context ? php_stream_context_get_option(context, "http", "method") : NULL;
    sm_http_name_span(method ? sm_text_of(method) : SM_SLICE(""), url);
}

static php_stream *open_url(php_stream_wrapper *wrapper, const char *url, const char *mode, int options,
                            zend_string **opened_path, php_stream_context *context STREAMS_DC)
{
    if (!sm_spans_are_on() || sm_span_is_running_here())
        return own_operations->stream_opener(wrapper, url, mode, options, opened_path,
                                             context STREAMS_REL_CC);
    name_request(context, sm_slice_of(url));
    sm_span_id id = sm_span_begin(SM_SPAN_CALL);
    php_stream *volatile stream = NULL;
    SM_IN_SPAN(id, stream = own_operations->stream_opener(wrapper, url, mode, options, opened_path,
                                                          context STREAMS_REL_CC));
    sm_span_end(id);
    return stream;
}

static php_stream_context *context_of(const zval *argument)
{
    if (Z_TYPE_P(argument) != IS_RESOURCE)
        return FG(default_context);
    return Z_RES_TYPE_P(argument) == php_le_stream_context() ? Z_RES_VAL_P(argument) : NULL;
}

static void read_whole(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_slice url = sm_text_of(sm_argument(execute_data, 0));
    if (sm_spans_are_on() && sm_http_is_url(url)) {
        name_request(context_of(sm_argument(execute_data, CONTEXT_ARGUMENT)), url);
        sm_span_around(SM_SPAN_CALL, wrapped->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}

static void replace_wrapper(const char *scheme)
{
    zval *entry =
        zend_hash_str_find(php_stream_get_url_stream_wrappers_hash_global(), scheme, strlen(scheme));
    const php_stream_wrapper *own = entry ? Z_PTR_P(entry) : NULL;
    if (own != &php_stream_http_wrapper)
        return;
    own_operations = own->wops;
    http_operations = *own_operations;
    http_operations.stream_opener = open_url;
    http_wrapper = *own;
    http_wrapper.wops = &http_operations;
    Z_PTR_P(entry) = &http_wrapper;
}

void sm_streams_wrap(void)
{
    static const sm_wrapper wrapper = {"file_get_contents file readfile copy", .call = read_whole};
    sm_wrap(&wrapper, 1);
    replace_wrapper("http");
    replace_wrapper("https");
}
