/* When and where a sampler's thread runs. All this is for the calling thread alone, and needs no privilege.
 */
#ifndef SM_SAMPLING_SCHEDULING_H
#define SM_SAMPLING_SCHEDULING_H

#include <sched.h>

#include "base/hash.h"

/* When tick `number`, from 0, is due: from 1 ns after the start. Each is at a random point of its period. At
 * a steady pace a program that sleeps would fall into step, and work shorter than a period would get no
 * sample. */
static inline uint64_t sm_tick_due_ns(uint64_t seed, uint64_t number, uint64_t period_ns)
{
    return (number + 1) * period_ns - sm_hash_u64(sm_hash_u64(seed + number)) % period_ns;
}

/* On a busy machine a thread that wakes may have to wait until another sleeps, and a sampler would then find
 * PHP asleep too often. This makes it wake on time. */
void sm_thread_wake_promptly(void);

/* The cores that the thread may use; none if it has no choice. */
void sm_thread_find_cores(cpu_set_t *cores);
/* Moves to any of `cores` but the present one. */
void sm_thread_leave_core(const cpu_set_t *cores);

#endif
