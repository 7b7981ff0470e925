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

static sm_status keep(sm_unwind_rules *rules, const sm_unwind_rule *draft, const sm_unwind_rule **rule)
{
    sm_slice bytes = {(const char *)draft, sizeof *draft + draft->count * sizeof *draft->values};
    uint32_t row;
    SM_TRY(sm_pool_intern(&rules->distinct, bytes, &row));
    if (row == rules->aligned.count) {
        void *copy = sm_arena_array(&rules->arena, bytes.size);
        SM_TRY(copy ? SM_VEC_PUSH(&rules->aligned, memcpy(copy, bytes.at, bytes.size)) : SM_ERR_MEMORY);
    }
    *rule = rules->aligned.at[row];
    return SM_OK;
}

static void open_rules(sm_unwind_rules *rules, const sm_binary *binary, const sm_architecture *architecture)
{
    GElf_Ehdr header;
    rules->is_open = true;
    if (!binary->files.count || !gelf_getehdr(binary->files.at[0], &header) ||
        header.e_machine != architecture->elf_machine)
        return;
    rules->eh_frame = binary->code ? dwarf_getcfi_elf(binary->code) : NULL;
    rules->debug_frame = binary->dwarf ? dwarf_getcfi(binary->dwarf) : NULL;
}

static void add_saved(sm_unwind_rule *rule, uint8_t target, int32_t offset)
{
    rule->values[rule->count++] =
        (sm_unwind_value){NULL, offset, target, SM_REGISTER_CFA, .is_in_memory = true};
}

/* Some linkers write no rules for stubs, and arm64's kernel none for the code that a signal handler returns
 * to. That finds x0 to x30, sp and pc on the stack, within a siginfo_t and a ucontext_t. */
static sm_status improvise(sm_binary *binary, const sm_architecture *a, uint64_t address,
                           sm_unwind_rule *rule, bool *is_known)
{
    enum { FIRST_SAVED_AT = 312 };
    const sm_symbol *symbol;
    SM_TRY(sm_binary_symbol(binary, address, &symbol));
    rule->frame_address = (sm_unwind_value){.base = a->stack_pointer, .offset = a == &sm_x86_64 ? 8 : 0};
    if ((*is_known = symbol && symbol->is_stub) && (rule->saves_return_address = a == &sm_x86_64))
        add_saved(rule, a->return_address, -8);
    if (*is_known || a != &sm_arm64)
        return SM_OK;
    SM_TRY(sm_binary_symbol(binary, address + 1, &symbol));
    *is_known = rule->is_signal = rule->saves_return_address =
        symbol && strcmp(symbol->name, "__kernel_rt_sigreturn") == 0;
    for (uint8_t number = 0; *is_known && number <= SM_REGISTER_PC; number++)
        add_saved(rule, number, FIRST_SAVED_AT + 8 * number);
    return SM_OK;
}

sm_status sm_unwind_rules_find(sm_unwind_rules *rules, sm_binary *binary, const sm_architecture *architecture,
                               uint64_t address, const sm_unwind_rule **rule)
{
    *rule = NULL;
    if (!rules->is_open)
        open_rules(rules, binary, architecture);
    sm_unwind_rule *draft = calloc(1, sizeof *draft + SM_REGISTERS * sizeof *draft->values);
    if (!draft)
        return SM_ERR_MEMORY;
    Dwarf_Frame *frame;
    sm_status status = SM_OK;
    bool is_known = false;
    if (dwarf_cfi_addrframe(rules->eh_frame, address, &frame) == 0 ||
        dwarf_cfi_addrframe(rules->debug_frame, address, &frame) == 0) {
        is_known = translate(frame, architecture, draft);
        free(frame);
    } else {
        status = improvise(binary, architecture, address, draft, &is_known);
    }
    status = status || !is_known ? status : keep(rules, draft, rule);
    free(draft);
    return status;
}

void sm_unwind_rules_fini(sm_unwind_rules *rules)
{
    if (rules->eh_frame)
        dwarf_cfi_end(rules->eh_frame);
    sm_pool_fini(&rules->distinct);
    SM_VEC_FINI(&rules->aligned);
    sm_arena_fini(&rules->arena);
}
