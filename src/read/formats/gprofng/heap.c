/* Puts heap events in time order for the tracker, without holding them all.
 *
 * Threads take blocks of the file as they need them, so chunks begin in nearly the order of time, though they
 * overlap. Events wait until a chunk comes whose earliest time is past theirs. Should a still later chunk
 * reach back before that, the first pass only goes on to note each chunk's earliest time, and a second pass
 * then knows how long to wait. Rows cannot be taken back, so they always get two passes. */
#include "read/formats/gprofng/process.h"

const sm_heap_spec sm_gprofng_heap_spec = {{"heapallocbytes", "heapalloccnt", "heapleakbytes", "heapleakcnt"},
                                           .has_addresses = true};

static const sm_damage_kind realloc_fault = {
    "realloc_fault",
    "the collector did not record which block each realloc replaced (a fault of gprofng 2.40), so resized "
    "blocks count as leaks, as they do in gprofng",
    true};

typedef SM_VEC(sm_heap_event) event_vec;

enum { CACHED_SITES = 4096 };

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
    bool is_sorted, has_realloc, has_old_address;
} batch;

typedef struct reader {
    sm_gprofng_process *process;
    const sm_gprofng_layout *layout;
    sm_gprofng_field kind, size, address, old_address;
    char apart[64]; /* what all threads read, from what the join writes, by a cache line */
    bool is_second_pass, is_playing, has_realloc, has_old_address;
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
    const reader *r = context;
    batch *b = (batch *)chunk;
    SM_TRY(SM_VEC_RESERVE(&b->events, chunk->packets.count));
    uint32_t count = b->misses.count = 0;
    sm_epoch epoch = {0};
    int64_t earliest = INT64_MAX, last = INT64_MIN, zero_ns = r->process->zero_ns;
    bool is_sorted = true;
    b->has_realloc = b->has_old_address = false;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        const char *packet = chunk->bytes.at + chunk->packets.at[i];
        uint64_t kind = (uint64_t)sm_gprofng_get(packet, &r->kind);
        sm_heap_event *event = &b->events.at[count];
        event->ts = sm_gprofng_minus(sm_gprofng_get(packet, &r->layout->time), zero_ns);
        event->address = (uint64_t)sm_gprofng_get(packet, &r->address);
        event->size = event->address ? sm_gprofng_get(packet, &r->size) : 0;
        event->kind = (uint32_t)kind;
        if (SM_UNLIKELY(kind > SM_HEAP_MUNMAP || event->size < 0)) {
            SM_TRY(SM_VEC_PUSH(&chunk->bad, chunk->packets.at[i]));
            continue;
        }
        if (kind == SM_HEAP_REALLOC) {
            event->old_address = (uint64_t)sm_gprofng_get(packet, &r->old_address);
            b->has_realloc = true;
            b->has_old_address |= event->old_address != 0;
        }
        is_sorted &= event->ts >= last;
        last = event->ts;
        earliest = last < earliest ? last : earliest;
        if (SM_UNLIKELY(last < epoch.from_ns || last >= epoch.until_ns))
            epoch = sm_address_space_epoch(&r->process->space, last);
        sm_gprofng_site_key key = {sm_gprofng_get(packet, &r->layout->thread),
                                   sm_gprofng_get(packet, &r->layout->stack), epoch.from_ns};
        const cached_site *known = slot_of(b, key);
        event->site = known->number - 1;
        if (!known->number || known->key.stack_key != key.stack_key || known->key.tid != key.tid ||
            known->key.epoch_ns != key.epoch_ns)
            SM_TRY(SM_VEC_PUSH(&b->misses, (cached_site){key, count}));
        count++;
    }
    b->events.count = count;
    b->earliest = earliest;
    b->is_sorted = is_sorted;
    return SM_OK;
}

static void batch_fini(sm_gprofng_chunk *chunk)
{
    SM_VEC_FINI(&((batch *)chunk)->events);
    SM_VEC_FINI(&((batch *)chunk)->misses);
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

static sm_status add_to_waiting(reader *r, batch *b)
{
    event_vec *waiting = &r->waiting;
    if (!waiting->count) {
        swap(waiting, &b->events);
        return b->is_sorted ? SM_OK : sort(waiting, &r->spare);
    }
    SM_TRY(SM_VEC_RESERVE(waiting, waiting->count + b->events.count));
    memcpy(waiting->at + waiting->count, b->events.at, b->events.count * sizeof *waiting->at);
    waiting->count += b->events.count;
    return sort(waiting, &r->spare);
}

static sm_status join(void *context, sm_gprofng_chunk *chunk)
{
    reader *r = context;
    batch *b = (batch *)chunk;
    if (!r->is_second_pass) {
        r->has_realloc |= b->has_realloc;
        r->has_old_address |= b->has_old_address;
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
    return add_to_waiting(r, b);
}

static sm_status read_all(reader *r)
{
    sm_sink *sink = r->process->sink;
    sm_gprofng_walk walk = {r,
                            r->layout->type,
                            r->layout->least_size,
                            join,
                            decode,
                            sizeof(batch) - sizeof(sm_gprofng_chunk),
                            .extra_fini = batch_fini};
    SM_TRY(sm_gprofng_walk_file(sink, &walk));
    if (!r->is_playing) {
        for (size_t i = r->earliest.count; i-- > 1;) {
            if (r->earliest.at[i] < r->earliest.at[i - 1])
                r->earliest.at[i - 1] = r->earliest.at[i];
        }
        sm_heap_tracker_fini(&r->tracker);
        r->waiting.count = 0;
        r->is_second_pass = r->is_playing = walk.is_repeat = true;
        SM_TRY(sm_gprofng_walk_file(sink, &walk));
    }
    SM_TRY(play_through(r, INT64_MAX));
    SM_TRY(sm_heap_tracker_finish(&r->tracker));
    return r->has_realloc && !r->has_old_address ? sm_sink_damage(sink, &realloc_fault) : SM_OK;
}

sm_status sm_gprofng_read_heap(sm_gprofng_process *process, const sm_gprofng_layout *layout)
{
    sm_heap_type type;
    SM_TRY(sm_heap_declare(process->sink, &sm_gprofng_heap_spec, &type));
    reader r = {process,
                layout,
                sm_gprofng_number_field(layout, "HTYPE"),
                sm_gprofng_number_field(layout, "HSIZE"),
                sm_gprofng_number_field(layout, "HVADDR"),
                sm_gprofng_number_field(layout, "HOVADDR"),
                .is_playing = process->sink->options->events < SM_EVENTS_FILTER,
                .played_to = INT64_MIN,
                .tracker = {process->sink, .type = &type}};
    sm_status status = read_all(&r);
    SM_VEC_FINI(&r.earliest);
    SM_VEC_FINI(&r.waiting);
    SM_VEC_FINI(&r.spare);
    sm_heap_tracker_fini(&r.tracker);
    return status;
}
