/* Each list of a recording becomes an event table, and the tables' rules give the sums. */
#include "sampling/recording_profile.h"

#include "model/event_sums.h"
#include "model/event_tables.h"
#include "model/rewrite.h"

enum { MAX_OWN_CELLS = 8 };

typedef struct filling {
    const sm_recording *recording;
    sm_profile *profile;
    sm_labels_id labels;
    sm_metric_id wall, cpu, samples, calls;
    uint32_t table; /* the one that is being filled */
    bool is_in_order;
    int64_t last_ts_ns;
} filling;

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text), id);
}

static sm_status add_metric(filling *f, const char *name, const char *unit, unsigned roles, sm_metric_id *id)
{
    sm_profile *profile = f->profile;
    sm_metric metric = {.roles = roles};
    id->row = (uint32_t)profile->metrics.count;
    SM_TRY(intern(profile, name, &metric.name));
    SM_TRY(intern(profile, unit, &metric.unit));
    SM_TRY(SM_VEC_PUSH(&profile->metrics, metric));
    return SM_VEC_PUSH(&profile->offers, (sm_offer){.metric = *id});
}

/* Columns follow each other in the order in which these two add them. */
static sm_status add_column(filling *f, const sm_column_spec *spec)
{
    return sm_events_declare_column(f->profile, f->table, spec, &(uint32_t){0});
}

static sm_status add_metric_column(filling *f, sm_metric_id metric)
{
    return sm_events_add_metric(f->profile, f->table, metric, &(uint32_t){0});
}

/* What PHP does before the script starts and after it ends goes to a frame of its own. */
static sm_status name_root(sm_profile *profile, sm_stack_id *stack)
{
    sm_frame_id frame;
    if (stack->row)
        return SM_OK;
    SM_TRY(sm_profile_frame_named(profile, SM_SLICE("[php]"), &frame));
    return sm_profile_stack(profile, SM_STACK_ROOT, frame, stack);
}

typedef struct row {
    int64_t ts_ns;
    sm_stack_id stack;
    uint32_t thread;
    int64_t own[MAX_OWN_CELLS];
} row;

static sm_status add_row(filling *f, row r)
{
    sm_events *table = &f->profile->tables.at[f->table];
    const sm_recorded_thread *thread = &f->recording->threads.at[r.thread];
    SM_TRY(name_root(f->profile, &r.stack));
    int64_t cells[SM_EVENT_COMMON + MAX_OWN_CELLS] = {[SM_EVENT_TS] = r.ts_ns,
                                                      [SM_EVENT_PID] = thread->pid,
                                                      [SM_EVENT_TID] = thread->tid,
                                                      [SM_EVENT_THREAD_INDEX] = r.thread + 1,
                                                      [SM_EVENT_STACK] = r.stack.row,
                                                      [SM_EVENT_LABELS] = f->labels.row,
                                                      [SM_EVENT_RUN] = 1};
    memcpy(cells + SM_EVENT_COMMON, r.own, sizeof r.own);
    f->is_in_order = !table->count || (f->is_in_order && r.ts_ns >= f->last_ts_ns);
    f->last_ts_ns = r.ts_ns;
    return sm_events_append(table, cells);
}

static int compare_times(const void *left, const void *right, void *table)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = SM_ORDER(sm_events_get(table, SM_EVENT_TS, a), sm_events_get(table, SM_EVENT_TS, b));
    return order ? order : SM_ORDER(a, b);
}

static sm_status sort_by_time(sm_events *table)
{
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, table->count);
    if (!rows)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0; i < table->count; i++)
        rows[i] = i;
    qsort_r(rows, table->count, sizeof *rows, compare_times, table);
    sm_status status = sm_events_gather(table, rows, table->count);
    free(rows);
    return status;
}

static sm_status end_table(filling *f)
{
    sm_events *table = &f->profile->tables.at[f->table];
    if (table->count && !f->is_in_order)
        SM_TRY(sort_by_time(table));
    return sm_events_add_to_sums(f->profile, table, NULL, table->count, true, false);
}

static const sm_column_spec memory_usage = {SM_COLUMN_MEMORY_USAGE, SM_TYPE_INTEGER,
                                            "Memory in use, as memory_get_usage() gives it", .unit = "bytes"};

static sm_status add_samples(filling *f, const sm_recorded_samples *samples)
{
    int64_t period_ns = f->recording->period_ns;
    for (const sm_recorded_sample *s = samples->at; s < samples->at + samples->count; s++) {
        int64_t times[] = {s->amount * period_ns + s->extra_ns, s->cpu_periods * period_ns};
        SM_TRY(add_row(f, (row){s->ts_ns,
                                s->stack,
                                s->thread,
                                {SM_NULL, times[f->wall.row], times[f->cpu.row], s->amount, s->calls,
                                 s->memory_bytes ? s->memory_bytes : SM_NULL}}));
    }
    return SM_OK;
}

