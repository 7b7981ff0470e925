/* process_vm_readv(), which a process may always aim at itself. */
#include "sampling/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

enum { READS_PER_CALL = 8 };

static bool call_kernel(sm_memory *memory, const struct iovec *to, const struct iovec *from, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += to[i].iov_len;
    ssize_t done = count ? process_vm_readv(memory->pid, to, count, from, count, 0) : 0;
    if (done != (ssize_t)size)
        memory->failure = done < 0 ? errno : EFAULT;
    return done == (ssize_t)size;
}

bool sm_memory_read_all(sm_memory *memory, const sm_memory_read *reads, size_t count)
{
    struct iovec to[READS_PER_CALL], from[READS_PER_CALL];
    size_t queued = 0;
    for (const sm_memory_read *read = reads; read < reads + count; read++) {
        void *source = (void *)(uintptr_t)read->from; // NOLINT(performance-no-int-to-ptr)
        if (!read->size)
            continue;
        if (sm_memory_is_mapped(memory, read->from, read->size)) {
            memcpy(read->to, source, read->size);
            continue;
        }
        to[queued] = (struct iovec){read->to, read->size};
        from[queued++] = (struct iovec){source, read->size};
        if (queued == READS_PER_CALL && !call_kernel(memory, to, from, queued))
            return false;
        queued %= READS_PER_CALL;
    }
    return call_kernel(memory, to, from, queued);
}
