/* The stacks that a thread has had when it walked itself. A loop of queries has the same few again and again,
 * and finding one by a hash of its calls takes a fifth of naming them (bench/php-requests). */
#ifndef SM_SAMPLING_ZEND_STACK_MEMO_H
#define SM_SAMPLING_ZEND_STACK_MEMO_H

#include "sampling/zend_frameworks.h"

enum { SM_ZEND_MEMO_ARGUMENTS = 7 };

/* What the same calls can differ in: the zvals that hold their hooks' names. */
typedef struct sm_zend_chain {
    uint64_t count;
    sm_address arguments[SM_ZEND_MEMO_ARGUMENTS];
} sm_zend_chain;

/* Starts zeroed. */
typedef struct sm_zend_stack_memo {
    SM_DICT(uint64_t) chain_hashes, stack_hashes;
    SM_VEC(sm_zend_chain) chains;
    SM_VEC(sm_stack_id) stacks;
    uint64_t hash; /* of the chain that was last looked for; 0 if its stack depends on more */
} sm_zend_stack_memo;

bool sm_zend_stack_memo_find(sm_zend_stack_memo *memo, const sm_zend_thread *thread,
                             const sm_zend_calls *calls, sm_stack_id *stack);
/* For the calls that were just not found, and that `frameworks` has labelled since. */
sm_status sm_zend_stack_memo_add(sm_zend_stack_memo *memo, const sm_zend_frameworks *frameworks,
                                 sm_stack_id stack);

void sm_zend_stack_memo_fini(sm_zend_stack_memo *memo);
size_t sm_zend_stack_memo_size_bytes(const sm_zend_stack_memo *memo);

#endif
