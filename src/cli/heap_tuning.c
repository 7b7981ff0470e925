/* Page faults and TLB misses are a third of a short run (see the flame benchmark). So all threads share one
 * heap that is never given back, and its first stretch is offered huge pages. It is only address space
 * until it is used. */
#include "cli/heap_tuning.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 * 1024 * 1024,
    STRETCH_BYTES = 64 * 1024 * 1024,
    SMALL_RUN_BYTES = 1024 * 1024, /* stays on small pages, so that a small input clears no huge one */
    USUAL_MMAP_MAX = 65536
};

void sm_tune_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_BYTES);
    mallopt(M_MMAP_MAX, 0);
    char *stretch = malloc(STRETCH_BYTES);
    mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
    if (!stretch)
        return;
    size_t skipped = SMALL_RUN_BYTES + -((uintptr_t)stretch + SMALL_RUN_BYTES) % HUGE_PAGE_BYTES;
    madvise(stretch + skipped, STRETCH_BYTES - 2 * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    free(stretch);
}
