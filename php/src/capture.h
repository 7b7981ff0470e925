/* Turns the running PHP stack into a stack of a profile.
 *
 * Functions are named `func`, `Class::method`, `{closure:/file.php(12)}`, or by their path for a file's
 * top-level code. A frame has the line being run. A fiber's stack goes on into whoever resumed it. */
#ifndef SM_PHP_CAPTURE_H
#define SM_PHP_CAPTURE_H

#include <php.h>

#include "model/profile.h"
#include "timer.h"

typedef enum sm_capture_style {
    /* Built-ins are frames, without a file. The root of a cut stack is `[truncated]`. */
    SM_CAPTURE_NATIVE,
    /* Built-ins are left out, and the root of a cut stack is `excimer_truncated`. A function's `module` is
     * its class, its `link_name` is PHP's name for it, and its `column` is 1 if it is a closure. */
    SM_CAPTURE_EXCIMER
} sm_capture_style;

/* What tells PHP functions apart. The address of an op_array does not: it is reused once freed. */
typedef struct sm_code_key {
    zend_string *name, *class_name, *file; /* each may be NULL */
    uint32_t line, is_closure;
} sm_code_key;

typedef struct sm_capture_level {
    sm_code_key code;
    uint32_t line;
    sm_stack_id stack;
} sm_capture_level;

/* Zero it and fill in the first three fields. */
typedef struct sm_capture {
    sm_profile *profile; /* borrowed; call sm_capture_fini() before changing it */
    sm_capture_style style;
    uint32_t max_depth; /* keeps the innermost max_depth + 1 calls; 0 keeps all */

    SM_DICT(sm_code_key) codes; /* holds a reference to each string, so that no address is reused */
    SM_VEC(sm_function_id) function_of_code;
    SM_VEC(const zend_execute_data *) calls; /* scratch, leaf first */
    SM_VEC(sm_capture_level) path;           /* the previous stack, root first */
    sm_stack_id path_root;
    size_t text_bytes;
} sm_capture;

/* The stack now; SM_STACK_ROOT if no PHP code is running. In a timer's callback pass its tick, which
 * tells whether the time went to a built-in; elsewhere pass NULL. It never uses PHP's allocator, so an
 * allocation hook may call it. Fails only when memory is out. */
sm_status sm_capture_stack(sm_capture *capture, const sm_tick *tick, sm_stack_id *stack);

/* The stack of one frame that stands for whatever was cut off. */
sm_status sm_capture_truncated(sm_capture *capture, sm_stack_id *stack);

/* Drops the caches, which refer to the request's strings: call it before each request ends (RSHUTDOWN at the
 * latest), and not from an allocation hook. The profile is untouched, and the capture can be used again. */
void sm_capture_fini(sm_capture *capture);

/* Roughly the memory held by the caches and by the profile's dictionaries. Cheap enough for each sample. */
size_t sm_capture_size_bytes(const sm_capture *capture);

#endif
