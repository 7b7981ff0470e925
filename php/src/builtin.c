/* Reads a finished call from opcodes: INIT_FCALL usleep, SEND_VAL 5, DO_ICALL. */
#include "builtin.h"

static bool ends_call(const zend_op *op)
{
    return op->opcode == ZEND_DO_ICALL || op->opcode == ZEND_DO_UCALL || op->opcode == ZEND_DO_FCALL ||
           op->opcode == ZEND_DO_FCALL_BY_NAME || op->opcode == ZEND_CALLABLE_CONVERT;
}

static bool begins_call(const zend_op *op)
{
    switch (op->opcode) {
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME:
    case ZEND_INIT_METHOD_CALL:
    case ZEND_INIT_STATIC_METHOD_CALL:
    case ZEND_INIT_DYNAMIC_CALL:
    case ZEND_INIT_USER_CALL:
#if PHP_VERSION_ID >= 80400
    case ZEND_INIT_PARENT_PROPERTY_HOOK_CALL:
#endif
    case ZEND_NEW:
        return true;
    default:
        return false;
    }
}

/* Calls within the arguments nest like brackets. */
static const zend_op *find_beginning(const zend_op *first, const zend_op *end)
{
    size_t open = 1;
    for (const zend_op *op = end; op > first;) {
        op--;
        if (ends_call(op))
            open++;
        else if (begins_call(op) && --open == 0)
            return op;
    }
    return NULL;
}

/* The compiler stores the forms of a name that it looks up in the literals that follow it. */
static void *find_literal(const HashTable *table, const zval *literal)
{
    return zend_hash_find_ptr(table, Z_STR_P(literal));
}

static const zend_function *find_callee(const zend_execute_data *caller, const zend_op *op)
{
    const zend_function *function;
    const zend_class_entry *class;
    switch (op->opcode) {
    case ZEND_INIT_FCALL:
        return find_literal(EG(function_table), RT_CONSTANT(op, op->op2));
    case ZEND_INIT_FCALL_BY_NAME:
        return find_literal(EG(function_table), RT_CONSTANT(op, op->op2) + 1);
    case ZEND_INIT_NS_FCALL_BY_NAME:
        function = find_literal(EG(function_table), RT_CONSTANT(op, op->op2) + 1);
        return function ? function : find_literal(EG(function_table), RT_CONSTANT(op, op->op2) + 2);
    case ZEND_INIT_METHOD_CALL:
    case ZEND_INIT_STATIC_METHOD_CALL:
        /* The call site caches its last class and method. Temporary functions are never put there. */
        return op->op2_type == IS_CONST ? caller->run_time_cache[op->result.num / sizeof(void *) + 1] : NULL;
    case ZEND_NEW:
        class = op->op1_type == IS_CONST ? find_literal(EG(class_table), RT_CONSTANT(op, op->op1) + 1) : NULL;
        return class ? class->constructor : NULL;
    default:
        return NULL;
    }
}

const zend_function *sm_builtin_just_called(const zend_execute_data *caller)
{
    const zend_op *first = caller->func->op_array.opcodes;
    if (!sm_call_has_opline(caller) || caller->opline == first || !ends_call(caller->opline - 1))
        return NULL;
    const zend_op *beginning = find_beginning(first, caller->opline - 1);
    const zend_function *callee = beginning ? find_callee(caller, beginning) : NULL;
    return callee && callee->type == ZEND_INTERNAL_FUNCTION ? callee : NULL;
}
