/* Applying unwind rules. Memory is only the copy of the stack. */
#include "symbols/unwind.h"

#include <dwarf.h>

#include "base/number.h"

#define BIT(number) (UINT64_C(1) << (number))

/* rbx, rbp and r12 to r15; x19 to x29. */
const sm_architecture sm_x86_64 = {EM_X86_64, 7, 6, 16, 17, BIT(3) | BIT(6) | UINT64_C(0xf) << 12,
                                   UINT64_MAX};
const sm_architecture sm_arm64 = {EM_AARCH64, 31, 29, 30, 32, UINT64_C(0x7ff) << 19, BIT(48) - 1};

enum { MAX_DEPTH = 16, MAX_FRAME_BYTES = 1 << 20 };

static inline bool load(const sm_unwinder *u, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - u->stack_address;
    if (offset >= u->stack.size || u->stack.size - offset < sizeof *value)
        return false;
    memcpy(value, u->stack.at + offset, sizeof *value);
    return true;
}

static inline bool add_to_register(const sm_unwinder *u, uint64_t number, uint64_t offset, uint64_t *value)
{
    if (number >= SM_REGISTERS || !(u->known & BIT(number)))
        return false;
    *value = u->registers[number] + offset;
    return true;
}

static bool combine(unsigned operation, uint64_t *a, uint64_t b)
{
    int order = SM_ORDER((int64_t)*a, (int64_t)b);
    const struct {
        unsigned operation;
        uint64_t result;
    } results[] = {{DW_OP_and, *a & b},
                   {DW_OP_or, *a | b},
                   {DW_OP_xor, *a ^ b},
                   {DW_OP_plus, *a + b},
                   {DW_OP_minus, *a - b},
                   {DW_OP_mul, *a * b},
                   {DW_OP_shl, b < 64 ? *a << b : 0},
                   {DW_OP_shr, b < 64 ? *a >> b : 0},
                   {DW_OP_eq, order == 0},
                   {DW_OP_ne, order != 0},
                   {DW_OP_lt, order < 0},
                   {DW_OP_le, order <= 0},
                   {DW_OP_gt, order > 0},
                   {DW_OP_ge, order >= 0}};
    for (size_t i = 0; i < SM_COUNT(results); i++) {
        if (results[i].operation == operation) {
            *a = results[i].result;
            return true;
        }
    }
    return false;
}

/* `stack[*depth]` is the top, and there is room for one more. */
static bool operate(const sm_unwinder *u, const Dwarf_Op *op, uint64_t *stack, size_t *depth)
{
    uint64_t *top = &stack[*depth];
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return add_to_register(u, op->atom - (unsigned)DW_OP_breg0, op->number, &stack[++*depth]);
    bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
    if (is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)) {
        stack[++*depth] = is_literal ? op->atom - (unsigned)DW_OP_lit0 : op->number;
        return true;
    }
    switch (op->atom) {
    case DW_OP_bregx:
        return add_to_register(u, op->number, op->number2, &stack[++*depth]);
    case DW_OP_call_frame_cfa:
        return add_to_register(u, SM_REGISTER_CFA, 0, &stack[++*depth]);
    case DW_OP_deref:
        return *depth && load(u, *top, top);
    case DW_OP_plus_uconst:
        return *depth && combine(DW_OP_plus, top, op->number);
    case DW_OP_dup:
        top[1] = *top;
        return (*depth)++;
    case DW_OP_drop:
        return (*depth)--;
    default:
        return (*depth)-- > 1 && combine(op->atom, top - 1, *top);
    }
}

/* Stubs, signal frames and functions that align their stack need these. It takes no branches, so it ends. */
static bool evaluate(const sm_unwinder *u, const sm_unwind_value *how, uint64_t *value)
{
    uint64_t stack[MAX_DEPTH + 1] = {0};
    size_t depth = 0;
    for (size_t i = 0; i < how->expression_size; i++) {
        if (depth == MAX_DEPTH || !operate(u, &how->expression[i], stack, &depth))
            return false;
    }
    *value = stack[depth];
    return depth;
}

static inline bool work_out(const sm_unwinder *u, const sm_unwind_value *how, uint64_t *value)
{
    return SM_UNLIKELY(how->expression)
               ? evaluate(u, how, value)
               : add_to_register(u, how->base, (uint64_t)(int64_t)how->offset, value);
}

static sm_unwind_step fail_at(const sm_unwinder *u, uint64_t frame_end)
{
    return frame_end - 1 - (u->stack_address + u->stack.size) < MAX_FRAME_BYTES ? SM_UNWIND_SHORT
                                                                                : SM_UNWIND_LOST;
}

