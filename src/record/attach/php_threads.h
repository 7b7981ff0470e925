/* Telling which threads of a process run PHP, and where each has its globals. */
#ifndef SM_RECORD_ATTACH_PHP_THREADS_H
#define SM_RECORD_ATTACH_PHP_THREADS_H

#include "record/attach/engine.h"
#include "sampling/procfs.h"

/* With ZTS: the guard's value is the address of the thread's resources. False if it has none, as a thread
 * that runs no PHP does not. */
bool sm_php_thread_resources(const sm_engine *engine, pid_t tid, sm_guard *resources);

/* Without ZTS: the thread that is running a script, if that is not the process's first. Otherwise 0. */
pid_t sm_php_thread_of_script(const sm_engine *engine, const sm_pids *tids);

#endif
