/* Puts heap events in time order for the tracker, without holding them all.
 *
 * Threads take blocks of the file as they need them, so chunks begin in nearly the order of time, though they
 * overlap. Events wait until a chunk comes whose earliest time is past theirs. Should a still later chunk
 * reach back before that, the first pass only goes on to note each chunk's earliest time, and a second pass
 * then knows how long to wait. Rows cannot be taken back, so they always get two passes. */
#include "read/formats/gprofng/experiment.h"

static const sm_damage_kind realloc_fault = {
    "realloc_fault",
    "the collector did not record which block each realloc replaced (a fault of gprofng 2.40), so resized "
    "blocks count as leaks, as they do in gprofng",
    true};

typedef SM_VEC(sm_heap_event) event_vec;

enum { CACHED_SITES = 4096 };
enum { KIND, SIZE, ADDRESS, OLD_ADDRESS };              /* among the layout's sources */
enum { WITH_OLD_ADDRESS = 1, WITHOUT_OLD_ADDRESS = 2 }; /* which reallocs have been seen */

typedef struct cached_site {
    sm_gprofng_site_key key;
    uint32_t number; /* of its site, plus one; among the misses, of its event */
} cached_site;

typedef struct batch {
    sm_gprofng_chunk chunk;
    event_vec events; /* in file order */
    /* The sites that the join has found for earlier chunks, so that it has only the misses to look up. */
    cached_site cache[CACHED_SITES];
    SM_VEC(cached_site) misses;
    int64_t earliest;
    unsigned reallocs;
    bool is_sorted;
} batch;

typedef struct reader {
    sm_gprofng_process *process;
    const sm_gprofng_layout *layout;
    sm_gprofng_walk walk; /* is a repeat in the second pass */
    bool is_playing;
    unsigned reallocs;
    sm_i64_vec earliest; /* by chunk; in the second pass, of all chunks from that one on */
    int64_t played_to;
    event_vec waiting, spare;
    sm_heap_tracker tracker;
} reader;

static inline cached_site *slot_of(batch *b, sm_gprofng_site_key key)
{
    return &b->cache[sm_hash_u64((uint64_t)(key.stack_key ^ key.tid)) % CACHED_SITES];
}

static sm_status decode(void *context, sm_gprofng_chunk *chunk)
{
    /* The join keeps writing to the reader, so the loop stays off its cache lines. */
    const sm_gprofng_process *process = ((const reader *)context)->process;
    const sm_gprofng_layout *layout = ((const reader *)context)->layout;
    const sm_gprofng_field *fields = layout->sources.at;
    batch *b = (batch *)chunk;
    SM_TRY(SM_VEC_RESERVE(&b->events, chunk->packets.count));
    uint32_t count = b->misses.count = b->reallocs = 0;
    sm_epoch epoch = {0};
    b->earliest = INT64_MAX;
    b->is_sorted = true;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        const char *packet = chunk->bytes.at + chunk->packets.at[i];
        uint64_t kind = (uint64_t)sm_gprofng_get(packet, &fields[KIND]);
        sm_heap_event *event = &b->events.at[count];
        event->ts = sm_gprofng_minus(sm_gprofng_get(packet, &layout->time), process->zero_ns);
        event->address = (uint64_t)sm_gprofng_get(packet, &fields[ADDRESS]);
        event->size = event->address ? sm_gprofng_get(packet, &fields[SIZE]) : 0;
        event->kind = (uint32_t)kind;
        if (SM_UNLIKELY(kind > SM_HEAP_MUNMAP || event->size < 0)) {
            SM_TRY(SM_VEC_PUSH(&chunk->bad, chunk->packets.at[i]));
            continue;
        }
        if (kind == SM_HEAP_REALLOC) {
            event->old_address = (uint64_t)sm_gprofng_get(packet, &fields[OLD_ADDRESS]);
            b->reallocs |= event->old_address ? WITH_OLD_ADDRESS : WITHOUT_OLD_ADDRESS;
        }
        if (SM_UNLIKELY(!count || event->ts < event[-1].ts)) {
            b->is_sorted &= !count;
            b->earliest = event->ts < b->earliest ? event->ts : b->earliest;
        }
        if (SM_UNLIKELY(event->ts < epoch.from_ns || event->ts >= epoch.until_ns))
            epoch = sm_address_space_epoch(&process->space, event->ts);
        sm_gprofng_site_key key = {sm_gprofng_get(packet, &layout->thread),
                                   sm_gprofng_get(packet, &layout->stack), epoch.from_ns};
        const cached_site *known = slot_of(b, key);
        event->site = known->number - 1;
        if (!known->number || memcmp(&known->key, &key, sizeof key) != 0)
            SM_TRY(SM_VEC_PUSH(&b->misses, (cached_site){key, count}));
        count++;
    }
    b->events.count = count;
    return SM_OK;
}

static void batch_fini(void *state)
{
    batch *b = state;
    sm_gprofng_chunk_fini(&b->chunk);
    SM_VEC_FINI(&b->events);
    SM_VEC_FINI(&b->misses);
}

