/* Reading the memory of a running thread, in this process or another. The thread is never stopped, and an
 * address that it has given back is a failed read, not a crash. */
#ifndef SM_SAMPLING_MEMORY_H
#define SM_SAMPLING_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

typedef uint64_t sm_address;

/* For an address of our own process. */
static inline const void *sm_memory_in_place(sm_address at)
{
    return (const void *)(uintptr_t)at; // NOLINT(performance-no-int-to-ptr)
}

typedef struct sm_address_range {
    sm_address begin, end;
} sm_address_range;

static inline bool sm_range_holds(sm_address_range range, sm_address from, size_t size)
{
    return from >= range.begin && from < range.end && size <= range.end - from;
}

enum { SM_MAX_MAPPED_RANGES = 32 };

/* Parts of our own process that are known to stay mapped. Another thread may add to them. */
typedef struct sm_mapped_memory {
    sm_address_range ranges[SM_MAX_MAPPED_RANGES];
    _Atomic size_t count;
} sm_mapped_memory;

static inline bool sm_mapped_memory_holds(const sm_mapped_memory *mapped, sm_address from, size_t size)
{
    for (size_t i = 0, count = mapped->count; i < count; i++) {
        if (sm_range_holds(mapped->ranges[i], from, size))
            return true;
    }
    return false;
}

typedef struct sm_memory {
    pid_t pid;
    const sm_mapped_memory *mapped; /* optional: what is read without a system call */
    int failure; /* the errno of the last read that failed: EFAULT, ESRCH, or EPERM without permission */
} sm_memory;

typedef struct sm_memory_read {
    sm_address from;
    void *to;
    size_t size;
} sm_memory_read;

/* The smallest page: memory is mapped, or not, in at least this much. */
enum { SM_MEMORY_PAGE_BYTES = 4096 };

static inline bool sm_memory_is_mapped(const sm_memory *memory, sm_address from, size_t size)
{
    return memory->mapped && sm_mapped_memory_holds(memory->mapped, from, size);
}

/* Makes the reads in order, with as few system calls as can be: one costs about as much as two more reads.
 * False unless every byte was read. */
bool sm_memory_read_all(sm_memory *memory, const sm_memory_read *reads, size_t count);

/* As many of `size` bytes as lie in the page of the first. */
static inline size_t sm_memory_within_page(sm_address from, size_t size)
{
    size_t left = SM_MEMORY_PAGE_BYTES - from % SM_MEMORY_PAGE_BYTES;
    return size < left ? size : left;
}

static inline bool sm_memory_read_one(sm_memory *memory, sm_address from, void *to, size_t size)
{
    if (sm_memory_is_mapped(memory, from, size))
        return memcpy(to, sm_memory_in_place(from), size);
    return sm_memory_read_all(memory, &(sm_memory_read){from, to, size}, 1);
}

#endif
