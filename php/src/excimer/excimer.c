/* The module named "excimer": its constants, settings and classes. */
#include "excimer.h"

#include "classes.h"

#include <ext/standard/info.h>

/* The release whose API this is. Applications compare phpversion('excimer') with it. */
#define API_VERSION "1.2.6"

static bool is_ours;

PHP_INI_BEGIN()
PHP_INI_ENTRY("excimer.default_max_depth", "1000", PHP_INI_ALL, NULL)
PHP_INI_ENTRY("excimer.max_log_size", "64M", PHP_INI_ALL, NULL)
PHP_INI_END()

static PHP_MINIT_FUNCTION(excimer)
{
    REGISTER_INI_ENTRIES();
    REGISTER_LONG_CONSTANT("EXCIMER_REAL", SM_CLOCK_WALL, CONST_CS | CONST_PERSISTENT);
    REGISTER_LONG_CONSTANT("EXCIMER_CPU", SM_CLOCK_CPU, CONST_CS | CONST_PERSISTENT);
    sm_excimer_register_profiler();
    sm_excimer_register_log();
    sm_excimer_register_timer();
    return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(excimer)
{
    UNREGISTER_INI_ENTRIES();
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(excimer)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "excimer support", "provided by stackmill");
    php_info_print_table_row(2, "excimer version", API_VERSION);
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

static zend_module_entry module = {
    STANDARD_MODULE_HEADER,
    "excimer",
    sm_excimer_functions,
    PHP_MINIT(excimer),
    PHP_MSHUTDOWN(excimer),
    NULL,
    NULL,
    PHP_MINFO(excimer),
    API_VERSION,
    STANDARD_MODULE_PROPERTIES,
};

void sm_excimer_startup(void)
{
    /* PHP registers every configured extension before it starts any, so the order of loading is no matter. */
    if (zend_hash_str_exists(&module_registry, ZEND_STRL("excimer")))
        return;
    /* The loop that is starting modules reaches the new one last. */
    zend_module_entry *starting = EG(current_module);
    is_ours = zend_register_internal_module(&module) != NULL;
    EG(current_module) = starting;
}

bool sm_excimer_is_ours(void)
{
    return is_ours;
}
