/* Matches releases with allocations by gprofng's rules. Everything counts as leaked until it is freed. */
#include "read/formats/gprofng/replay.h"

enum { FIRST_SLOTS = 4096 };

static inline size_t home_of(const sm_gprofng_replay *r, uint64_t address)
{
    return sm_hash_u64(address) & r->live_mask;
}

/* The slot that holds the address, or the free one where it belongs. */
static inline sm_gprofng_block *probe(const sm_gprofng_replay *r, uint64_t address)
{
    size_t at = home_of(r, address);
    while (r->live[at].address && r->live[at].address != address)
        at = (at + 1) & r->live_mask;
    return &r->live[at];
}

static sm_status grow(sm_gprofng_replay *r)
{
    sm_gprofng_block *old = r->live;
    size_t old_slots = old ? r->live_mask + 1 : 0, slots = old ? old_slots * 2 : FIRST_SLOTS;
    sm_gprofng_block *fresh = SM_NEW_ARRAY(sm_gprofng_block, slots);
    if (!fresh)
        return SM_ERR_MEMORY;
    r->live = fresh;
    r->live_mask = slots - 1;
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].address)
            *probe(r, old[i].address) = old[i];
    }
    free(old);
    return SM_OK;
}

/* Moves later blocks up into the gap, so that searches need no tombstones. */
static inline void vacate(sm_gprofng_replay *r, size_t gap)
{
    size_t mask = r->live_mask;
    for (size_t at = (gap + 1) & mask; r->live[at].address; at = (at + 1) & mask) {
        if (((at - home_of(r, r->live[at].address)) & mask) >= ((at - gap) & mask)) {
            r->live[gap] = r->live[at];
            gap = at;
        }
    }
    r->live[gap].address = 0;
    r->live_count--;
}

static inline sm_status give_back(sm_gprofng_replay *r, sm_gprofng_block *block, int64_t bytes, int64_t ts)
{
    int64_t *sums = r->sums.at[block->site].of;
    block->size -= bytes;
    sums[SM_GPROFNG_LEAK_BYTES] -= bytes;
    sums[SM_GPROFNG_LEAK_COUNT] -= bytes && !block->size;
    if (!r->table)
        return SM_OK;
    SM_TRY(sm_events_set(r->table, SM_EVENT_COMMON + SM_HEAP_LEAKED, block->row, block->size));
    return sm_events_set(r->table, SM_EVENT_COMMON + SM_HEAP_FREED_TS, block->row,
                         sm_gprofng_minus(ts, r->trace->process->zero_ns));
}

/* An unknown address was allocated before tracing began, or by the parent process. */
static inline sm_status release(sm_gprofng_replay *r, uint64_t address, int64_t ts, int64_t *freed)
{
    sm_gprofng_block *block = probe(r, address);
    if (!block->address)
        return SM_OK;
    *freed = block->size;
    SM_TRY(give_back(r, block, block->size, ts));
    vacate(r, (size_t)(block - r->live));
    return SM_OK;
}

/* If the address is in use, the older block keeps it, and the new one is never given back. */
static inline sm_status hold(sm_gprofng_replay *r, const sm_gprofng_block *block)
{
    sm_gprofng_block *slot = probe(r, block->address);
    if (slot->address)
        return SM_OK;
    *slot = *block;
    return ++r->live_count > r->live_mask / 2 ? grow(r) : SM_OK;
}

