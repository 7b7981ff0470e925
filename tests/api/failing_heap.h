/* Stands between the library and the allocator, by way of the linker's --wrap. */
#ifndef SM_TESTS_FAILING_HEAP_H
#define SM_TESTS_FAILING_HEAP_H

/* Each allocation counts this down, and the one that brings it to 0 fails. */
extern _Atomic long allocations_to_failure;
extern _Atomic long live_blocks;

#endif
