/* Finding the byte that tells whether PHP's garbage collector is running.
 *
 * PHP does not export it. It lies between the bytes that the exported gc_enabled() and gc_protected() return,
 * so its address is read from their machine code. */
#ifndef SM_RECORD_ATTACH_GC_FLAG_H
#define SM_RECORD_ATTACH_GC_FLAG_H

#include "sampling/memory.h"

typedef enum sm_instruction_set { SM_X86_64, SM_ARM64, SM_OTHER_INSTRUCTIONS } sm_instruction_set;

typedef struct sm_gc_getters {
    sm_instruction_set instructions;
    bool is_zts;
    sm_address gc_enabled, gc_protected;
} sm_gc_getters;

/* The byte's address, or with ZTS its offset in a thread's resources. 0 if the code is not as expected. */
sm_address sm_gc_flag_find(sm_memory *memory, sm_gc_getters getters);

#endif
