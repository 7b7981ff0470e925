/* A list in order of time, and a hash table of chains through it. */
#include "sampling/live_heap.h"

#include "base/number.h"
#include "model/import.h"

enum { FEWEST_TO_TIDY = 256 };

static uint32_t *bucket_of(const sm_live_heap *heap, sm_address block)
{
    return &heap->buckets[sm_hash_u64(block) & heap->mask];
}

bool sm_live_heap_holds(const sm_live_heap *heap, sm_address block)
{
    uint32_t at = *bucket_of(heap, block);
    while (at && heap->samples.at[at - 1].block != block)
        at = heap->samples.at[at - 1].next;
    return at;
}

static void count_in_filter(sm_live_heap *heap, sm_address block, int change)
{
    uint8_t *count = &heap->filter[sm_live_heap_slot(block)];
    *count = *count == UINT8_MAX ? UINT8_MAX : (uint8_t)(*count + change);
}

static void link_sample(sm_live_heap *heap, sm_heap_sample *sample)
{
    uint32_t *bucket = bucket_of(heap, sample->block);
    count_in_filter(heap, sample->block, 1);
    sample->next = *bucket;
    *bucket = (uint32_t)(sample - heap->samples.at) + 1;
}

static bool is_wanted(const sm_live_heap *heap, const sm_heap_sample *sample)
{
    return !sample->freed_ns || sample->freed_ns > heap->keep_since_ns;
}

/* Drops the samples that nobody will ask for, and makes the table fit until the next time. */
static sm_status tidy(sm_live_heap *heap)
{
    sm_heap_sample *samples = heap->samples.at;
    size_t live = 0, freed = 0, kept = 0;
    for (size_t i = 0; i < heap->samples.count; i++) {
        live += !samples[i].freed_ns;
        freed += samples[i].freed_ns && is_wanted(heap, &samples[i]);
    }
    size_t count = FEWEST_TO_TIDY;
    while (count < 2 * (live + FEWEST_TO_TIDY))
        count *= 2;
    uint32_t *buckets = SM_NEW_ARRAY(uint32_t, count);
    if (!buckets)
        return SM_ERR_MEMORY;
    free(heap->buckets);
    heap->buckets = buckets;
    heap->mask = count - 1;
    memset(heap->filter, 0, sizeof heap->filter);
    bool is_full = freed * sizeof *samples > heap->max_bytes;
    for (size_t i = 0; i < heap->samples.count; i++) {
        bool is_forgotten = is_full && samples[i].freed_ns;
        heap->forgotten_bytes +=
            is_forgotten && samples[i].born_ns > heap->keep_since_ns ? samples[i].bytes : 0;
        if (is_forgotten || !is_wanted(heap, &samples[i]))
            continue;
        samples[kept] = samples[i];
        if (samples[kept++].block)
            link_sample(heap, &samples[kept - 1]);
    }
    heap->samples.count = kept;
    heap->tidy_at = 2 * kept + FEWEST_TO_TIDY;
    return SM_OK;
}

sm_status sm_live_heap_init(sm_live_heap *heap)
{
    heap->profile = sm_profile_new();
    return heap->profile ? tidy(heap) : SM_ERR_MEMORY;
}

void sm_live_heap_fini(sm_live_heap *heap)
{
    free(heap->buckets);
    sm_profile_free(heap->profile);
    SM_VEC_FINI(&heap->samples);
}

static uint64_t next_moment(sm_live_heap *heap, uint64_t now_ns)
{
    return heap->last_ns = now_ns > heap->last_ns ? now_ns : heap->last_ns + 1;
}

sm_status sm_live_heap_add(sm_live_heap *heap, sm_address block, int64_t bytes, sm_stack_id stack,
                           uint64_t now_ns)
{
    if (heap->samples.count >= heap->tidy_at)
        SM_TRY(tidy(heap));
    SM_TRY(SM_VEC_PUSH(&heap->samples,
                       (sm_heap_sample){block, next_moment(heap, now_ns), .bytes = bytes, .stack = stack}));
    link_sample(heap, &heap->samples.at[heap->samples.count - 1]);
    return SM_OK;
}