/* The first metric is the default, here and in any sum or store, and is what `-m time` picks. */
static sm_status fill_samples(filling *f)
{
    const sm_recording *recording = f->recording;
    if (recording->prefers_cpu)
        SM_TRY(add_metric(f, "cpu", "ns", SM_ROLE_CPU | SM_ROLE_TIME, &f->cpu));
    SM_TRY(add_metric(f, "wall", "ns", recording->prefers_cpu ? 0 : SM_ROLE_TIME, &f->wall));
    if (!recording->prefers_cpu)
        SM_TRY(add_metric(f, "cpu", "ns", SM_ROLE_CPU, &f->cpu));
    SM_TRY(add_metric(f, "samples", "count", 0, &f->samples));
    if (recording->is_from_inside)
        SM_TRY(add_metric(f, "calls", "count", SM_ROLE_CALLS, &f->calls));
    SM_TRY(sm_events_declare(f->profile, SM_TABLE_SAMPLES, &f->table));
    for (sm_metric_id metric = {0}; metric.row < f->profile->metrics.count; metric.row++)
        SM_TRY(add_metric_column(f, metric));
    if (recording->is_from_inside)
        SM_TRY(add_column(f, &memory_usage));
    SM_TRY(add_samples(f, &recording->ticks));
    SM_TRY(add_samples(f, &recording->pieces));
    return end_table(f);
}

static sm_status add_spans(filling *f, sm_string_id *text_of_frame)
{
    sm_profile *profile = f->profile;
    const sm_recorded_spans *spans = &f->recording->spans;
    for (const sm_recorded_span *s = spans->at; s < spans->at + spans->count; s++) {
        sm_frame_id frame = sm_profile_leaf(profile, s->stack);
        sm_string_id *text = &text_of_frame[frame.row];
        if (!text->row)
            SM_TRY(
                sm_profile_string(profile, sm_span_name_text(sm_profile_frame_name(profile, frame)), text));
        SM_TRY(add_row(f, (row){s->ts_ns, s->stack, 0, {s->kind, text->row, s->duration_ns, s->wall_ns}}));
    }
    return SM_OK;
}

static sm_status fill_spans(filling *f)
{
    static const sm_column_spec columns[] = {
        {"kind", SM_TYPE_ENUM, "What was called", .states = SM_SPAN_KIND_STATES},
        {"text", SM_TYPE_STRING, "The query, URL, command or name, without values", .unit = NULL},
        {"duration", SM_TYPE_INTEGER, "How long it took", .unit = "ns"}};
    SM_TRY(sm_events_declare_other(f->profile, SM_SLICE(SM_TABLE_NAME_SPANS), &f->table));
    for (size_t i = 0; i < SM_COUNT(columns); i++)
        SM_TRY(add_column(f, &columns[i]));
    SM_TRY(add_metric_column(f, f->wall));
    SM_TRY(sm_events_add_rule(f->profile, f->table, (sm_event_rule){f->calls, .column = SM_NO_COLUMN}));
    sm_string_id *text_of_frame = SM_NEW_ARRAY(sm_string_id, f->profile->frames.count);
    sm_status status = text_of_frame ? add_spans(f, text_of_frame) : SM_ERR_MEMORY;
    free(text_of_frame);
    return status ? status : end_table(f);
}

static sm_status fill_peak(filling *f)
{
    const sm_recorded_sample *peak = &f->recording->peak;
    sm_metric_id metric;
    SM_TRY(add_metric(f, SM_METRIC_PEAK_MEMORY, "bytes", 0, &metric));
    SM_TRY(sm_events_declare_other(f->profile, SM_SLICE(SM_TABLE_NAME_PEAKS), &f->table));
    SM_TRY(add_metric_column(f, metric));
    if (peak->memory_bytes)
        SM_TRY(add_row(f, (row){peak->ts_ns, .own = {peak->memory_bytes}}));
    return end_table(f);
}

static sm_status fill_allocations(filling *f)
{
    const sm_recording *recording = f->recording;
    const sm_recorded_blocks *blocks = &recording->blocks;
    sm_metric_id metric;
    SM_TRY(add_metric(f, "alloc_space", "bytes", SM_ROLE_ALLOC_SPACE, &metric));
    SM_TRY(sm_events_declare_other(f->profile, SM_SLICE("allocations"), &f->table));
    SM_TRY(add_metric_column(f, metric));
    if (recording->unlisted_bytes)
        SM_TRY(add_row(f, (row){.own = {recording->unlisted_bytes}}));
    for (const sm_recorded_block *block = blocks->at; block < blocks->at + blocks->count; block++)
        SM_TRY(block->ts_ns ? add_row(f, (row){block->ts_ns, block->stack, 0, {block->bytes}}) : SM_OK);
    return end_table(f);
}

