/* Time slices and affinity. From Linux 6.12 a thread that asks for a short slice pre-empts those with longer
 * ones. Earlier kernels ignore the request. */
#include "sampling/scheduling.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampling/procfs.h"

enum { SHORTEST_SLICE_NS = 100000, POLICY_NORMAL = 0 };

/* The kernel's struct sched_attr, which the C library declares only from 2.41. */
typedef struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
} scheduling;

/* A hardened systemd service forbids these calls, and by default kills a process that makes one. The filters
 * of containers allow them, or just make them fail. */
static bool may_schedule(void)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    char bytes[sizeof "systemd" - 1];
    sm_slice first_program = sm_procfs_read(AT_FDCWD, "/proc/1/comm", bytes, sizeof bytes);
    return first_program.size && !sm_slice_is(first_program, "systemd");
}

void sm_thread_wake_promptly(void)
{
    /* With slack, our timer would fire together with the application's, just as its sleeps end. */
    prctl(PR_SET_TIMERSLACK, 1);
    scheduling now = {0};
    if (!may_schedule() || syscall(SYS_sched_getattr, 0, &now, sizeof now, 0) != 0 ||
        now.policy != POLICY_NORMAL)
        return;
    now.runtime_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &now, 0);
}

void sm_thread_find_cores(cpu_set_t *cores)
{
    if (!may_schedule() || sched_getaffinity(0, sizeof *cores, cores) != 0 || CPU_COUNT(cores) < 2)
        CPU_ZERO(cores);
}

void sm_thread_leave_core(const cpu_set_t *cores)
{
    cpu_set_t others = *cores;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (CPU_COUNT(&others))
        sched_setaffinity(0, sizeof others, &others);
}
