/* Sampling PHP's allocator, and following the samples until they are freed. That goes on from a request's
 * first sampled run to its end, so each run of a worker sees all that the worker holds. */
#ifndef SM_PHP_AUTO_ALLOCATIONS_H
#define SM_PHP_AUTO_ALLOCATIONS_H

#include "sampling/recording.h"
#include "sampling/zend_thread.h"
#include "settings.h"

typedef struct sm_allocations sm_allocations;

/* Starts this thread's, unless they are on. `run_thread` is borrowed until sm_allocations_leave(), for its
 * root and its marks. NULL if another tool has replaced the allocator. */
sm_allocations *sm_allocations_join(const sm_settings *settings, const sm_zend_thread *run_thread);
void sm_allocations_leave(sm_allocations *allocations);
/* Call it before the request ends. Does nothing unless sampling is on. */
void sm_allocations_stop(void);

/* Call it once PHP has started: gc_mem_caches() would do nothing on a heap with handlers. */
void sm_allocations_wrap(void);

/* The rest is for any thread. */

/* Gives the recording its blocks. */
sm_status sm_allocations_export(sm_allocations *allocations, sm_recording *recording,
                                uint64_t recording_began_ns);
/* The next recording begins where the last export ended. */
void sm_allocations_carry_on(sm_allocations *allocations);
/* Roughly what the recording has gained since then. */
size_t sm_allocations_new_bytes(sm_allocations *allocations);
/* The same for all the runs that see one heap. */
uint64_t sm_allocations_heap_id(const sm_allocations *allocations);

#endif
