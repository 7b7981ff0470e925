/* The unwind rules of a binary, from its .eh_frame or .debug_frame. One thread may use it at a time,
 * while another uses the binary. */
#ifndef SM_SYMBOLS_UNWIND_RULES_H
#define SM_SYMBOLS_UNWIND_RULES_H

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* It starts zeroed. */
typedef struct sm_unwind_rules {
    unsigned elf_machine;
    Dwarf_CFI *eh_frame, *debug_frame;
    /* A binary has only a few hundred distinct rules, which then stay in the processor's cache. */
    sm_pool distinct;
    SM_VEC(const sm_unwind_rule *) aligned; /* by row of those */
    sm_arena arena;
} sm_unwind_rules;

/* It uses the binary. */
void sm_unwind_rules_open(sm_unwind_rules *rules, const sm_binary *binary);

/* Asks libdw, which is slow, so keep the answer. It lives as long as `rules` and their binary, and is NULL if
 * there is none. */
sm_status sm_unwind_rules_find(sm_unwind_rules *rules, const sm_architecture *architecture, uint64_t address,
                               const sm_unwind_rule **rule);
/* Failing that: the rule of a stub, or of the return from a signal handler. It uses the binary. */
sm_status sm_unwind_rules_improvise(sm_unwind_rules *rules, sm_binary *binary,
                                    const sm_architecture *architecture, uint64_t address,
                                    const sm_unwind_rule **rule);

/* Call it before sm_binary_fini(). */
void sm_unwind_rules_fini(sm_unwind_rules *rules);

#endif
