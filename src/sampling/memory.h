/* Reading the memory of a running thread, in this process or another. The thread is never stopped, and an
 * address that it has given back is a failed read, not a crash. */
#ifndef SM_SAMPLING_MEMORY_H
#define SM_SAMPLING_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef uint64_t sm_address;

typedef struct sm_address_range {
    sm_address begin, end;
} sm_address_range;

enum { SM_MEMORY_MAPPED_RANGES = 3 };

typedef struct sm_memory {
    pid_t pid;
    /* Only in our own process: what is known to stay mapped, and so is read without a system call. */
    sm_address_range mapped[SM_MEMORY_MAPPED_RANGES];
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
    for (const sm_address_range *range = memory->mapped; range < memory->mapped + SM_MEMORY_MAPPED_RANGES;
         range++) {
        if (from >= range->begin && from < range->end && size <= range->end - from)
            return true;
    }
    return false;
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
    return sm_memory_read_all(memory, &(sm_memory_read){from, to, size}, 1);
}

#endif
