/* When and where a sampler's thread runs. All this is for the calling thread alone, and needs no privilege.
 */
#ifndef SM_SAMPLING_SCHEDULING_H
#define SM_SAMPLING_SCHEDULING_H

#include <sched.h>
#include <stdbool.h>

/* On a busy machine a thread that wakes may have to wait until another sleeps, and a sampler would then find
 * PHP asleep too often. This makes it wake on time. */
void sm_thread_wake_promptly(void);

/* The cores that the thread may use; none if it has no choice. */
void sm_thread_find_cores(cpu_set_t *cores);
/* Moves to any of `cores` but the present one. */
void sm_thread_leave_core(const cpu_set_t *cores);

#endif
