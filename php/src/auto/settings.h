/* The INI settings, which docs/reference/php.md describes. */
#ifndef SM_PHP_AUTO_SETTINGS_H
#define SM_PHP_AUTO_SETTINGS_H

#include <php.h>

/* Texts are never NULL, and numbers never negative. The trigger is in trigger.h. */
typedef struct sm_settings {
    char *output_dir, *service, *clock;
    zend_long one_in, slow_ms, frequency, alloc_interval, max_depth, rotate_seconds, max_memory, max_dir_size;
    zend_long checkpoint_ms, failed_per_minute;
    bool excimer_api;
} sm_settings;

typedef sm_settings zend_stackmill_globals;
ZEND_EXTERN_MODULE_GLOBALS(stackmill)

/* For MINIT, with its arguments. */
void sm_settings_startup(int type, int module_number);

/* For RINIT: logs each setting that can have no effect. */
void sm_settings_log_useless(void);

/* Whether Xdebug is loaded and has any mode on. */
bool sm_settings_has_xdebug(void);

/* This thread's. */
static inline const sm_settings *sm_settings_now(void)
{
    return ZEND_MODULE_GLOBALS_BULK(stackmill);
}

/* Where PHP was started. A relative folder begins there: by the time of writing, PHP may be in a folder that
 * the web server publishes. */
const char *sm_settings_base_dir(void);

#endif
