/* Finds the built-in function that has just returned.
 *
 * Before PHP 8.4, and in compiled code after it, an interrupt is noticed only once the built-in's frame is
 * gone. Reading the call from the caller's opcodes costs nothing between samples, unlike a hook on calls. */
#ifndef SM_PHP_BUILTIN_H
#define SM_PHP_BUILTIN_H

#include <php.h>
#include <stdbool.h>

/* Whether a frame of PHP code points at one of its own opcodes. The JIT does not always store it. */
static inline bool sm_call_has_opline(const zend_execute_data *call)
{
    const zend_op_array *code = &call->func->op_array;
    return (uintptr_t)call->opline - (uintptr_t)code->opcodes < code->last * sizeof(zend_op);
}

/* The built-in that the opcode before the current one called. `caller` is a frame of PHP code at a safe
 * point. NULL if there was none, or if it was called through a variable. */
const zend_function *sm_builtin_just_called(const zend_execute_data *caller);

#endif
