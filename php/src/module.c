/* The extension's entry: PHP's life cycle, passed on to each part. */
#include <php.h>

#include <ext/standard/info.h>

#include "auto/outcome.h"
#include "auto/request.h"
#include "auto/settings.h"
#include "excimer/excimer.h"
#include "lasting_memory.h"
#include "server.h"
#include "spans/own_span.h"
#include "spans/spans.h"
#include "thread.h"
#include "timer.h"

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

static void init_globals(void *globals)
{
#ifdef ZTS
    ZEND_TSRMLS_CACHE_UPDATE();
#endif
    *(sm_settings *)globals = (sm_settings){0};
}

static PHP_MINIT_FUNCTION(stackmill)
{
    sm_settings_startup(type, module_number);
    sm_server_startup();
    sm_timers_startup();
    /* After dl(), our code is unloaded before what these would leave with PHP. */
    if (type != MODULE_PERSISTENT)
        return SUCCESS;
    sm_thread_startup();
    sm_outcome_startup();
    sm_request_startup();
    sm_spans_startup();
    if (sm_settings_now()->excimer_api)
        sm_excimer_startup();
    return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(stackmill)
{
    sm_spans_shutdown();
    sm_request_shutdown();
    sm_outcome_shutdown();
    sm_thread_shutdown();
    sm_timers_shutdown();
    sm_server_shutdown();
    UNREGISTER_INI_ENTRIES();
    return SUCCESS;
}

static PHP_RINIT_FUNCTION(stackmill)
{
    (void)type, (void)module_number;
    sm_thread_begin_request();
    sm_spans_begin_request();
    sm_request_begin();
    return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(stackmill)
{
    (void)type, (void)module_number;
    sm_request_end();
    sm_spans_end_request();
    sm_lasting_memory_end_request();
    return SUCCESS;
}

static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(stackmill)
{
    sm_timers_end_request();
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(stackmill)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "Version", SM_VERSION);
    php_info_print_table_row(2, "Excimer's API",
                             sm_excimer_is_ours()             ? "provided"
                             : sm_settings_now()->excimer_api ? "left to Excimer"
                                                              : "off");
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

/* What php/stubs/stackmill.php declares. */
/* clang-format off */
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(label_arguments, 0, 2, _IS_BOOL, 0)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_MASK(0, value, MAY_BE_STRING | MAY_BE_LONG | MAY_BE_NULL, NULL)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(begin_arguments, 0, 0, IS_STRING, 1)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, trigger, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(end_arguments, 0, 0, IS_VOID, 0)
    ZEND_ARG_OBJ_INFO_WITH_DEFAULT_VALUE(0, failure, Throwable, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(flush_arguments, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(span_arguments, 0, 2, IS_MIXED, 0)
    ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, work, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    PHP_FE(stackmill_label, label_arguments)
    PHP_FE(stackmill_begin, begin_arguments)
    PHP_FE(stackmill_end, end_arguments)
    PHP_FE(stackmill_flush, flush_arguments)
    PHP_FE(stackmill_span, span_arguments)
    PHP_FE_END
};
/* clang-format on */

zend_module_entry stackmill_module_entry = {
    STANDARD_MODULE_HEADER,
    "stackmill",
    functions,
    PHP_MINIT(stackmill),
    PHP_MSHUTDOWN(stackmill),
    PHP_RINIT(stackmill),
    PHP_RSHUTDOWN(stackmill),
    PHP_MINFO(stackmill),
    SM_VERSION,
    PHP_MODULE_GLOBALS(stackmill),
    init_globals,
    NULL,
    ZEND_MODULE_POST_ZEND_DEACTIVATE_N(stackmill),
    STANDARD_MODULE_PROPERTIES_EX,
};

/* `stackmill record` cannot know whether php.ini loads the extension too. PHP would answer a second load
 * with a warning in the program's output, so that load gets a module that does nothing. */
static zend_module_entry second_load = {
    STANDARD_MODULE_HEADER,     "stackmill_again", NULL, NULL, NULL, NULL, NULL, NULL, SM_VERSION,
    STANDARD_MODULE_PROPERTIES,
};

ZEND_DLEXPORT zend_module_entry *get_module(void);

ZEND_DLEXPORT zend_module_entry *get_module(void)
{
    bool is_loaded = zend_hash_str_exists(&module_registry, ZEND_STRL("stackmill"));
    return is_loaded ? &second_load : &stackmill_module_entry;
}
