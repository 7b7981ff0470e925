/* Matching frees with allocations. */
#include "read/common/heap_tracker.h"

enum { FIRST_SLOTS = 4096 };
enum { TEMPORARY = SM_HEAP_CELLS, AT_PEAK, CELLS };
enum { ALLOCATIONS = 1 << SM_HEAP_MALLOC | 1 << SM_HEAP_REALLOC | 1 << SM_HEAP_MMAP };

static sm_status declare_table(sm_sink *sink, bool has_peak, uint32_t *table)
{
    static const sm_column_spec temporary = {"temporary", SM_TYPE_INTEGER,
                                             "1 if it was freed before anything else was allocated or freed",
                                             .is_hidden = true};
    uint32_t cell;
    SM_TRY(sm_sink_table(sink, SM_TABLE_HEAP, table));
    SM_TRY(sm_sink_column(sink, *table, &temporary, &cell));
    return has_peak ? sm_sink_column(sink, *table, &sm_heap_at_peak, &cell) : SM_OK;
}

sm_status sm_heap_declare(sm_sink *sink, const sm_heap_spec *spec, sm_heap_type *type)
{
    const struct {
        const char *unit;
        unsigned roles;
        sm_event_rule rule;
    } metrics[SM_HEAP_METRICS] = {
        [SM_ALLOC_SPACE] = {"bytes", SM_ROLE_ALLOC_SPACE, {.column = SM_HEAP_SIZE}},
        /* A failed allocation has no address, while malloc(0) has one and counts. */
        [SM_ALLOC_OBJECTS] = {"count",
                              0,
                              {.column = spec->has_addresses ? SM_HEAP_ADDRESS : SM_NO_COLUMN,
                               .counts = true,
                               .kinds = ALLOCATIONS}},
        [SM_INUSE_SPACE] = {"bytes", SM_ROLE_INUSE_SPACE, {.column = SM_HEAP_LEAKED}},
        [SM_INUSE_OBJECTS] = {"count", 0, {.column = SM_HEAP_LEAKED, .counts = true}},
        [SM_TEMPORARY_OBJECTS] = {"count", 0, {.column = TEMPORARY}},
        [SM_PEAK_SPACE] = {"bytes", 0, {.column = AT_PEAK}}};
    bool has_peak = !spec->has_addresses;
    type->table = SM_NO_TABLE;
    if (sink->options->events && !(has_peak && sink->options->events_only_for_peak))
        SM_TRY(declare_table(sink, has_peak, &type->table));
    for (size_t i = 0; i < SM_HEAP_METRICS; i++) {
        type->metrics[i] = SM_NO_METRIC;
        if (!spec->names[i])
            continue;
        SM_TRY(sm_sink_metric(sink, sm_slice_of(spec->names[i]), sm_slice_of(metrics[i].unit),
                              metrics[i].roles, &type->metrics[i]));
        sm_event_rule rule = metrics[i].rule;
        rule.metric = type->metrics[i];
        if (type->table != SM_NO_TABLE)
            SM_TRY(sm_sink_rule(sink, type->table, rule));
    }
    return SM_OK;
}

sm_status sm_heap_note_peak_time(sm_sink *sink, int64_t ts)
{
    sink->text.count = 0;
    sm_buffer_i64(&sink->text, ts);
    SM_TRY(sink->text.status);
    return sm_sink_property(sink, SM_PROPERTY_PEAK_TS, sm_buffer_slice(&sink->text));
}

static inline sm_status take(sm_heap_tracker *t, uint32_t site, int64_t size)
{
    int64_t *sums = t->sites.at[site].sums;
    if (__builtin_add_overflow(sums[SM_ALLOC_SPACE], size, &sums[SM_ALLOC_SPACE]))
        return sm_sink_overflow(t->sink);
    sums[SM_ALLOC_OBJECTS]++;
    sums[SM_INUSE_SPACE] += size;
    sums[SM_INUSE_OBJECTS] += size > 0;
    return SM_OK;
}

