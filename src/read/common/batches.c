/* A reader's batches, on the pipeline. */
#include "read/common/batches.h"

#include "base/pipeline.h"
#include "read/shard.h"

typedef struct slot {
    void *batch;
    sm_shard shard;
} slot;

typedef struct run {
    const sm_batches *batches;
    sm_sink *sink;
    slot *slots;
} run;

static void free_batch(const sm_batches *batches, slot *s)
{
    if (s->batch && batches->batch_fini)
        batches->batch_fini(s->batch);
    free(s->batch);
    s->batch = NULL;
}

static sm_status claim(void *context, size_t index, bool *last, sm_error *error)
{
    const run *r = context;
    slot *s = &r->slots[index];
    bool is_new = false;
    if (r->batches->read)
        SM_TRY(sm_shard_begin(&s->shard, r->sink, &is_new));
    if (is_new)
        free_batch(r->batches, s);
    if (!s->batch && !(s->batch = calloc(1, r->batches->batch_size)))
        return SM_ERR_MEMORY;
    return r->batches->claim(r->batches->context, s->batch, last, error);
}

static sm_status work(void *context, size_t index, sm_error *error)
{
    const run *r = context;
    slot *s = &r->slots[index];
    if (r->batches->read)
        s->shard.status = r->batches->read(r->batches->context, s->batch, &s->shard.sink);
    return r->batches->decode ? r->batches->decode(r->batches->context, s->batch, error) : SM_OK;
}

static sm_status join(void *context, size_t index, sm_error *error)
{
    const run *r = context;
    slot *s = &r->slots[index];
    r->sink->error = error;
    if (r->batches->read)
        SM_TRY(sm_shard_merge(&s->shard, r->sink, 0, r->batches->route, r->batches->context));
    return r->batches->join ? r->batches->join(r->batches->context, s->batch) : SM_OK;
}

sm_status sm_batches_run(const sm_batches *batches, sm_sink *sink)
{
    size_t count = sm_pipeline_slots(sink->options->threads);
    run r = {batches, sink, SM_NEW_ARRAY(slot, count)};
    if (!r.slots)
        return SM_ERR_MEMORY;
    sm_error *error = sink->error;
    sm_status status = sm_pipeline_run_in_pool(&(sm_pipeline){&r, sink->options->threads, claim, work, join},
                                               sink->spare_threads, error);
    sink->error = error;
    for (size_t i = 0; i < count; i++) {
        free_batch(batches, &r.slots[i]);
        sm_shard_fini(&r.slots[i].shard);
    }
    free(r.slots);
    return status;
}
