/* Following whether another process's thread sleeps, has a core or waits for one, and its CPU time. */
#ifndef SM_RECORD_ATTACH_THREAD_STATE_H
#define SM_RECORD_ATTACH_THREAD_STATE_H

#include <sys/types.h>

#include "sampling/cpu_meter.h"

typedef struct sm_state_reader {
    /* What the last reading found. */
    sm_thread_state state;
    uint64_t cpu_ns; /* it can be a few milliseconds behind; 0 if the kernel does not tell */
    bool has_ended;

    uint64_t turns; /* how often it has been given a core */
    int core;       /* the last one */
    int stat, schedstat, status;
} sm_state_reader;

/* `process` is its folder in /proc. On failure errno says why, and there is nothing to close. */
bool sm_state_reader_open(sm_state_reader *reader, int process, pid_t tid);
void sm_state_reader_close(sm_state_reader *reader);

/* Hot. Gives whether the thread can have run since the reading before. If not, that took one system call. */
bool sm_state_reader_read(sm_state_reader *reader);

#endif