static sm_status mark_freed(sm_events *table, uint32_t row, int64_t left, int64_t ts, bool is_temporary)
{
    SM_TRY(sm_events_set(table, SM_EVENT_COMMON + SM_HEAP_LEAKED, row, left));
    SM_TRY(sm_events_set(table, SM_EVENT_COMMON + TEMPORARY, row, is_temporary));
    return sm_events_set(table, SM_EVENT_COMMON + SM_HEAP_FREED_TS, row, ts);
}

static inline sm_status give_back(sm_heap_tracker *t, sm_heap_block *block, int64_t bytes, int64_t ts,
                                  bool is_temporary)
{
    int64_t *sums = t->sites.at[block->site].sums;
    block->size -= bytes;
    sums[SM_INUSE_SPACE] -= bytes;
    sums[SM_INUSE_OBJECTS] -= bytes && !block->size;
    sums[SM_TEMPORARY_OBJECTS] += is_temporary;
    return t->table ? mark_freed(t->table, block->row, block->size, ts, is_temporary) : SM_OK;
}

static sm_status add_row(const sm_heap_tracker *t, const sm_heap_event *event, int64_t size, int64_t freed)
{
    sm_event row = t->sites.at[event->site].origin;
    row.ts = event->ts;
    const int64_t cells[CELLS] = {event->kind, (int64_t)event->address, size, size, freed, SM_NULL};
    return sm_sink_event(t->sink, t->type->table, &row, cells);
}

/* Tables move when another is declared. */
static void find_table(sm_heap_tracker *t)
{
    if (t->type->table != SM_NO_TABLE && t->sink->options->events >= SM_EVENTS_FILTER)
        t->table = &t->sink->profile->tables.at[t->type->table];
}

static inline size_t home_of(const sm_heap_tracker *t, uint64_t address)
{
    return sm_hash_u64(address) & t->live_mask;
}

/* The slot that holds the address, or the free one where it belongs. */
static inline sm_heap_block *probe(const sm_heap_tracker *t, uint64_t address)
{
    size_t at = home_of(t, address);
    while (t->live[at].address && t->live[at].address != address)
        at = (at + 1) & t->live_mask;
    return &t->live[at];
}

static sm_status grow(sm_heap_tracker *t)
{
    sm_heap_block *old = t->live;
    size_t old_slots = old ? t->live_mask + 1 : 0, slots = old ? old_slots * 2 : FIRST_SLOTS;
    sm_heap_block *fresh = SM_NEW_ARRAY(sm_heap_block, slots);
    if (!fresh)
        return SM_ERR_MEMORY;
    t->live = fresh;
    t->live_mask = slots - 1;
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].address)
            *probe(t, old[i].address) = old[i];
    }
    free(old);
    return SM_OK;
}

/* Moves later blocks up into the gap, so that searches need no tombstones. */
static inline void vacate(sm_heap_tracker *t, size_t gap)
{
    size_t mask = t->live_mask;
    for (size_t at = (gap + 1) & mask; t->live[at].address; at = (at + 1) & mask) {
        if (((at - home_of(t, t->live[at].address)) & mask) >= ((at - gap) & mask)) {
            t->live[gap] = t->live[at];
            gap = at;
        }
    }
    t->live[gap].address = 0;
    t->live_count--;
}

static inline sm_status release(sm_heap_tracker *t, uint64_t address, int64_t ts, int64_t *freed)
{
    sm_heap_block *block = probe(t, address);
    if (!block->address)
        return SM_OK;
    *freed = block->size;
    SM_TRY(give_back(t, block, block->size, ts, address == t->newest));
    t->newest = 0;
    vacate(t, (size_t)(block - t->live));
    return SM_OK;
}

/* If the address is in use, the older block keeps it, and the new one is never given back. */
static inline sm_status hold(sm_heap_tracker *t, const sm_heap_block *block)
{
    sm_heap_block *slot = probe(t, block->address);
    t->newest = slot->address ? 0 : block->address;
    if (slot->address)
        return SM_OK;
    *slot = *block;
    return ++t->live_count > t->live_mask / 2 ? grow(t) : SM_OK;
}

