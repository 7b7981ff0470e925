/* The unwind rules of a binary, from its .eh_frame or .debug_frame. One thread may use it at a time. */
#ifndef SM_SYMBOLS_UNWIND_RULES_H
#define SM_SYMBOLS_UNWIND_RULES_H

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* It starts zeroed. */
typedef struct sm_unwind_rules {
    bool is_open;
    Dwarf_CFI *eh_frame, *debug_frame;
    /* A binary has only a few hundred distinct rules, which then stay in the processor's cache. */
    sm_pool distinct;
    SM_VEC(const sm_unwind_rule *) aligned; /* by row of those */
    sm_arena arena;
} sm_unwind_rules;

/* Asks libdw, which is slow, so keep the answer. It lives as long as `rules` and `binary`, and is NULL if
 * there is none. */
sm_status sm_unwind_rules_find(sm_unwind_rules *rules, sm_binary *binary, const sm_architecture *architecture,
                               uint64_t address, const sm_unwind_rule **rule);
/* Call it before sm_binary_fini(). */
void sm_unwind_rules_fini(sm_unwind_rules *rules);

#endif
