/* Processes and threads as labels. Their names can come after their samples, so those are added last. */
#ifndef SM_READ_FORMATS_PERFETTO_TASKS_H
#define SM_READ_FORMATS_PERFETTO_TASKS_H

#include "read/formats/perfetto/fields.h"

/* Where a value comes from. What is unknown is SM_NULL, or no string. */
typedef struct sm_perfetto_origin {
    int64_t pid, tid, cpu;
    sm_string_id heap, counter;
} sm_perfetto_origin;

typedef struct sm_perfetto_task_names {
    SM_DICT(int64_t) ids;
    SM_VEC(sm_string_id) names;
} sm_perfetto_task_names;

/* Zeroed, it is empty. */
typedef struct sm_perfetto_tasks {
    sm_perfetto_task_names processes, threads;
    SM_DICT(sm_perfetto_origin) origins;
    SM_VEC(sm_labels_id) labels_of_origin;
} sm_perfetto_tasks;

/* What a ThreadDescriptor tells its sequence. */
typedef struct sm_perfetto_thread {
    int64_t pid, tid, reference_ns; /* each may be SM_NULL */
} sm_perfetto_thread;

sm_status sm_perfetto_read_process_tree(sm_perfetto_context *context, sm_perfetto_tasks *tasks,
                                        sm_slice tree);
sm_status sm_perfetto_read_thread(sm_perfetto_context *context, sm_perfetto_tasks *tasks, sm_slice descriptor,
                                  sm_perfetto_thread *thread);
/* Leaves `*thread` alone unless the track is a thread's. */
sm_status sm_perfetto_read_track(sm_perfetto_context *context, sm_perfetto_tasks *tasks, sm_slice descriptor,
                                 sm_perfetto_thread *thread);

/* Labels without the names. */
sm_status sm_perfetto_labels(sm_sink *sink, sm_perfetto_tasks *tasks, const sm_perfetto_origin *origin,
                             sm_labels_id *labels);
/* Adds the names to the labels of all sums and events. */
sm_status sm_perfetto_name_tasks(sm_sink *sink, const sm_perfetto_tasks *tasks);

void sm_perfetto_tasks_fini(sm_perfetto_tasks *tasks);

#endif
