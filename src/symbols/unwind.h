/* Unwinding a copy of a stack: from one frame's registers, by the rule for its address, to its caller's.
 * Rules never change, so any number of threads can use them. unwind_rules.h makes them. */
#ifndef SM_SYMBOLS_UNWIND_H
#define SM_SYMBOLS_UNWIND_H

#include <elfutils/libdw.h>

#include "base/error.h"
#include "base/slice.h"

/* Registers have DWARF's numbers. Two more hold the address of the code and the canonical frame address,
 * which is the caller's stack pointer. */
enum { SM_REGISTER_PC = 32, SM_REGISTER_CFA, SM_REGISTERS };

typedef struct sm_architecture {
    unsigned elf_machine;
    uint8_t stack_pointer, frame_pointer, return_address;
    uint8_t register_count;
    uint64_t kept_by_calls; /* a bit for each register */
    uint64_t address_mask;  /* arm64 signs return addresses in the other bits */
} sm_architecture;

extern const sm_architecture sm_x86_64, sm_arm64;

/* How to get a register of the caller: `base` plus `offset`, or else by an expression. */
typedef struct sm_unwind_value {
    const Dwarf_Op *expression; /* NULL if there is none */
    int32_t offset;
    uint8_t target, base, expression_size;
    bool is_in_memory; /* the result is where the value was saved */
} sm_unwind_value;

typedef struct sm_unwind_rule {
    sm_unwind_value frame_address;
    uint32_t count;
    bool is_outermost;
    bool is_signal;            /* the caller was interrupted, and made no call */
    bool saves_return_address; /* otherwise that is still in its register */
    bool padding;              /* always zero, since rules are compared as bytes */
    sm_unwind_value values[];
} sm_unwind_rule;

typedef struct sm_unwinder {
    const sm_architecture *architecture;
    uint64_t registers[SM_REGISTERS];
    uint64_t known; /* a bit for each register */
    sm_slice stack;
    uint64_t stack_address;
} sm_unwinder;

typedef enum sm_unwind_step {
    SM_UNWIND_CALLER,
    SM_UNWIND_DONE,  /* that was the outermost frame */
    SM_UNWIND_SHORT, /* the caller is beyond the end of the copy */
    SM_UNWIND_LOST   /* there may be a caller, but it cannot be found */
} sm_unwind_step;

/* Without a rule it follows the frame pointer, which JIT compilers keep. A step need not lead up the stack,
 * so the caller must bound their number. */
sm_unwind_step sm_unwind(sm_unwinder *unwinder, const sm_unwind_rule *rule);

#endif
