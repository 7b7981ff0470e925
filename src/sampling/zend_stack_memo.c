/* The thread is paused and in this process, so its memory is read in place. */
#include "sampling/zend_stack_memo.h"

/* A function's address can come to be another closure's, so its name and class count too. */
static uint64_t hash_chain(const sm_zend_thread *thread, const sm_zend_calls *calls)
{
    const sm_address *callers = calls->activity_callers;
    if (!thread->is_paused || !thread->code_epoch || (thread->marks && thread->marks->count) ||
        callers[SM_ZEND_GC] || callers[SM_ZEND_COMPILE])
        return 0;
    uint64_t hash = sm_hash_u64(thread->code_epoch * 2 + calls->is_cut) ^ (uintptr_t)thread->root;
    uint32_t flags = 0;
    for (const sm_zend_call_copy *c = calls->list.at; c < calls->list.at + calls->list.count; c++) {
        const sm_zend_function *function = sm_memory_in_place(c->call.func);
        bool is_internal = function->type == SM_ZEND_INTERNAL_FUNCTION;
        /* In PHP code, a built-in without a frame may or may not be running. */
        if (!is_internal && c == calls->list.at)
            return 0;
        flags |= function->fn_flags;
        hash = sm_hash_u64(hash ^ (is_internal ? c->call.func : c->call.opline)) ^ function->function_name;
        hash = sm_hash_u64(hash + c->at) ^ function->scope;
    }
    return flags & SM_ZEND_ACC_CALL_VIA_TRAMPOLINE ? 0 : hash;
}

static uint64_t hash_stack(uint64_t hash, const sm_zend_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++) {
        const sm_zend_value *value = sm_memory_in_place(chain->arguments[i]);
        const sm_zend_string *text =
            value->type == SM_ZEND_IS_STRING ? sm_memory_in_place(value->pointer) : NULL;
        hash = sm_hash_u64(hash) ^ (text ? sm_hash_bytes(text + 1, text->len) : 0);
    }
    return hash;
}

bool sm_zend_stack_memo_find(sm_zend_stack_memo *memo, const sm_zend_thread *thread,
                             const sm_zend_calls *calls, sm_stack_id *stack)
{
    memo->hash = hash_chain(thread, calls);
    uint32_t row = memo->hash ? SM_DICT_FIND(&memo->chain_hashes, &memo->hash) : SM_DICT_MISSING;
    if (row != SM_DICT_MISSING)
        row = SM_DICT_FIND(&memo->stack_hashes, &(uint64_t){hash_stack(memo->hash, &memo->chains.at[row])});
    if (row != SM_DICT_MISSING)
        *stack = memo->stacks.at[row];
    return row != SM_DICT_MISSING;
}

sm_status sm_zend_stack_memo_add(sm_zend_stack_memo *memo, const sm_zend_frameworks *frameworks,
                                 sm_stack_id stack)
{
    if (!memo->hash || frameworks->has_unnamed || frameworks->named.count > SM_ZEND_MEMO_ARGUMENTS)
        return SM_OK;
    sm_zend_chain chain = {.count = frameworks->named.count};
    for (size_t i = 0; i < chain.count; i++)
        chain.arguments[i] = frameworks->named.at[i].argument;
    uint32_t row;
    SM_TRY(SM_VEC_COVER(&memo->chains, (size_t)memo->chain_hashes.count + 1));
    SM_TRY(SM_VEC_COVER(&memo->stacks, (size_t)memo->stack_hashes.count + 1));
    SM_TRY(SM_DICT_INTERN(&memo->chain_hashes, &memo->hash, &row));
    memo->chains.at[row] = chain;
    SM_TRY(SM_DICT_INTERN(&memo->stack_hashes, &(uint64_t){hash_stack(memo->hash, &chain)}, &row));
    memo->stacks.at[row] = stack;
    return SM_OK;
}

void sm_zend_stack_memo_fini(sm_zend_stack_memo *memo)
{
    SM_DICT_FINI(&memo->chain_hashes);
    SM_DICT_FINI(&memo->stack_hashes);
    SM_VEC_FINI(&memo->chains);
    SM_VEC_FINI(&memo->stacks);
}

size_t sm_zend_stack_memo_size_bytes(const sm_zend_stack_memo *memo)
{
    return SM_DICT_BYTES(&memo->chain_hashes) + SM_DICT_BYTES(&memo->stack_hashes) +
           memo->chains.count * sizeof(sm_zend_chain) + memo->stacks.count * sizeof(sm_stack_id);
}
