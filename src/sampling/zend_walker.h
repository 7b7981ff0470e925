/* Reads a running PHP thread's stack into a profile, from any thread or process.
 *
 * Functions are named `func`, `Class::method`, `{closure:/file.php(12)}`, or by their path for a file's
 * top-level code. A frame has the line being run. A fiber's stack goes on into whoever resumed it. */
#ifndef SM_SAMPLING_ZEND_WALKER_H
#define SM_SAMPLING_ZEND_WALKER_H

#include "model/profile.h"
#include "sampling/zend_layout.h"

typedef enum sm_zend_style {
    /* Built-ins are frames, without a file. The root of a cut stack is `[truncated]`. */
    SM_ZEND_NATIVE,
    /* Built-ins and activities are left out, and the root of a cut stack is `excimer_truncated`. A function's
     * `module` is its class, its `link_name` is PHP's name for it, and its `column` is 1 if it is a closure.
     */
    SM_ZEND_EXCIMER
} sm_zend_style;

/* What the engine does without a call of its own: the frames `[gc]` and `[compile]`. */
typedef enum sm_zend_activity { SM_ZEND_GC, SM_ZEND_COMPILE, SM_ZEND_ACTIVITIES } sm_zend_activity;

/* A thread of PHP. Addresses are in its process, and those that are not known are 0. */
typedef struct sm_zend_thread {
    sm_memory memory;
    sm_zend_layout layout;
    sm_address executor_globals;
    sm_address frameless_functions; /* the array that zend_flf_functions points to, from PHP 8.4 */

    /* Either a word for each activity: 0, or one more than the address of the call that set it off. */
    sm_address activity_callers;
    /* Or a byte for each, which is not 0 meanwhile. The activity is then charged to the innermost call. */
    sm_address activity_flags[SM_ZEND_ACTIVITIES];

    /* Only in our own process: PHP's interrupt flag. Raising it makes a loop of plain arithmetic store its
     * line, which it otherwise keeps in a register. */
    void *interrupt;
    bool is_paused; /* it cannot run during the walk, since it is the one that walks */
} sm_zend_thread;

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

/* The stack of one frame that stands for whatever was cut off. */
sm_status sm_zend_truncated_stack(sm_profile *profile, sm_zend_style style, sm_stack_id *stack);

/* Roughly the memory that it holds, without the profile's. */
size_t sm_zend_walker_size_bytes(const sm_zend_walker *walker);

#endif
