/* Declaring and checking the INI settings. */
#include "settings.h"

#include <stdatomic.h>
#include <unistd.h>

#include "../log.h"
#include "trigger.h"

ZEND_DECLARE_MODULE_GLOBALS(stackmill)

enum { MAX_HZ = 10000, MIN_MEMORY_BYTES = 64 * 1024, MIN_CHECKPOINT_MS = 100 };

static char base_dir[MAXPATHLEN];
static bool started_with_excimer_api;

/* The setting keeps the value that it had. */
static int refuse(const zend_ini_entry *entry, const zend_string *value, const char *expected)
{
    zend_error(E_WARNING, "%s must be %s, not '%s'", ZSTR_VAL(entry->name), expected, ZSTR_VAL(value));
    return FAILURE;
}

static bool is_within(zend_string *text, zend_long least, zend_long most)
{
    zend_string *fault = NULL;
    zend_long value = zend_ini_parse_quantity(text, &fault);
    if (!fault)
        return value >= least && value <= most;
    zend_string_release(fault);
    return false;
}

#define NUMBER_CHECK(name, least, most, expected)                                \
    static ZEND_INI_MH(name)                                                     \
    {                                                                            \
        if (!is_within(new_value, least, most))                                  \
            return refuse(entry, new_value, expected);                           \
        return OnUpdateLong(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage); \
    }

NUMBER_CHECK(on_count, 0, INT32_MAX, "a whole number from 0 to 2147483647")
NUMBER_CHECK(on_frequency, 1, MAX_HZ, "a whole number from 1 to 10000")
NUMBER_CHECK(on_memory, MIN_MEMORY_BYTES, ZEND_LONG_MAX, "a size of at least 64K")
NUMBER_CHECK(on_checkpoint, MIN_CHECKPOINT_MS, INT32_MAX, "a whole number from 100 to 2147483647")
NUMBER_CHECK(on_size, 0, ZEND_LONG_MAX, "a size, such as 500M")

static ZEND_INI_MH(on_clock)
{
    if (!zend_string_equals_literal(new_value, "wall") && !zend_string_equals_literal(new_value, "cpu"))
        return refuse(entry, new_value, "wall or cpu");
    return OnUpdateString(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
}

/* Its hash would only puzzle a reader of phpinfo(). */
static ZEND_INI_DISP(show_secret)
{
    (void)type;
    ZEND_PUTS(ini_entry->value && ZSTR_LEN(ini_entry->value) ? "(hidden)" : "no value");
}

#define SETTING(field, initial, check, show)                                                                 \
    STD_PHP_INI_ENTRY_EX("stackmill." #field, initial, PHP_INI_SYSTEM, check, field, zend_stackmill_globals, \
                         stackmill_globals, show)

/* clang-format off */
PHP_INI_BEGIN()
    SETTING(output_dir, "", OnUpdateString, NULL)
    SETTING(one_in, "0", on_count, NULL)
    SETTING(slow_ms, "0", on_count, NULL)
    SETTING(failed_per_minute, "60", on_count, NULL)
    PHP_INI_ENTRY_EX("stackmill.trigger", "", PHP_INI_SYSTEM, NULL, show_secret)
    SETTING(service, "php", OnUpdateString, NULL)
    SETTING(clock, "wall", on_clock, NULL)
    SETTING(frequency, "100", on_frequency, NULL)
    SETTING(alloc_interval, "0", on_count, NULL)
    SETTING(max_depth, "1000", on_count, NULL)
    SETTING(checkpoint_ms, "1500", on_checkpoint, NULL)
    SETTING(rotate_seconds, "60", on_count, NULL)
    SETTING(max_memory, "16M", on_memory, NULL)
    SETTING(max_dir_size, "256M", on_size, NULL)
    SETTING(excimer_api, "1", OnUpdateBool, zend_ini_boolean_displayer_cb)
PHP_INI_END()
/* clang-format on */

void sm_settings_startup(int type, int module_number)
{
    sm_trigger_startup();
    REGISTER_INI_ENTRIES();
    started_with_excimer_api = sm_settings_now()->excimer_api;
    if (!getcwd(base_dir, sizeof base_dir))
        *base_dir = '\0';
}

static void log_unknown_names(void)
{
    zend_string *name;
    ZEND_HASH_FOREACH_STR_KEY(php_ini_get_configuration_hash(), name)
    {
        if (name && strncmp(ZSTR_VAL(name), "stackmill.", strlen("stackmill.")) == 0 &&
            !zend_hash_exists(EG(ini_directives), name))
            sm_log_once("%s has no effect: there is no such setting", ZSTR_VAL(name));
    }
    ZEND_HASH_FOREACH_END();
}

void sm_settings_log_useless(void)
{
    static atomic_flag has_checked_names = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_checked_names))
        log_unknown_names();
    const sm_settings *settings = sm_settings_now();
    const char *chooser = settings->one_in      ? "one_in"
                          : settings->slow_ms   ? "slow_ms"
                          : sm_trigger_is_set() ? "trigger"
                                                : NULL;
    if (chooser && !*settings->output_dir)
        sm_log_once("stackmill.%s has no effect without stackmill.output_dir", chooser);
    else if (!chooser && *settings->output_dir)
        sm_log_once("stackmill.output_dir has no effect without stackmill.one_in, slow_ms or trigger");
    if (settings->alloc_interval && !is_zend_mm())
        sm_log_once("stackmill.alloc_interval has no effect: PHP's own allocator is not in use");
    if (settings->excimer_api != started_with_excimer_api)
        sm_log_once("stackmill.excimer_api has no effect for one pool or host: set it in php.ini");
}

bool sm_settings_has_xdebug(void)
{
    if (!zend_hash_str_exists(&module_registry, ZEND_STRL("xdebug")))
        return false;
    /* Xdebug takes its mode from the environment first. In php.ini, `off` becomes an empty text. */
    const char *mode = getenv("XDEBUG_MODE");
    mode = mode && *mode ? mode : INI_STR("xdebug.mode");
    return mode && *mode && strcmp(mode, "off") != 0;
}

const char *sm_settings_base_dir(void)
{
    return base_dir;
}