/* The position of the first range that starts below `end`. */
static size_t first_below(const sm_gprofng_replay *r, uint64_t end)
{
    size_t low = 0;
    for (size_t high = r->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (r->ranges.at[middle].start >= end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives back all that is mapped within the event's range, and puts `mapping`, if any, in its place. */
static sm_status remap(sm_gprofng_replay *r, const sm_gprofng_heap_event *event,
                       const sm_gprofng_block *mapping, int64_t *freed)
{
    if (!event->size || event->address > INT64_MAX)
        return SM_OK;
    uint64_t start = event->address, end = start + (uint64_t)event->size;
    SM_TRY(SM_VEC_RESERVE(&r->ranges, r->ranges.count + 2));
    sm_gprofng_range *ranges = r->ranges.at, fresh[3];
    size_t first = first_below(r, end), after = first, count = 0;
    for (; after < r->ranges.count && ranges[after].end > start; after++) {
        const sm_gprofng_range *old = &ranges[after];
        int64_t bytes =
            (int64_t)((old->end < end ? old->end : end) - (old->start > start ? old->start : start));
        *freed += bytes;
        SM_TRY(give_back(r, &r->mappings.at[old->mapping], bytes, event->origin.ts));
    }
    if (after > first && ranges[first].end > end)
        fresh[count++] = (sm_gprofng_range){end, ranges[first].end, ranges[first].mapping};
    if (mapping) {
        fresh[count++] = (sm_gprofng_range){start, end, r->mappings.count};
        SM_TRY(SM_VEC_PUSH(&r->mappings, *mapping));
    }
    if (after > first && ranges[after - 1].start < start)
        fresh[count++] = (sm_gprofng_range){ranges[after - 1].start, start, ranges[after - 1].mapping};
    memmove(ranges + first + count, ranges + after, (r->ranges.count - after) * sizeof *ranges);
    memcpy(ranges + first, fresh, count * sizeof *ranges);
    r->ranges.count = r->ranges.count - (after - first) + count;
    return SM_OK;
}

static inline sm_status count_allocation(sm_gprofng_replay *r, const sm_gprofng_block *block)
{
    int64_t *sums = r->sums.at[block->site].of;
    if (__builtin_add_overflow(sums[SM_GPROFNG_ALLOC_BYTES], block->size, &sums[SM_GPROFNG_ALLOC_BYTES]))
        return sm_sink_overflow(r->trace->process->sink);
    sums[SM_GPROFNG_ALLOC_COUNT]++;
    sums[SM_GPROFNG_LEAK_BYTES] += block->size;
    sums[SM_GPROFNG_LEAK_COUNT] += block->size > 0;
    return SM_OK;
}

static sm_status add_row(const sm_gprofng_replay *r, const sm_gprofng_heap_event *event, int64_t size,
                         int64_t freed)
{
    const sm_gprofng_process *process = r->trace->process;
    sm_event row = sm_gprofng_process_event(process, event->site, event->origin.ts);
    const int64_t cells[SM_HEAP_CELLS] = {event->kind, (int64_t)event->address, size, size, freed, SM_NULL};
    return sm_sink_event(process->sink, r->trace->target.table, &row, cells);
}

static inline sm_status replay_event(sm_gprofng_replay *r, const sm_gprofng_heap_event *event)
{
    bool allocates =
        event->kind != SM_HEAP_FREE && event->kind != SM_HEAP_MUNMAP && (int64_t)event->address > 0;
    sm_gprofng_block block = {event->address, allocates ? event->size : 0, event->site,
                              r->table ? r->table->count : 0};
    int64_t freed = 0;
    if (allocates)
        SM_TRY(count_allocation(r, &block));
    if (event->kind == SM_HEAP_FREE) {
        SM_TRY(release(r, event->address, event->origin.ts, &freed));
    } else if (event->kind == SM_HEAP_MALLOC || event->kind == SM_HEAP_REALLOC) {
        if (event->kind == SM_HEAP_REALLOC)
            SM_TRY(release(r, event->old_address, event->origin.ts, &freed));
        if (allocates)
            SM_TRY(hold(r, &block));
    } else if (allocates || event->kind == SM_HEAP_MUNMAP) {
        SM_TRY(remap(r, event, allocates ? &block : NULL, &freed));
    }
    return r->table ? add_row(r, event, block.size, freed) : SM_OK;
}

sm_status sm_gprofng_replay_events(sm_gprofng_replay *replay, const sm_gprofng_heap_event *events,
                                   size_t count)
{
    const sm_gprofng_process *process = replay->trace->process;
    if (process->sink->options->events >= SM_EVENTS_FILTER)
        replay->table = &process->sink->profile->tables.at[replay->trace->target.table];
    if (!replay->live)
        SM_TRY(grow(replay));
    SM_TRY(SM_VEC_COVER(&replay->sums, process->sites.count));
    replay->event_count += count;
    for (size_t i = 0; i < count; i++)
        SM_TRY(replay_event(replay, &events[i]));
    return SM_OK;
}

sm_status sm_gprofng_replay_finish(sm_gprofng_replay *replay)
{
    const sm_gprofng_process *process = replay->trace->process;
    const sm_gprofng_target *target = &replay->trace->target;
    if (process->sink->options->events == SM_EVENTS_COUNT)
        process->sink->profile->tables.at[target->table].dropped += replay->event_count;
    for (size_t site = 0; site < replay->sums.count; site++) {
        for (size_t i = 0; i < SM_GPROFNG_HEAP_METRICS; i++)
            SM_TRY(sm_sink_add(process->sink, SM_PART_SAMPLES, process->sites.at[site].sum_row,
                               target->rules[i].metric, replay->sums.at[site].of[i]));
    }
    return SM_OK;
}

void sm_gprofng_replay_fini(sm_gprofng_replay *replay)
{
    SM_VEC_FINI(&replay->sums);
    free(replay->live);
    SM_VEC_FINI(&replay->mappings);
    SM_VEC_FINI(&replay->ranges);
    *replay = (sm_gprofng_replay){.trace = replay->trace};
}
