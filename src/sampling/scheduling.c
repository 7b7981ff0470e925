/* From Linux 6.12 a thread that asks for a short time slice pre-empts those with longer ones. Earlier kernels
 * ignore the request. */
#include "sampling/scheduling.h"

#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_SLICE_NS = 100000, POLICY_NORMAL = 0 };

/* The kernel's struct sched_attr, which the C library declares only from 2.41. */
typedef struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
} scheduling;

void sm_thread_wake_promptly(void)
{
    /* With slack, our timer would fire together with the application's, just as its sleeps end. */
    prctl(PR_SET_TIMERSLACK, 1);
    /* A hardened systemd service forbids the call, and by default kills a process that makes it. */
    if (prctl(PR_GET_SECCOMP) != 0)
        return;
    scheduling now = {0};
    if (syscall(SYS_sched_getattr, 0, &now, sizeof now, 0) != 0 || now.policy != POLICY_NORMAL)
        return;
    now.runtime_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &now, 0);
}
