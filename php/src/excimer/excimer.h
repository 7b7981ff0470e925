/* Excimer's API, as a second PHP module named "excimer". */
#ifndef SM_PHP_EXCIMER_H
#define SM_PHP_EXCIMER_H

#include <stdbool.h>

/* For MINIT, after sm_timers_startup(). Registers the module unless the real Excimer is loaded. PHP then
 * runs that module's own hooks, so there is nothing to call for a request or at shutdown. */
void sm_excimer_startup(void);

/* False if the names were left to the real Excimer. */
bool sm_excimer_is_ours(void);

#endif
