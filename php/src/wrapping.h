/* Putting a function of ours around a built-in. Only those built-ins are slowed, where PHP's observers would
 * slow every call. */
#ifndef SM_PHP_WRAPPING_H
#define SM_PHP_WRAPPING_H

#include <php.h>

#include "base/slice.h"

typedef struct sm_wrapped sm_wrapped;

typedef struct sm_wrapper {
    /* In lower case, with spaces between: `function`, `class::method`, or `class::*` for all but those in
     * `except` and those that begin with `_`. A method stands for those of built-in subclasses too. */
    const char *names;
    void (*call)(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS);
    /* The rest is for `call`. */
    int variant;
    const char *text;
    const char *except; /* names of methods, each between spaces */
} sm_wrapper;

struct sm_wrapped {
    zif_handler handler; /* the built-in's own */
    const sm_wrapper *wrapper;
};

/* For MINIT and MSHUTDOWN. */
void sm_wrapping_startup(void);
void sm_wrapping_shutdown(void);

/* Wraps those that exist and are not wrapped yet. The rows must last. */
void sm_wrap(const sm_wrapper *wrappers, size_t count);

/* An argument, from 0, or a null if it was left out. A method's object comes first, so that `mysqli::query`
 * is like `mysqli_query`. */
static inline zval *sm_argument(zend_execute_data *call, uint32_t position)
{
    bool is_method = Z_TYPE(call->This) == IS_OBJECT;
    if (is_method && !position)
        return &call->This;
    position += !is_method;
    zval *argument =
        position <= ZEND_CALL_NUM_ARGS(call) ? ZEND_CALL_ARG(call, position) : &EG(uninitialized_zval);
    ZVAL_DEREF(argument);
    return argument;
}

/* NULL unless it is one. */
static inline zend_object *sm_object_of(const zval *value)
{
    return Z_TYPE_P(value) == IS_OBJECT ? Z_OBJ_P(value) : NULL;
}

/* Empty unless it is a string. */
static inline sm_slice sm_text_of(const zval *value)
{
    return Z_TYPE_P(value) == IS_STRING ? (sm_slice){Z_STRVAL_P(value), Z_STRLEN_P(value)} : SM_SLICE("");
}

#endif
