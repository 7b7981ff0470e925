/* Asking the kernel for huge pages. */
#include "base/huge_pages.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_BYTES = 4 * 1024 * 1024 };

void *sm_huge_pages_offer(void *block)
{
    size_t size = malloc_usable_size(block);
    if (size < LEAST_BYTES)
        return block;
    /* Advice on only a part of the block's mapping would split it, and realloc() would then have to copy. */
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - before, before + size, MADV_HUGEPAGE);
    return block;
}
