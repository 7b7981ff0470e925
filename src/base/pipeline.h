/* An ordered pipeline: the one way in which the project uses threads.
 *
 * Each job passes through three steps while it occupies a slot:
 *
 *     claim (one at a time, in order) -> work (in parallel) -> join (one at a time, in order)
 *
 * Results therefore never depend on the number of threads. The caller keeps its own state for each slot.
 * Threads start only when there is a second job, and all have ended when the run returns. */
#ifndef SM_BASE_PIPELINE_H
#define SM_BASE_PIPELINE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum { SM_MAX_THREADS = 64 };

typedef struct sm_pipeline {
    void *context;
    unsigned threads; /* 1 to SM_MAX_THREADS, the caller's included */
    /* Chooses the slot's next job, and sets `*last` if no other will follow. */
    sm_status (*claim)(void *context, size_t slot, bool *last, sm_error *error);
    sm_status (*work)(void *context, size_t slot, sm_error *error); /* may be NULL */
    sm_status (*join)(void *context, size_t slot, sm_error *error); /* may be NULL */
} sm_pipeline;

/* The thread count to use for a request; 0 asks for one on each core that the process may use. */
unsigned sm_pipeline_threads(unsigned requested);

/* How many slots a run uses. Spare ones let a thread go on while an earlier job is unfinished. */
size_t sm_pipeline_slots(unsigned threads);

/* Returns the failure of the earliest job that has one. */
sm_status sm_pipeline_run(const sm_pipeline *pipeline, sm_error *error);

/* For pipelines that run inside each other's jobs and share one pool of threads. `*spare` counts the threads
 * that may still start. One that has nothing to do, or waits for a slot, gives its place to any other run.
 * With NULL this is sm_pipeline_run(). */
sm_status sm_pipeline_run_in_pool(const sm_pipeline *pipeline, atomic_int *spare, sm_error *error);

#endif
