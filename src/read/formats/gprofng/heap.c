/* Puts heap events in time order for the replay, without holding them all.
 *
 * Threads take blocks of the file as they need them, so chunks begin in nearly the order of time, though they
 * overlap. Events wait until a chunk comes whose earliest time is past theirs. Should a still later chunk
 * reach back before that, the first pass only goes on to note each chunk's earliest time, and a second pass
 * then knows how long to wait. Rows cannot be taken back, so they always get two passes. */
#include "base/pipeline.h"
#include "read/formats/gprofng/replay.h"

static const sm_damage_kind realloc_fault = {
    "realloc_fault",
    "the collector did not record which block each realloc replaced (a fault of gprofng 2.40), so resized "
    "blocks count as leaks, as they do in gprofng",
    true};

typedef SM_VEC(sm_gprofng_heap_event) event_vec;

typedef struct batch {
    event_vec events; /* in file order */
    sm_u32_vec bad;   /* where packets make no sense */
    int64_t earliest;
    bool is_sorted, has_realloc, has_old_address;
    char apart[64]; /* from the next thread's batch, by a cache line */
} batch;

typedef struct reader {
    const sm_gprofng_trace *trace;
    sm_sink *sink;
    sm_gprofng_header header;
    sm_gprofng_field kind, size, address, old_address;
    batch *batches; /* by slot */

    bool is_second_pass, is_replaying, has_realloc, has_old_address;
    sm_i64_vec earliest; /* by chunk; in the second pass, of all chunks from that one on */
    int64_t replayed_to;
    event_vec waiting, spare;
    sm_gprofng_replay replay;
} reader;

static sm_status decode(void *context, const sm_gprofng_chunk *chunk)
{
    const reader *r = context;
    batch *b = &r->batches[chunk->slot];
    SM_TRY(SM_VEC_RESERVE(&b->events, chunk->packets.count));
    size_t count = 0;
    int64_t earliest = INT64_MAX, last = INT64_MIN;
    bool is_sorted = true;
    b->bad.count = 0;
    b->has_realloc = b->has_old_address = false;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        const char *packet = chunk->bytes.at + chunk->packets.at[i];
        uint64_t kind = (uint64_t)sm_gprofng_get(packet, &r->kind);
        sm_gprofng_heap_event *event = &b->events.at[count];
        event->origin = sm_gprofng_origin_of(packet, &r->header);
        event->address = (uint64_t)sm_gprofng_get(packet, &r->address);
        event->size = event->address ? sm_gprofng_get(packet, &r->size) : 0;
        event->kind = (uint32_t)kind;
        if (SM_UNLIKELY(kind > SM_HEAP_MUNMAP || event->size < 0)) {
            SM_TRY(SM_VEC_PUSH(&b->bad, chunk->packets.at[i]));
            continue;
        }
        if (kind == SM_HEAP_REALLOC) {
            event->old_address = (uint64_t)sm_gprofng_get(packet, &r->old_address);
            b->has_realloc = true;
            b->has_old_address |= event->old_address != 0;
        }
        is_sorted &= event->origin.ts >= last;
        last = event->origin.ts;
        earliest = last < earliest ? last : earliest;
        count++;
    }
    b->events.count = count;
    b->earliest = earliest;
    b->is_sorted = is_sorted;
    return SM_OK;
}

static void swap(event_vec *a, event_vec *b)
{
    event_vec kept = *a;
    *a = *b;
    *b = kept;
}

static size_t run_end(const event_vec *events, size_t at)
{
    while (++at < events->count && events->at[at].origin.ts >= events->at[at - 1].origin.ts)
        continue;
    return at < events->count ? at : events->count;
}

/* A stable sort that merges the runs that are in order already: one for each block. */
static sm_status sort(event_vec *events, event_vec *spare)
{
    SM_TRY(SM_VEC_RESERVE(spare, events->count));
    while (run_end(events, 0) < events->count) {
        const sm_gprofng_heap_event *from = events->at;
        for (size_t out = 0; out < events->count;) {
            size_t left = out, middle = run_end(events, left), right = middle, end = run_end(events, right);
            while (out < end) {
                bool takes_left =
                    right == end || (left < middle && from[left].origin.ts <= from[right].origin.ts);
                spare->at[out++] = from[takes_left ? left++ : right++];
            }
        }
        spare->count = events->count;
        swap(events, spare);
    }
    return SM_OK;
}

