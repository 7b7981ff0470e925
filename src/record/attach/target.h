/* The target of an attachment: the PHP threads of a process and of all processes below it, as they come and
 * go. For a pool of workers, that process is the master. */
#ifndef SM_RECORD_ATTACH_TARGET_H
#define SM_RECORD_ATTACH_TARGET_H

#include "base/warnings.h"
#include "record/attach/thread.h"
#include "sampling/procfs.h"

typedef struct sm_attached_process {
    pid_t pid;
    int folder; /* in /proc */
    sm_engine engine;
    SM_VEC(sm_attached_thread) threads; /* those that run PHP */
    unsigned failures;                  /* scans in a row that could not read it */
} sm_attached_process;

/* It starts zeroed. */
typedef struct sm_target {
    pid_t pid;
    SM_VEC(sm_attached_process) processes; /* parents first */
    bool has_ended;                        /* the process `pid` has */
    sm_warnings warnings;

    sm_profile *profile;
    sm_pids tids, children;
    sm_status failure; /* the last scan's best reason for finding no PHP */
    sm_error reason;
    bool has_warned;
} sm_target;

/* Fails unless there is a PHP thread. Stacks go to `profile`, which is borrowed. Call sm_target_fini()
 * whether or not this succeeds. */
sm_status sm_target_open(sm_target *target, pid_t pid, sm_profile *profile, sm_error *error);
void sm_target_fini(sm_target *target);

/* Finds new processes and threads, and closes those that have ended or are lost. */
sm_status sm_target_scan(sm_target *target);

#endif
