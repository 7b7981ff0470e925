/* Where a 64-bit PHP keeps what a stack walk needs. */
#ifndef SM_SAMPLING_ZEND_LAYOUT_H
#define SM_SAMPLING_ZEND_LAYOUT_H

#include "sampling/memory.h"

/* What differs between versions: offsets in bytes, named after PHP's own fields. */
typedef struct sm_zend_layout {
    uint16_t vm_stack_top; /* in zend_executor_globals: the start of an sm_zend_vm */
    uint16_t T, last_var, last, opcodes, filename, line_start; /* in zend_op_array */
    uint16_t generator_execute_data, generator_parent; /* in zend_generator; the latter is node.parent */
} sm_zend_layout;

/* The layout of the PHP whose headers are included. */
#define SM_ZEND_LAYOUT_OF_HEADERS                                                        \
    {                                                                                    \
        offsetof(zend_executor_globals, vm_stack_top), offsetof(zend_op_array, T),       \
            offsetof(zend_op_array, last_var), offsetof(zend_op_array, last),            \
            offsetof(zend_op_array, opcodes), offsetof(zend_op_array, filename),         \
            offsetof(zend_op_array, line_start), offsetof(zend_generator, execute_data), \
            offsetof(zend_generator, node.parent)                                        \
    }

/* The rest is the same from PHP 8.1 to 8.5. The extension checks it against PHP's headers as it is compiled.
 */

/* Part of zend_executor_globals. */
typedef struct sm_zend_vm {
    sm_address vm_stack_top, vm_stack_end, vm_stack;
    uint64_t vm_stack_page_size;
    sm_address current_execute_data;
} sm_zend_vm;

/* The start of a zend_execute_data: one call. Its arguments and variables follow, in slots. */
typedef struct sm_zend_call {
    sm_address opline, call, return_value, func, object;
    uint32_t info, num_args;
    sm_address prev_execute_data;
} sm_zend_call;

/* The start of a zend_function. */
typedef struct sm_zend_function {
    uint8_t type, arg_flags[3];
    uint32_t fn_flags;
    sm_address function_name, scope, prototype;
    uint32_t num_args;
} sm_zend_function;

typedef struct sm_zend_op {
    sm_address handler;
    uint32_t op1, op2, result, extended_value, lineno;
    uint8_t opcode, operand_types[3];
} sm_zend_op;

/* The text follows, and then a NUL. */
typedef struct sm_zend_string {
    uint32_t refcount, type_info;
    uint64_t h, len;
} sm_zend_string;

/* A zval. */
typedef struct sm_zend_value {
    sm_address pointer;
    uint8_t type, rest[7];
} sm_zend_value;

/* The start of a HashTable, and one of its entries. */
typedef struct sm_zend_table {
    uint32_t refcount, type_info, flags, nTableMask;
    sm_address arData;
    uint32_t nNumUsed;
} sm_zend_table;

typedef struct sm_zend_bucket {
    sm_zend_value val;
    uint64_t h;
    sm_address key;
} sm_zend_bucket;

enum {
    SM_ZEND_SLOT_BYTES = 16,
    SM_ZEND_SLOT_TYPE_AT = 8,
    SM_ZEND_CALL_SLOTS = 5,
    SM_ZEND_CLASS_NAME_AT = 8,
    SM_ZEND_CLASS_METHODS_AT = 64,

    SM_ZEND_INTERNAL_FUNCTION = 1,
    SM_ZEND_USER_FUNCTION = 2,
    SM_ZEND_EVAL_CODE = 4,

    SM_ZEND_IS_NULL = 1,
    SM_ZEND_IS_STRING = 6,
    SM_ZEND_IS_OBJECT = 8,
    SM_ZEND_TYPE_MASK = 0xf,

    SM_ZEND_ACC_CALL_VIA_TRAMPOLINE = 1 << 18,
    SM_ZEND_ACC_CLOSURE = 1 << 22,
    SM_ZEND_ACC_FAKE_CLOSURE = 1 << 23,

    SM_ZEND_CALL_TOP = 1 << 17,
    SM_ZEND_CALL_ALLOCATED = 1 << 18,
    SM_ZEND_CALL_CLOSURE = 1 << 22,
    SM_ZEND_CALL_GENERATOR = 1 << 24,

    SM_ZEND_IS_CONST = 1,

    SM_ZEND_DO_FCALL = 60,
    SM_ZEND_RETURN = 62,
    SM_ZEND_INCLUDE_OR_EVAL = 73,
    SM_ZEND_DO_ICALL = 129,
    SM_ZEND_DO_UCALL = 130,
    SM_ZEND_DO_FCALL_BY_NAME = 131,
    SM_ZEND_CHECK_UNDEF_ARGS = 199,
    SM_ZEND_FRAMELESS_ICALL_0 = 204, /* from PHP 8.4 */
    SM_ZEND_FRAMELESS_ICALL_3 = 207
};

#endif
