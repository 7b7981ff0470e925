/* The ordered pipeline.
 *
 * No thread waits for its turn to join: it leaves its finished job in the slot and takes another, and
 * whichever thread finishes the oldest job joins all that are ready. Free slots are reused newest first,
 * so a thread mostly keeps one buffer, warm in its own cache. */
#include "base/pipeline.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>

/* bench/serial-share tells the steps apart by these functions. */
#define STEP __attribute__((noinline))

enum { MAX_SLOTS = 2 * SM_MAX_THREADS };

typedef struct job {
    uint64_t number;
    bool ready;
    sm_status status;
    sm_error error;
} job;

typedef struct run {
    const sm_pipeline *pipeline;
    size_t slot_count;
    atomic_int *spare;

    pthread_mutex_t claiming; /* guards the next group; may be held while a pipe is read */
    uint64_t claimed;
    bool all_claimed;
    pthread_t helpers[SM_MAX_THREADS];
    size_t helper_count;

    pthread_mutex_t state; /* guards the rest */
    pthread_cond_t slot_freed;
    size_t free_slots[MAX_SLOTS];
    size_t free_count;
    uint64_t joined;
    bool joining;
    const job *failed;
    job jobs[];
} run;

unsigned sm_pipeline_threads(unsigned requested)
{
    cpu_set_t cores;
    if (!requested)
        requested = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
    return requested < SM_MAX_THREADS ? requested : SM_MAX_THREADS;
}

size_t sm_pipeline_slots(unsigned threads)
{
    return threads == 1 ? 1 : 2 * (size_t)threads;
}

static void *help(void *argument);

/* A thread that cannot be started only makes the run slower. */
static void start_helper(run *r)
{
    if (r->helper_count + 1 >= r->pipeline->threads)
        return;
    if (atomic_fetch_sub(r->spare, 1) > 0 && pthread_create(&r->helpers[r->helper_count], NULL, help, r) == 0)
        r->helper_count++;
    else
        ++*r->spare;
}

static bool take_slot(run *r, size_t *slot)
{
    pthread_mutex_lock(&r->state);
    while (!r->free_count && !r->failed)
        pthread_cond_wait(&r->slot_freed, &r->state);
    bool taken = !r->failed;
    if (taken)
        *slot = r->free_slots[--r->free_count];
    pthread_mutex_unlock(&r->state);
    return taken;
}

STEP static bool claim(run *r, size_t *slot)
{
    ++*r->spare;
    pthread_mutex_lock(&r->claiming);
    bool claimed = !r->all_claimed && take_slot(r, slot);
    --*r->spare;
    if (claimed) {
        job *j = &r->jobs[*slot];
        j->number = r->claimed++;
        j->status = r->pipeline->claim(r->pipeline->context, *slot, &r->all_claimed, &j->error);
        r->all_claimed |= j->status != SM_OK;
        if (!r->all_claimed)
            start_helper(r);
    }
    pthread_mutex_unlock(&r->claiming);
    return claimed;
}

static job *next_to_join(run *r)
{
    for (size_t slot = 0; slot < r->slot_count && !r->failed; slot++) {
        if (r->jobs[slot].ready && r->jobs[slot].number == r->joined)
            return &r->jobs[slot];
    }
    return NULL;
}

STEP static void hand_in(run *r, job *finished)
{
    pthread_mutex_lock(&r->state);
    finished->ready = true;
    for (job *j; !r->joining && (j = next_to_join(r));) {
        size_t slot = (size_t)(j - r->jobs);
        r->joining = true;
        pthread_mutex_unlock(&r->state);
        if (!j->status && r->pipeline->join)
            j->status = r->pipeline->join(r->pipeline->context, slot, &j->error);
        pthread_mutex_lock(&r->state);
        r->joining = j->ready = false;
        r->joined++;
        r->free_slots[r->free_count++] = slot;
        if (j->status)
            r->failed = j;
        pthread_cond_signal(&r->slot_freed);
    }
    pthread_mutex_unlock(&r->state);
}

STEP static void work_until_done(run *r)
{
    for (size_t slot; claim(r, &slot);) {
        job *j = &r->jobs[slot];
        if (!j->status && r->pipeline->work)
            j->status = r->pipeline->work(r->pipeline->context, slot, &j->error);
        hand_in(r, j);
    }
    ++*r->spare;
}

static void *help(void *argument)
{
    work_until_done(argument);
    return NULL;
}

sm_status sm_pipeline_run(const sm_pipeline *pipeline, sm_error *error)
{
    return sm_pipeline_run_in_pool(pipeline, NULL, error);
}

sm_status sm_pipeline_run_in_pool(const sm_pipeline *pipeline, atomic_int *spare, sm_error *error)
{
    atomic_int own_pool = (int)pipeline->threads - 1;
    size_t slot_count = sm_pipeline_slots(pipeline->threads);
    run *r = calloc(1, sizeof *r + slot_count * sizeof(job));
    if (!r)
        return SM_ERR_MEMORY;
    r->pipeline = pipeline;
    r->spare = spare ? spare : &own_pool;
    r->slot_count = r->free_count = slot_count;
    for (size_t i = 0; i < slot_count; i++)
        r->free_slots[i] = slot_count - 1 - i;
    pthread_mutex_init(&r->claiming, NULL);
    pthread_mutex_init(&r->state, NULL);
    pthread_cond_init(&r->slot_freed, NULL);

    /* Once this returns nothing more can be claimed, so no more helpers start. */
    work_until_done(r);
    for (size_t i = 0; i < r->helper_count; i++)
        pthread_join(r->helpers[i], NULL);
    --*r->spare;

    sm_status status = r->failed ? r->failed->status : SM_OK;
    if (status)
        *error = r->failed->error;
    pthread_cond_destroy(&r->slot_freed);
    pthread_mutex_destroy(&r->state);
    pthread_mutex_destroy(&r->claiming);
    free(r);
    return status;
}