static sm_unwind_step return_to(sm_unwinder *u, uint64_t address, uint64_t stack_pointer)
{
    const sm_architecture *a = u->architecture;
    address &= a->address_mask;
    if (!address ||
        (address == u->registers[SM_REGISTER_PC] && stack_pointer <= u->registers[a->stack_pointer]))
        return SM_UNWIND_LOST;
    u->registers[SM_REGISTER_PC] = address;
    u->registers[a->stack_pointer] = stack_pointer;
    u->known |= BIT(SM_REGISTER_PC) | BIT(a->stack_pointer);
    /* On x86-64 the return address has the number by which expressions know rip. */
    if (a == &sm_x86_64) {
        u->registers[a->return_address] = address;
        u->known |= BIT(a->return_address);
    }
    return SM_UNWIND_CALLER;
}

/* A frame starts with its caller's frame pointer and its return address. */
static sm_unwind_step follow_frame_pointer(sm_unwinder *u)
{
    const sm_architecture *a = u->architecture;
    uint64_t frame, address;
    if (!add_to_register(u, a->frame_pointer, 0, &frame))
        return SM_UNWIND_LOST;
    if (!frame)
        return SM_UNWIND_DONE;
    if (frame < u->registers[a->stack_pointer] || frame % 8 || !load(u, frame + 8, &address) ||
        !load(u, frame, &u->registers[a->frame_pointer]))
        return fail_at(u, frame + 16);
    u->known = BIT(a->frame_pointer);
    sm_unwind_step step = return_to(u, address, frame + 16);
    /* On arm64 those two can lie anywhere in the frame, so the stack pointer is only known to be above. */
    u->known &= a == &sm_arm64 ? ~BIT(a->stack_pointer) : UINT64_MAX;
    return step;
}

/* Without the stack pointer: the frame pointer points to where the rule says that its old value is saved. */
static bool find_frame_by_pointer(sm_unwinder *u, const sm_unwind_rule *rule)
{
    const sm_architecture *a = u->architecture;
    for (uint32_t i = 0; i < rule->count && !(u->known & BIT(a->stack_pointer)); i++) {
        const sm_unwind_value *how = &rule->values[i];
        if (how->target == a->frame_pointer && how->base == SM_REGISTER_CFA && how->is_in_memory)
            return add_to_register(u, a->frame_pointer, (uint64_t) - (int64_t)how->offset,
                                   &u->registers[SM_REGISTER_CFA]);
    }
    return false;
}

sm_unwind_step sm_unwind(sm_unwinder *u, const sm_unwind_rule *rule)
{
    if (!rule)
        return follow_frame_pointer(u);
    if (rule->is_outermost)
        return SM_UNWIND_DONE;
    const sm_architecture *a = u->architecture;
    uint64_t *registers = u->registers, values[SM_REGISTERS], found = 0;
    if (!work_out(u, &rule->frame_address, &registers[SM_REGISTER_CFA]) && !find_frame_by_pointer(u, rule))
        return SM_UNWIND_LOST;
    u->known |= BIT(SM_REGISTER_CFA);
    uint64_t known = u->known & (a->kept_by_calls | BIT(a->return_address));
    for (uint32_t i = 0; i < rule->count; i++) {
        const sm_unwind_value *how = &rule->values[i];
        uint64_t *value = &values[how->target];
        bool is_known = work_out(u, how, value);
        /* Compilers do not say when a register has been popped again. */
        if (is_known && how->is_in_memory && SM_UNLIKELY(!load(u, *value, value))) {
            if (*value < u->stack_address && a->kept_by_calls & BIT(how->target))
                continue;
            is_known = false;
        }
        known &= ~BIT(how->target);
        found |= (uint64_t)is_known << how->target;
    }
    uint64_t stack_pointer =
        found & BIT(a->stack_pointer) ? values[a->stack_pointer] : registers[SM_REGISTER_CFA];
    for (uint64_t rest = found & ~BIT(a->stack_pointer) & ~BIT(SM_REGISTER_PC); rest; rest &= rest - 1)
        registers[__builtin_ctzll(rest)] = values[__builtin_ctzll(rest)];
    known |= found;
    u->known = known;
    if (SM_UNLIKELY(found & BIT(SM_REGISTER_PC)))
        return return_to(u, values[SM_REGISTER_PC], stack_pointer);
    u->known &= ~BIT(a->return_address);
    if (!(known & BIT(a->return_address)))
        return fail_at(u, registers[SM_REGISTER_CFA]);
    /* So a goroutine's stack ends. */
    return registers[a->return_address] ? return_to(u, registers[a->return_address], stack_pointer)
                                        : SM_UNWIND_DONE;
}