static int compare_ends(const void *left, const void *right)
{
    return SM_ORDER(((const sm_recorded_block *)left)->freed_ts_ns,
                    ((const sm_recorded_block *)right)->freed_ts_ns);
}

/* The position of the block with which the most was first held. */
static sm_status find_peak(const sm_recorded_blocks *blocks, size_t *peak)
{
    sm_recorded_block *freed = SM_NEW_ARRAY(sm_recorded_block, blocks->count);
    if (!freed)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        if (blocks->at[i].freed_ts_ns != SM_NULL)
            freed[count++] = blocks->at[i];
    }
    qsort(freed, count, sizeof *freed, compare_ends);
    int64_t held = 0, most = 0;
    for (size_t i = 0, next = 0; i < blocks->count; i++) {
        for (; next < count && freed[next].freed_ts_ns <= blocks->at[i].ts_ns; next++)
            held -= freed[next].bytes;
        held += blocks->at[i].bytes;
        *peak = held > most ? i : *peak;
        most = held > most ? held : most;
    }
    free(freed);
    return SM_OK;
}

static sm_status fill_heap(filling *f)
{
    const sm_recorded_blocks *blocks = &f->recording->blocks;
    sm_event_rule live = {.column = SM_HEAP_LEAKED}, at_peak = {0};
    size_t peak = 0;
    SM_TRY(add_metric(f, "inuse_space", "bytes", SM_ROLE_INUSE_SPACE, &live.metric));
    SM_TRY(add_metric(f, SM_HEAP_PEAK_METRIC, "bytes", 0, &at_peak.metric));
    SM_TRY(sm_events_declare(f->profile, SM_TABLE_HEAP, &f->table));
    SM_TRY(sm_events_declare_column(f->profile, f->table, &sm_heap_at_peak, &at_peak.column));
    SM_TRY(sm_events_add_rule(f->profile, f->table, live));
    SM_TRY(sm_events_add_rule(f->profile, f->table, at_peak));
    SM_TRY(find_peak(blocks, &peak));
    for (size_t i = 0; i < blocks->count; i++) {
        const sm_recorded_block *block = &blocks->at[i];
        bool is_live = block->freed_ts_ns == SM_NULL;
        bool is_at_peak = i == peak || (i < peak && (is_live || block->freed_ts_ns > blocks->at[peak].ts_ns));
        SM_TRY(add_row(f, (row){block->ts_ns,
                                block->stack,
                                0,
                                {[SM_HEAP_KIND] = SM_HEAP_MALLOC,
                                 [SM_HEAP_ADDRESS] = SM_NULL,
                                 [SM_HEAP_SIZE] = block->bytes,
                                 [SM_HEAP_LEAKED] = is_live ? block->bytes : 0,
                                 [SM_HEAP_FREED_TS] = block->freed_ts_ns,
                                 [SM_HEAP_CELLS] = is_at_peak ? block->bytes : 0}}));
    }
    return end_table(f);
}

sm_status sm_recording_fill_profile(sm_recording *recording, const char *name, const char *producer,
                                    int64_t duration_ns, sm_labels_id labels)
{
    sm_profile *profile = recording->profile;
    sm_profile_clear(profile);
    sm_source source = {.period = recording->period_ns,
                        .start_ns = recording->start_ns,
                        .duration_ns = duration_ns,
                        .runs = 1,
                        .detail = SM_DETAIL_LINES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
                        .has_events = true};
    SM_TRY(intern(profile, name, &source.path));
    SM_TRY(intern(profile, "mill", &source.format));
    SM_TRY(intern(profile, producer, &source.producer));
    SM_TRY(intern(profile, "stackmill.alloc_interval turns on the sampling of allocations", &source.hint));
    SM_TRY(intern(profile, "wall", &source.period_name));
    SM_TRY(intern(profile, "ns", &source.period_unit));
    SM_TRY(SM_VEC_PUSH(&profile->sources, source));
    profile->run_count = 1;

    filling f = {recording, profile, .labels = labels};
    SM_TRY(fill_samples(&f));
    if (!recording->is_from_inside)
        return SM_OK;
    SM_TRY(fill_spans(&f));
    SM_TRY(fill_peak(&f));
    if (!recording->has_allocations)
        return SM_OK;
    SM_TRY(fill_allocations(&f));
    return fill_heap(&f);
}
