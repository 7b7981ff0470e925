/* A parallel loop. */
#include "base/parallel.h"

#include "base/vec.h"

typedef struct loop {
    sm_status (*work)(void *context, size_t part);
    void *context;
    size_t next, count;
    size_t *part_of_slot;
} loop;

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    loop *l = context;
    l->part_of_slot[slot] = l->next++;
    *last = l->next == l->count;
    return SM_OK;
}

static sm_status run_part(void *context, size_t slot, sm_error *error)
{
    const loop *l = context;
    error->message[0] = '\0';
    return l->work(l->context, l->part_of_slot[slot]);
}

sm_status sm_parallel_for(unsigned threads, size_t count, sm_status (*work)(void *context, size_t part),
                          void *context)
{
    if (!count)
        return SM_OK;
    threads = sm_pipeline_threads(threads);
    loop l = {work, context, 0, count, SM_NEW_ARRAY(size_t, sm_pipeline_slots(threads))};
    sm_error unused;
    sm_status status = l.part_of_slot
                           ? sm_pipeline_run(&(sm_pipeline){&l, threads, claim, run_part, NULL}, &unused)
                           : SM_ERR_MEMORY;
    free(l.part_of_slot);
    return status;
}