/* The position of the first range that starts below `end`. */
static size_t first_below(const sm_heap_tracker *t, uint64_t end)
{
    size_t low = 0;
    for (size_t high = t->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (t->ranges.at[middle].start >= end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives back all that is mapped within the event's range, and puts `mapping`, if any, in its place. */
static sm_status remap(sm_heap_tracker *t, const sm_heap_event *event, const sm_heap_block *mapping,
                       int64_t *freed)
{
    if (!event->size || event->address > INT64_MAX)
        return SM_OK;
    uint64_t start = event->address, end = start + (uint64_t)event->size;
    SM_TRY(SM_VEC_RESERVE(&t->ranges, t->ranges.count + 2));
    sm_heap_range *ranges = t->ranges.at, fresh[3];
    size_t first = first_below(t, end), after = first, count = 0;
    for (; after < t->ranges.count && ranges[after].end > start; after++) {
        const sm_heap_range *old = &ranges[after];
        int64_t bytes =
            (int64_t)((old->end < end ? old->end : end) - (old->start > start ? old->start : start));
        *freed += bytes;
        SM_TRY(give_back(t, &t->mappings.at[old->mapping], bytes, event->ts, false));
    }
    if (after > first && ranges[first].end > end)
        fresh[count++] = (sm_heap_range){end, ranges[first].end, ranges[first].mapping};
    if (mapping) {
        fresh[count++] = (sm_heap_range){start, end, t->mappings.count};
        SM_TRY(SM_VEC_PUSH(&t->mappings, *mapping));
    }
    if (after > first && ranges[after - 1].start < start)
        fresh[count++] = (sm_heap_range){ranges[after - 1].start, start, ranges[after - 1].mapping};
    memmove(ranges + first + count, ranges + after, (t->ranges.count - after) * sizeof *ranges);
    memcpy(ranges + first, fresh, count * sizeof *ranges);
    t->ranges.count = t->ranges.count - (after - first) + count;
    return SM_OK;
}

static inline sm_status play_event(sm_heap_tracker *t, const sm_heap_event *event)
{
    bool allocates =
        event->kind != SM_HEAP_FREE && event->kind != SM_HEAP_MUNMAP && (int64_t)event->address > 0;
    sm_heap_block block = {event->address, allocates ? event->size : 0, event->site,
                           t->table ? t->table->count : 0};
    int64_t freed = 0;
    if (allocates)
        SM_TRY(take(t, block.site, block.size));
    if (event->kind == SM_HEAP_FREE) {
        SM_TRY(release(t, event->address, event->ts, &freed));
    } else if (event->kind == SM_HEAP_MALLOC || event->kind == SM_HEAP_REALLOC) {
        if (event->kind == SM_HEAP_REALLOC)
            SM_TRY(release(t, event->old_address, event->ts, &freed));
        if (allocates)
            SM_TRY(hold(t, &block));
    } else if (allocates || event->kind == SM_HEAP_MUNMAP) {
        SM_TRY(remap(t, event, allocates ? &block : NULL, &freed));
    }
    return t->table ? add_row(t, event, block.size, freed) : SM_OK;
}

sm_status sm_heap_tracker_play(sm_heap_tracker *tracker, const sm_heap_event *events, size_t count)
{
    find_table(tracker);
    if (!tracker->live)
        SM_TRY(grow(tracker));
    tracker->event_count += count;
    for (size_t i = 0; i < count; i++)
        SM_TRY(play_event(tracker, &events[i]));
    return SM_OK;
}

/* A new peak visits no site. Each notes its share just before it next changes. */
static inline void note_share(sm_heap_site *site, int64_t peak_bytes)
{
    if (site->peak_bytes != peak_bytes) {
        site->peak_bytes = peak_bytes;
        site->sums[SM_PEAK_SPACE] = site->sums[SM_INUSE_SPACE];
    }
}

/* The blocks of a class that are held form a list, from the newest on. */
static sm_status add_class_row(sm_heap_tracker *t, sm_heap_class *class, bool is_free, int64_t ts)
{
    uint32_t row = t->table->count, first_row = row - (uint32_t)t->older_rows.count;
    SM_TRY(SM_VEC_PUSH(&t->older_rows, class->newest_row));
    class->newest_row = is_free ? t->older_rows.at[class->newest_row - first_row] : row;
    sm_heap_event event = {ts, (uint64_t)SM_NULL, .kind = is_free ? SM_HEAP_FREE : SM_HEAP_MALLOC,
                           .site = class->site};
    return add_row(t, &event, is_free ? 0 : class->size, is_free ? class->size : 0);
}

static inline sm_status play_step(sm_heap_tracker *t, sm_heap_class *class, uint64_t name, bool is_free,
                                  int64_t ts)
{
    note_share(&t->sites.at[class->site], t->peak_bytes);
    if (is_free) {
        sm_heap_block block = {0, class->size, class->site, class->newest_row};
        SM_TRY(give_back(t, &block, block.size, ts, t->newest == name));
        t->held_bytes -= class->size;
        t->newest = 0;
        class->held--;
    } else {
        SM_TRY(take(t, class->site, class->size));
        if (__builtin_add_overflow(t->held_bytes, class->size, &t->held_bytes))
            return sm_sink_overflow(t->sink);
        if (t->held_bytes > t->peak_bytes) {
            t->peak_bytes = t->held_bytes;
            t->peak_ts = ts;
        }
        t->newest = name;
        class->held++;
    }
    return t->table ? add_class_row(t, class, is_free, ts) : SM_OK;
}

sm_status sm_heap_tracker_play_classes(sm_heap_tracker *tracker, const uint32_t *steps, size_t count,
                                       int64_t ts, size_t *played)
{
    find_table(tracker);
    size_t i = 0;
    for (; i < count && steps[i] / 2 < tracker->classes.count; i++) {
        sm_heap_class *class = &tracker->classes.at[steps[i] / 2];
        bool is_free = steps[i] & 1;
        if (is_free && !class->held)
            break;
        SM_TRY(play_step(tracker, class, steps[i] / 2 + 1, is_free, ts++));
    }
    tracker->event_count += *played = i;
    return SM_OK;
}

static sm_status mark_peak(const sm_heap_tracker *t)
{
    sm_events *table = t->table;
    for (uint32_t row = table->count - (uint32_t)t->event_count;
         row < table->count && sm_events_get(table, SM_EVENT_TS, row) <= t->peak_ts; row++) {
        bool is_held = sm_events_get(table, SM_EVENT_COMMON + SM_HEAP_FREED_TS, row) > t->peak_ts;
        int64_t bytes =
            sm_events_get(table, SM_EVENT_COMMON + (is_held ? SM_HEAP_SIZE : SM_HEAP_LEAKED), row);
        SM_TRY(sm_events_set(table, SM_EVENT_COMMON + AT_PEAK, row, bytes));
    }
    return SM_OK;
}

sm_status sm_heap_tracker_finish(sm_heap_tracker *tracker)
{
    const sm_heap_type *type = tracker->type;
    for (uint32_t number = 0, row; number < tracker->sites.count; number++) {
        sm_heap_site *site = &tracker->sites.at[number];
        note_share(site, tracker->peak_bytes);
        SM_TRY(sm_sink_row(tracker->sink, SM_PART_SAMPLES, site->origin.stack, site->origin.labels, &row));
        for (size_t i = 0; i < SM_HEAP_METRICS; i++) {
            if (type->metrics[i].row != SM_NO_METRIC.row)
                SM_TRY(sm_sink_add(tracker->sink, SM_PART_SAMPLES, row, type->metrics[i], site->sums[i]));
        }
    }
    if (type->table != SM_NO_TABLE && tracker->sink->options->events == SM_EVENTS_COUNT)
        tracker->sink->profile->tables.at[type->table].dropped += tracker->event_count;
    if (!tracker->peak_bytes)
        return SM_OK;
    SM_TRY(sm_heap_note_peak_time(tracker->sink, tracker->peak_ts));
    find_table(tracker);
    return tracker->table ? mark_peak(tracker) : SM_OK;
}

void sm_heap_tracker_fini(sm_heap_tracker *tracker)
{
    SM_VEC_FINI(&tracker->sites);
    free(tracker->live);
    SM_VEC_FINI(&tracker->mappings);
    SM_VEC_FINI(&tracker->ranges);
    SM_VEC_FINI(&tracker->classes);
    SM_VEC_FINI(&tracker->older_rows);
    *tracker = (sm_heap_tracker){tracker->sink, .type = tracker->type};
}
