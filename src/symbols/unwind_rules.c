/* libdw gives every rule as an expression. Nearly all are a register and an offset, and are kept as that. */
#include "symbols/unwind_rules.h"

#include <dwarf.h>

static bool is_small(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

/* What cannot be used gets a base that is never known. */
static sm_unwind_value value_of(const Dwarf_Op *ops, size_t count, bool is_lasting, bool is_in_memory)
{
    if (count && ops[count - 1].atom == DW_OP_stack_value) {
        is_in_memory = false;
        count--;
    }
    sm_unwind_value value = {.base = SM_REGISTERS, .is_in_memory = is_in_memory};
    if (count == 1 && ops->atom == DW_OP_regx && ops->number < SM_REGISTER_PC) {
        value = (sm_unwind_value){.base = (uint8_t)ops->number};
    } else if (count == 1 && ops->atom == DW_OP_bregx && ops->number < SM_REGISTER_PC &&
               is_small(ops->number2)) {
        value.base = (uint8_t)ops->number;
        value.offset = (int32_t)ops->number2;
    } else if (count && ops->atom == DW_OP_call_frame_cfa &&
               (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst && is_small(ops[1].number)))) {
        value.base = SM_REGISTER_CFA;
        value.offset = count == 1 ? 0 : (int32_t)ops[1].number;
    } else if (count && is_lasting && count <= UINT8_MAX) {
        value.expression = ops;
        value.expression_size = (uint8_t)count;
    }
    return value;
}

/* `rule` is zeroed, and has room for every register. */
static bool translate(Dwarf_Frame *frame, const sm_architecture *a, sm_unwind_rule *rule)
{
    Dwarf_Op few[3], *ops;
    size_t count;
    int return_address = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
    if (return_address < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0)
        return false;
    /* A register and an offset are kept in the frame, which is about to go. */
    rule->frame_address = value_of(ops, count, count > 1 || (count && ops->atom != DW_OP_bregx), false);
    for (int number = 0; number < a->register_count; number++) {
        bool is_return = number == a->return_address;
        if (!is_return && !rule->is_signal && !(a->kept_by_calls >> number & 1) && number != a->stack_pointer)
            continue;
        if (dwarf_frame_register(frame, is_return ? return_address : number, few, &ops, &count) != 0)
            return false;
        /* Others that are undefined count as unchanged: some versions of libdw say that of rbx. */
        rule->is_outermost |= is_return && !count && ops;
        sm_unwind_value value = value_of(ops, count, ops != few, true);
        value.target = (uint8_t)number;
        bool is_usual = number == a->stack_pointer && value.base == SM_REGISTER_CFA && !value.offset &&
                        !value.is_in_memory;
        if (count && !is_usual)
            rule->values[rule->count++] = value;
        rule->saves_return_address |= is_return && count;
    }
    return true;
}

static sm_status keep(sm_unwind_rules *rules, const sm_unwind_rule *wanted, const sm_unwind_rule **rule)
{
    sm_slice bytes = {(const char *)wanted, sizeof *wanted + wanted->count * sizeof *wanted->values};
    uint32_t row;
    SM_TRY(sm_pool_intern(&rules->distinct, bytes, &row));
    if (row == rules->aligned.count) {
        void *copy = sm_arena_array(&rules->arena, bytes.size);
        SM_TRY(copy ? SM_VEC_PUSH(&rules->aligned, memcpy(copy, bytes.at, bytes.size)) : SM_ERR_MEMORY);
    }
    *rule = rules->aligned.at[row];
    return SM_OK;
}

void sm_unwind_rules_open(sm_unwind_rules *rules, const sm_binary *binary)
{
    GElf_Ehdr header;
    if (!binary->files.count || !gelf_getehdr(binary->files.at[0], &header))
        return;
    rules->elf_machine = header.e_machine;
    rules->eh_frame = binary->code ? dwarf_getcfi_elf(binary->code) : NULL;
    rules->debug_frame = binary->dwarf ? dwarf_getcfi(binary->dwarf) : NULL;
}

/* A rule with room for every register. */
typedef union draft {
    sm_unwind_rule rule;
    char room[sizeof(sm_unwind_rule) + SM_REGISTERS * sizeof(sm_unwind_value)];
} draft;

sm_status sm_unwind_rules_find(sm_unwind_rules *rules, const sm_architecture *architecture, uint64_t address,
                               const sm_unwind_rule **rule)
{
    *rule = NULL;
    Dwarf_Frame *frame;
    if (rules->elf_machine != architecture->elf_machine ||
        (dwarf_cfi_addrframe(rules->eh_frame, address, &frame) != 0 &&
         dwarf_cfi_addrframe(rules->debug_frame, address, &frame) != 0))
        return SM_OK;
    draft d = {.room = ""};
    bool is_known = translate(frame, architecture, &d.rule);
    free(frame);
    return is_known ? keep(rules, &d.rule, rule) : SM_OK;
}

static void add_saved(sm_unwind_rule *rule, uint8_t target, int32_t offset)
{
    rule->values[rule->count++] =
        (sm_unwind_value){NULL, offset, target, SM_REGISTER_CFA, .is_in_memory = true};
}

/* Some linkers write no rules for stubs, and arm64's kernel none for the code that a signal handler returns
 * to. That finds x0 to x30, sp and pc on the stack, within a siginfo_t and a ucontext_t. */
sm_status sm_unwind_rules_improvise(sm_unwind_rules *rules, sm_binary *binary,
                                    const sm_architecture *architecture, uint64_t address,
                                    const sm_unwind_rule **rule)
{
    enum { FIRST_SAVED_AT = 312 };
    bool is_x86 = architecture == &sm_x86_64;
    draft d = {.room = ""};
    d.rule.frame_address = (sm_unwind_value){.base = architecture->stack_pointer, .offset = is_x86 ? 8 : 0};
    const sm_symbol *symbol;
    *rule = NULL;
    SM_TRY(sm_binary_symbol(binary, address, &symbol));
    if (symbol && symbol->is_stub) {
        if ((d.rule.saves_return_address = is_x86))
            add_saved(&d.rule, architecture->return_address, -8);
        return keep(rules, &d.rule, rule);
    }
    SM_TRY(sm_binary_symbol(binary, address + 1, &symbol));
    if (is_x86 || !symbol || strcmp(symbol->name, "__kernel_rt_sigreturn") != 0)
        return SM_OK;
    d.rule.is_signal = d.rule.saves_return_address = true;
    for (int number = 0; number <= SM_REGISTER_PC; number++)
        add_saved(&d.rule, (uint8_t)number, FIRST_SAVED_AT + 8 * number);
    return keep(rules, &d.rule, rule);
}

void sm_unwind_rules_fini(sm_unwind_rules *rules)
{
    if (rules->eh_frame)
        dwarf_cfi_end(rules->eh_frame);
    sm_pool_fini(&rules->distinct);
    SM_VEC_FINI(&rules->aligned);
    sm_arena_fini(&rules->arena);
}
