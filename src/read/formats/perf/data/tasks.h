/* The threads and processes of a recording as time goes on: what each is called, and what it has mapped. */
#ifndef SM_READ_FORMATS_PERF_DATA_TASKS_H
#define SM_READ_FORMATS_PERF_DATA_TASKS_H

#include "read/formats/perf/data/maps.h"
#include "read/formats/perf/data/modules.h"
#include "read/formats/perf/data/time_order.h"

/* It is followed by zeros. */
typedef struct sm_perf_comm {
    char text[16];
} sm_perf_comm;

typedef struct sm_perf_process {
    sm_perf_maps *maps;
    sm_perf_module *jit; /* of its code that has no file */
    int32_t jit_pid;     /* whose that is: after a fork, at first the parent's */
    uint32_t threads;    /* that are known and have not ended */
} sm_perf_process;

typedef struct sm_perf_thread {
    sm_perf_comm comm;
    int32_t pid;
    uint32_t process; /* a position among those */
    bool has_comm, is_live;
} sm_perf_thread;

enum { SM_PERF_ENDED_PROCESSES = 256 };

/* Set the first group, and zero the rest. */
typedef struct sm_perf_tasks {
    sm_perf_modules *modules;
    const sm_perf_header *header;
    int64_t recorded_ns;     /* see sm_mapped_file */
    const char *kernel_list; /* see sm_recorded_kernel's `copy` */

    sm_id_map by_tid, by_pid; /* a position, plus one */
    SM_VEC(sm_perf_thread) threads;
    SM_VEC(sm_perf_process) processes;
    /* A process still gets samples just after its end, so its maps go only when many others have ended. */
    uint32_t ended[SM_PERF_ENDED_PROCESSES], ended_count;
    sm_perf_maps *kernel_maps;
    sm_perf_module *kernel;
    bool has_seen_exec;
    sm_pool anchors;
} sm_perf_tasks;

/* Applies a record of any type but a sample or a context switch. */
sm_status sm_perf_tasks_apply(sm_perf_tasks *tasks, const sm_perf_timed *timed);

/* For sm_perf_tasks_find(). */
sm_status sm_perf_tasks_add(sm_perf_tasks *tasks, int32_t pid, int32_t tid, sm_perf_thread **thread);

/* Hot. It adds one that is not known. The thread moves when another is added. */
static inline sm_status sm_perf_tasks_find(sm_perf_tasks *tasks, int32_t pid, int32_t tid,
                                           sm_perf_thread **thread)
{
    uint32_t number = sm_id_map_get(&tasks->by_tid, (uint32_t)tid);
    if (SM_UNLIKELY(!number || tasks->threads.at[number - 1].pid != pid))
        return sm_perf_tasks_add(tasks, pid, tid, thread);
    *thread = &tasks->threads.at[number - 1];
    return SM_OK;
}

void sm_perf_tasks_fini(sm_perf_tasks *tasks);

#endif