static sm_status replay_through(reader *r, int64_t ts)
{
    event_vec *waiting = &r->waiting;
    size_t count = waiting->count;
    while (count && waiting->at[count - 1].origin.ts > ts)
        count--;
    if (!count)
        return SM_OK;
    r->replayed_to = waiting->at[count - 1].origin.ts;
    SM_TRY(sm_gprofng_replay_events(&r->replay, waiting->at, count));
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

/* In file order, so that threads and stacks get the same numbers however many passes there are. */
static sm_status find_sites(reader *r, batch *b)
{
    sm_gprofng_process *process = r->trace->process;
    for (sm_gprofng_heap_event *event = b->events.at, *end = event + b->events.count; event < end; event++)
        SM_TRY(sm_gprofng_process_site(process, &event->origin, &event->site));
    return SM_OK;
}

static sm_status survey(reader *r, const sm_gprofng_chunk *chunk, const batch *b)
{
    for (size_t i = 0; i < b->bad.count; i++) {
        r->sink->place = chunk->offset + b->bad.at[i];
        SM_TRY(sm_sink_damage(r->sink, &sm_gprofng_damage_bad_packet));
    }
    r->has_realloc |= b->has_realloc;
    r->has_old_address |= b->has_old_address;
    r->is_replaying &= b->earliest >= r->replayed_to;
    return SM_VEC_PUSH(&r->earliest, b->earliest);
}

static sm_status join(void *context, const sm_gprofng_chunk *chunk)
{
    reader *r = context;
    batch *b = &r->batches[chunk->slot];
    if (!r->is_second_pass)
        SM_TRY(survey(r, chunk, b));
    /* A running program may have filled a chunk since the first pass. */
    if (!r->is_replaying || !b->events.count || chunk->index >= r->earliest.count)
        return SM_OK;
    SM_TRY(replay_through(r, r->earliest.at[chunk->index]));
    SM_TRY(find_sites(r, b));
    return add_to_waiting(r, b);
}

static void start_again(reader *r)
{
    for (size_t i = r->earliest.count; i-- > 1;) {
        if (r->earliest.at[i] < r->earliest.at[i - 1])
            r->earliest.at[i - 1] = r->earliest.at[i];
    }
    sm_gprofng_replay_fini(&r->replay);
    r->waiting.count = 0;
    r->is_second_pass = r->is_replaying = true;
}

static sm_status read_all(reader *r)
{
    const sm_gprofng_trace *trace = r->trace;
    sm_gprofng_walk walk = {r,   trace->layout->type, trace->layout->least_size, trace->is_repeat, decode,
                            join};
    SM_TRY(sm_gprofng_walk_file(r->sink, &trace->file, &walk));
    if (!r->is_replaying) {
        start_again(r);
        walk.is_repeat = true;
        SM_TRY(sm_gprofng_walk_file(r->sink, &trace->file, &walk));
    }
    SM_TRY(replay_through(r, INT64_MAX));
    SM_TRY(sm_gprofng_replay_finish(&r->replay));
    return r->has_realloc && !r->has_old_address ? sm_sink_damage(r->sink, &realloc_fault) : SM_OK;
}

sm_status sm_gprofng_read_heap(const sm_gprofng_trace *trace)
{
    sm_sink *sink = trace->process->sink;
    size_t slots = sm_pipeline_slots(sink->options->threads);
    reader r = {.trace = trace,
                .sink = sink,
                .header = sm_gprofng_header_of(trace->layout),
                .kind = sm_gprofng_number_field(trace->layout, "HTYPE"),
                .size = sm_gprofng_number_field(trace->layout, "HSIZE"),
                .address = sm_gprofng_number_field(trace->layout, "HVADDR"),
                .old_address = sm_gprofng_number_field(trace->layout, "HOVADDR"),
                .batches = SM_NEW_ARRAY(batch, slots),
                .is_replaying = sink->options->events < SM_EVENTS_FILTER,
                .replayed_to = INT64_MIN,
                .replay = {.trace = trace}};
    if (!r.batches)
        return SM_ERR_MEMORY;
    sm_status status = read_all(&r);
    for (size_t i = 0; i < slots; i++) {
        SM_VEC_FINI(&r.batches[i].events);
        SM_VEC_FINI(&r.batches[i].bad);
    }
    free(r.batches);
    SM_VEC_FINI(&r.earliest);
    SM_VEC_FINI(&r.waiting);
    SM_VEC_FINI(&r.spare);
    sm_gprofng_replay_fini(&r.replay);
    return status;
}
