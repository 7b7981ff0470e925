/* Of a thread's files in /proc, `schedstat` is the cheapest, and changes whenever the thread gets or leaves a
 * core, and at the kernel's ticks while it has one. So the others are read only after it has changed
 * (benchmark: php-attach). A thread that has woken and is waiting for a core is thus still taken to be
 * asleep. */
#include "record/attach/thread_state.h"

#include <sched.h>
#include <unistd.h>

#include "base/number.h"
#include "sampling/procfs.h"

enum { LINE_BYTES = 1024, STATUS_BYTES = 8192 };

bool sm_state_reader_open(sm_state_reader *reader, int process, pid_t tid)
{
    *reader = (sm_state_reader){.stat = sm_procfs_open_of_thread(process, tid, "stat")};
    if (reader->stat < 0)
        return false;
    /* We can do without these. */
    reader->schedstat = sm_procfs_open_of_thread(process, tid, "schedstat");
    reader->status = sm_procfs_open_of_thread(process, tid, "status");
    return true;
}

void sm_state_reader_close(sm_state_reader *reader)
{
    const int files[] = {reader->stat, reader->schedstat, reader->status};
    for (size_t i = 0; i < SM_COUNT(files); i++) {
        if (files[i] >= 0)
            close(files[i]);
    }
}

/* "CPU_NS WAIT_NS TURNS". Gives false if it is known to be as before. */
static bool read_schedstat(sm_state_reader *reader)
{
    char bytes[LINE_BYTES];
    sm_slice rest = sm_slice_trim(sm_procfs_reread(reader->schedstat, bytes, sizeof bytes)), first, last;
    uint64_t cpu_ns, turns;
    if (!sm_slice_cut_last(&rest, ' ', &last) || !sm_slice_next(&rest, ' ', &first) ||
        !sm_parse_u64(first, &cpu_ns) || !sm_parse_u64(last, &turns) || !turns)
        return true;
    bool has_changed = cpu_ns != reader->cpu_ns || turns != reader->turns;
    reader->cpu_ns = cpu_ns;
    reader->turns = turns;
    return has_changed;
}

/* A thread has a core if it has been given one once more often than it has left one. */
static sm_thread_state count_switches(const sm_state_reader *reader)
{
    char bytes[STATUS_BYTES];
    sm_slice status = sm_procfs_reread(reader->status, bytes, sizeof bytes);
    uint64_t switches = sm_procfs_status_number(status, "\nvoluntary_ctxt_switches:") +
                        sm_procfs_status_number(status, "\nnonvoluntary_ctxt_switches:");
    return reader->turns == switches + 1 ? SM_THREAD_ON_CORE : SM_THREAD_RUNNABLE;
}

bool sm_state_reader_read(sm_state_reader *reader)
{
    if (!read_schedstat(reader)) {
        /* Had it been running on our core, we would have made it leave. */
        if (reader->state == SM_THREAD_RUNNABLE && reader->core == sched_getcpu())
            reader->state = SM_THREAD_QUEUED;
        return reader->state != SM_THREAD_ASLEEP;
    }
    char bytes[LINE_BYTES];
    sm_slice stat = sm_procfs_reread(reader->stat, bytes, sizeof bytes);
    reader->has_ended = !stat.size;
    reader->state = sm_thread_state_parse(stat);
    if (reader->state == SM_THREAD_ASLEEP)
        return true;
    reader->core = sm_thread_core_parse(stat);
    if (!reader->turns)
        reader->state = SM_THREAD_ON_CORE; /* the best guess, without a CPU clock */
    else if (reader->core != sched_getcpu())
        reader->state = count_switches(reader);
    return true;
}
