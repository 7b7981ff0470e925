/* Reads a running PHP thread's stack into a profile, from any thread or process.
 *
 * A frame has the line being run. A fiber's stack goes on into whoever resumed it. */
#ifndef SM_SAMPLING_ZEND_WALKER_H
#define SM_SAMPLING_ZEND_WALKER_H

#include "sampling/zend_code.h"

typedef struct sm_zend_walker sm_zend_walker;

/* `profile` is borrowed. A stack keeps its innermost `max_depth` + 1 calls; 0 keeps all. NULL when memory is
 * out. A walker remembers code by its address, so it serves one thread. */
sm_zend_walker *sm_zend_walker_new(sm_profile *profile, sm_zend_style style, uint32_t max_depth);
void sm_zend_walker_free(sm_zend_walker *walker);

/* Call it when the thread has begun another request, which puts other code at the same addresses. */
void sm_zend_walker_forget(sm_zend_walker *walker);

/* The stack now; SM_STACK_ROOT if no PHP code is running. One that changed as it was read is read again, and
 * is `[unreadable]` if that keeps happening. SM_ERR_IO, without a message, if the thread's memory cannot be
 * read at all: `thread->memory.failure` says why. */
sm_status sm_zend_walk(sm_zend_walker *walker, sm_zend_thread *thread, sm_stack_id *stack);

/* Whether a torn copy has left names in the profile. No stack uses them, and they can be any text of the
 * application's. */
bool sm_zend_walker_has_read_torn(const sm_zend_walker *walker);

/* The stack of one frame that stands for whatever was cut off. */
sm_status sm_zend_truncated_stack(sm_profile *profile, sm_zend_style style, sm_stack_id *stack);

/* Roughly the memory that it holds, without the profile's. */
size_t sm_zend_walker_size_bytes(const sm_zend_walker *walker);

#endif
