/* The secret of stackmill.trigger. PHP is left with only a keyed hash of it, so no function can show it. */
#ifndef SM_PHP_AUTO_TRIGGER_H
#define SM_PHP_AUTO_TRIGGER_H

#include <stdbool.h>

/* For MINIT, before the settings are registered. */
void sm_trigger_startup(void);
/* For RINIT: a pool or a virtual host may have set another since. */
void sm_trigger_hide(void);

bool sm_trigger_is_set(void);
/* `offer` may be NULL. */
bool sm_trigger_matches(const char *offer);

#endif
