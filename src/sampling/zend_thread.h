/* A thread of PHP, as a sampler sees it. */
#ifndef SM_SAMPLING_ZEND_THREAD_H
#define SM_SAMPLING_ZEND_THREAD_H

#include "base/slice.h"
#include "base/vec.h"
#include "sampling/zend_layout.h"

/* What the engine does without a call of its own: the frames `[gc]` and `[compile]`. */
typedef enum sm_zend_activity { SM_ZEND_GC, SM_ZEND_COMPILE, SM_ZEND_ACTIVITIES } sm_zend_activity;

/* The name of a frame that is to go below the call at this address. */
typedef struct sm_zend_mark {
    sm_address call;
    sm_slice name;
} sm_zend_mark;

typedef SM_VEC(sm_zend_mark) sm_zend_marks;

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
    const char *root;           /* if not NULL, the name of a frame above all others */
    const sm_zend_marks *marks; /* optional; they must not change during a walk */
    /* For a paused thread, if not 0: a number that changes whenever code may take the address of other code.
     */
    uint64_t code_epoch;
    bool is_paused; /* it cannot run during the walk, since it is the one that walks */
} sm_zend_thread;

#endif