static void swap(event_vec *a, event_vec *b)
{
    event_vec kept = *a;
    *a = *b;
    *b = kept;
}

static size_t run_end(const event_vec *events, size_t at)
{
    while (++at < events->count && events->at[at].ts >= events->at[at - 1].ts)
        continue;
    return at < events->count ? at : events->count;
}

/* A stable sort that merges the runs that are in order already: one for each block. */
static sm_status sort(event_vec *events, event_vec *spare)
{
    SM_TRY(SM_VEC_RESERVE(spare, events->count));
    while (run_end(events, 0) < events->count) {
        const sm_heap_event *from = events->at;
        for (size_t out = 0; out < events->count;) {
            size_t left = out, middle = run_end(events, left), right = middle, end = run_end(events, right);
            while (out < end) {
                bool takes_left = right == end || (left < middle && from[left].ts <= from[right].ts);
                spare->at[out++] = from[takes_left ? left++ : right++];
            }
        }
        spare->count = events->count;
        swap(events, spare);
    }
    return SM_OK;
}

static sm_status play_through(reader *r, int64_t ts)
{
    event_vec *waiting = &r->waiting;
    size_t count = waiting->count;
    while (count && waiting->at[count - 1].ts > ts)
        count--;
    if (!count)
        return SM_OK;
    r->played_to = waiting->at[count - 1].ts;
    for (size_t site = r->tracker.sites.count; site < r->process->sites.count; site++)
        SM_TRY(sm_heap_tracker_add_site(&r->tracker, &r->process->sites.at[site]));
    SM_TRY(sm_heap_tracker_play(&r->tracker, waiting->at, count));
    waiting->count -= count;
    memmove(waiting->at, waiting->at + count, waiting->count * sizeof *waiting->at);
    return SM_OK;
}

static sm_status join(void *context, sm_gprofng_chunk *chunk)
{
    reader *r = context;
    batch *b = (batch *)chunk;
    if (!r->walk.is_repeat) {
        r->reallocs |= b->reallocs;
        r->is_playing &= b->earliest >= r->played_to;
        SM_TRY(SM_VEC_PUSH(&r->earliest, b->earliest));
    }
    /* A running program may have filled a chunk since the first pass. */
    if (!r->is_playing || !b->events.count || chunk->index >= r->earliest.count)
        return SM_OK;
    SM_TRY(play_through(r, r->earliest.at[chunk->index]));
    /* In file order, so that threads and stacks get the same numbers however many passes there are. */
    for (size_t i = 0; i < b->misses.count; i++) {
        const cached_site *miss = &b->misses.at[i];
        uint32_t *site = &b->events.at[miss->number].site;
        SM_TRY(sm_gprofng_find_site(r->process, miss->key, site));
        *slot_of(b, miss->key) = (cached_site){miss->key, *site + 1};
    }
    if (!r->waiting.count) {
        swap(&r->waiting, &b->events);
        return b->is_sorted ? SM_OK : sort(&r->waiting, &r->spare);
    }
    SM_TRY(SM_VEC_RESERVE(&r->waiting, r->waiting.count + b->events.count));
    memcpy(r->waiting.at + r->waiting.count, b->events.at, b->events.count * sizeof *b->events.at);
    r->waiting.count += b->events.count;
    return sort(&r->waiting, &r->spare);
}

static sm_status read_all(reader *r)
{
    sm_sink *sink = r->process->sink;
    SM_TRY(sm_gprofng_walk_file(sink, &r->walk));
    if (!r->is_playing) {
        for (size_t i = r->earliest.count; i-- > 1;) {
            if (r->earliest.at[i] < r->earliest.at[i - 1])
                r->earliest.at[i - 1] = r->earliest.at[i];
        }
        sm_heap_tracker_fini(&r->tracker);
        r->waiting.count = 0;
        r->is_playing = r->walk.is_repeat = true;
        SM_TRY(sm_gprofng_walk_file(sink, &r->walk));
    }
    SM_TRY(play_through(r, INT64_MAX));
    SM_TRY(sm_heap_tracker_finish(&r->tracker));
    return r->reallocs == WITHOUT_OLD_ADDRESS ? sm_sink_damage(sink, &realloc_fault) : SM_OK;
}

sm_status sm_gprofng_read_heap(sm_gprofng_process *process, const sm_gprofng_layout *layout)
{
    reader r = {process,
                layout,
                {&r, layout->type, layout->least_size, .decode = decode, .join = join,
                 .batch_size = sizeof(batch), batch_fini},
                .is_playing = process->sink->options->events < SM_EVENTS_FILTER,
                .played_to = INT64_MIN,
                .tracker = {process->sink, .type = &layout->heap}};
    sm_status status = read_all(&r);
    SM_VEC_FINI(&r.earliest);
    SM_VEC_FINI(&r.waiting);
    SM_VEC_FINI(&r.spare);
    sm_heap_tracker_fini(&r.tracker);
    return status;
}
