/* Allocators that count, and fail on request. */
#include "failing_heap.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

_Atomic long allocations_to_failure, live_blocks;

static bool fails(void)
{
    if (--allocations_to_failure)
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(name, parameters, arguments, is_new)               \
    void *__real_##name parameters, *__wrap_##name parameters;  \
    void *__wrap_##name parameters                              \
    {                                                           \
        void *block = fails() ? NULL : __real_##name arguments; \
        live_blocks += block && (is_new);                       \
        return block;                                           \
    }

WRAP(malloc, (size_t size), (size), true)
WRAP(calloc, (size_t count, size_t size), (count, size), true)
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size), !old)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), true)
WRAP(strdup, (const char *text), (text), true)
WRAP(realpath, (const char *path, char *to), (path, to), !to)

int __real_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    int failure = fails() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    live_blocks += !failure;
    return failure;
}

void __real_free(void *block);
void __wrap_free(void *block);
void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}