void sm_live_heap_change(sm_live_heap *heap, sm_heap_change change)
{
    uint32_t taken = 0;
    for (uint32_t *link = bucket_of(heap, change.from); *link;) {
        uint32_t at = *link;
        sm_heap_sample *sample = &heap->samples.at[at - 1];
        if (sample->block == change.from) {
            count_in_filter(heap, sample->block, -1);
            *link = sample->next;
            sample->next = taken;
            taken = at;
        } else {
            link = &sample->next;
        }
    }
    while (taken) {
        sm_heap_sample *sample = &heap->samples.at[taken - 1];
        taken = sample->next;
        change.random = sm_hash_u64(change.random);
        sample->block = (double)(uint32_t)change.random < change.kept * 0x1p32 ? change.to : 0;
        if (sample->block)
            link_sample(heap, sample);
        else if (sample->born_ns > change.spared_until_ns)
            sample->freed_ns = next_moment(heap, change.now_ns);
    }
}

sm_status sm_live_heap_renew_profile(sm_live_heap *heap)
{
    SM_TRY(tidy(heap));
    sm_importer importer = {heap->profile, .to = sm_profile_new()};
    if (!importer.to)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < heap->samples.count; i++) {
        if (sm_import_stack(&importer, &heap->samples.at[i].stack))
            heap->samples.at[i].stack = SM_STACK_ROOT;
    }
    sm_profile_free(heap->profile);
    heap->profile = importer.to;
    sm_importer_fini(&importer);
    return SM_OK;
}

typedef struct exporting {
    const sm_live_heap *heap;
    sm_recording *recording;
    uint64_t began_ns;
    sm_importer importer;
    uint32_t *lasting; /* by stack of the heap: the position plus one of its block that is held throughout */
} exporting;

/* Only what is carried over is at 0. */
static int64_t ts_of(const exporting *e, uint64_t moment_ns)
{
    return moment_ns <= e->heap->keep_since_ns ? 0
                                               : sm_clamp((int64_t)(moment_ns - e->began_ns), 1, INT64_MAX);
}

static sm_status export_sample(exporting *e, const sm_heap_sample *sample)
{
    sm_recorded_blocks *blocks = &e->recording->blocks;
    sm_recorded_block block = {ts_of(e, sample->born_ns),
                               sample->freed_ns ? ts_of(e, sample->freed_ns) : SM_NULL, sample->bytes,
                               sample->stack};
    uint32_t *lasting = !block.ts_ns && !sample->freed_ns ? &e->lasting[sample->stack.row] : &(uint32_t){0};
    if (*lasting) {
        blocks->at[*lasting - 1].bytes += sample->bytes;
        return SM_OK;
    }
    *lasting = (uint32_t)blocks->count + 1;
    SM_TRY(sm_import_stack(&e->importer, &block.stack));
    return SM_VEC_PUSH(blocks, block);
}

sm_status sm_live_heap_export(const sm_live_heap *heap, sm_recording *recording, uint64_t recording_began_ns)
{
    exporting e = {heap,
                   recording,
                   recording_began_ns,
                   {heap->profile, .to = recording->profile},
                   SM_NEW_ARRAY(uint32_t, heap->profile->stacks.count)};
    recording->blocks.count = 0;
    recording->unlisted_bytes = heap->forgotten_bytes;
    sm_status status = e.lasting ? SM_OK : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < heap->samples.count; i++)
        status = is_wanted(heap, &heap->samples.at[i]) ? export_sample(&e, &heap->samples.at[i]) : SM_OK;
    sm_importer_fini(&e.importer);
    free(e.lasting);
    return status;
}
