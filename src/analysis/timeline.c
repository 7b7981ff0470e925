/* From rows to pieces of self cost in time order, and from those to spans.
 *
 * A sample is one piece. A call's self time is spread over the gaps between its callees, earliest first, and
 * what is left goes at its end. With all rows present that is where it was spent. Where it was not, as in a
 * filtered rowset or a suspended Fiber, pieces move but keep their size. */
#include "analysis/timeline.h"

#include "analysis/stacks.h"
#include "model/event_sums.h"
#include "model/event_tables.h"

/* Samples that jump between deep stacks make spans by the square of the profile's size. Past the free
 * frames, a piece may enter this many on average. */
enum { FREE_FRAMES = 5000000, FRAMES_PER_PIECE = 1000 };

typedef struct open_span {
    size_t position; /* among the spans */
    uint32_t stack;
    sm_function_id function;
} open_span;

/* Nests pieces of self cost into the spans of a timeline. Callers come from a piece's stack, not from other
 * rows, so they are there even if a filter took their own rows. Set the first three, and zero the rest. */
typedef struct span_nest {
    sm_timeline *timeline;
    const sm_profile *profile;
    sm_timeline_options options;
    uint32_t *depths;       /* by stack: how many frames it has */
    SM_VEC(open_span) open; /* by depth */
    size_t first;           /* the track's first span */
    int64_t cursor;         /* where the last piece ended */
    int64_t drawn_to;       /* the same, within the window */
    int64_t excess_frames;  /* entered so far, less what the pieces allow */
} span_nest;

static sm_status nest_init(span_nest *nest)
{
    nest->first = nest->timeline->spans.count;
    if (!(nest->depths = sm_stacks_depths(nest->profile)))
        return SM_ERR_MEMORY;
    /* No stack is deeper than there are stacks, and untouched pages cost nothing. */
    return SM_VEC_RESERVE(&nest->open, (size_t)nest->profile->stacks.count + 1);
}

static void nest_fini(span_nest *nest)
{
    free(nest->depths);
    SM_VEC_FINI(&nest->open);
}

/* Drops what stands on a narrow span, and joins it to a narrow sibling just before it. */
static void gather(span_nest *nest, size_t position)
{
    sm_span *span = &nest->timeline->spans.at[position];
    span->gathered = 1;
    nest->timeline->spans.count = position + 1;
    if (position == nest->first)
        return;
    sm_span *before = span - 1;
    if (!before->gathered || before->depth != span->depth ||
        span->start - (before->start + before->width) >= nest->options.min_width)
        return;
    before->width = nest->drawn_to - before->start;
    before->covered += span->covered;
    before->gathered += before->gathered < UINT32_MAX;
    if (before->function.row != span->function.row)
        before->function.row = 0;
    nest->timeline->spans.count = position;
}

/* Ends all spans but the outermost `depth`. */
static void nest_close(span_nest *nest, size_t depth)
{
    /* What stands on the outermost narrow span is dropped anyway. */
    for (size_t level = depth; level < nest->open.count; level++) {
        if (nest->drawn_to - nest->timeline->spans.at[nest->open.at[level].position].start <
            nest->options.min_width)
            nest->open.count = level + 1;
    }
    while (nest->open.count > depth) {
        size_t position = nest->open.at[--nest->open.count].position;
        sm_span *span = &nest->timeline->spans.at[position];
        span->width = span->covered = nest->drawn_to - span->start;
        if (span->width < nest->options.min_width)
            gather(nest, position);
    }
}

/* Makes the open spans those of `stack`. */
static sm_status move_to(span_nest *nest, uint32_t stack)
{
    open_span *open = nest->open.at;
    uint32_t depth = nest->depths[stack], level = depth;
    for (; level && (level > nest->open.count || open[level - 1].stack != stack); level--) {
        open[level - 1].stack = stack;
        open[level - 1].function =
            sm_profile_function_of(nest->profile, nest->profile->stacks.at[stack].frame);
        stack = nest->profile->stacks.at[stack].parent.row;
    }
    nest->excess_frames += (int64_t)(depth - level) - FRAMES_PER_PIECE;
    if (nest->excess_frames > FREE_FRAMES)
        return SM_ERR_LIMIT;
    for (; level < depth; level++) {
        sm_function_id function = open[level].function;
        if (level < nest->open.count &&
            nest->timeline->spans.at[open[level].position].function.row == function.row)
            continue;
        nest_close(nest, level);
        open[nest->open.count++].position = nest->timeline->spans.count;
        SM_TRY(SM_VEC_PUSH(&nest->timeline->spans,
                           (sm_span){.start = nest->drawn_to, .function = function, .depth = level}));
    }
    nest_close(nest, depth);
    return SM_OK;
}

/* Adds a piece at `start`, or after the last if that ends later. Pieces that touch share their spans as far
 * as their stacks have the same functions. */
static sm_status nest_add(span_nest *nest, uint32_t stack, int64_t start, int64_t width)
{
    const sm_timeline_options *options = &nest->options;
    if (width <= 0)
        return SM_OK;
    if (options->packed || start < nest->cursor)
        start = nest->cursor;
    if (__builtin_add_overflow(start, width, &nest->cursor))
        return SM_ERR_LIMIT;
    int64_t end = options->to && options->to < nest->cursor ? options->to : nest->cursor;
    start = start < options->from ? options->from : start;
    if (start >= end)
        return SM_OK;
    if (start > nest->drawn_to)
        nest_close(nest, 0);
    nest->drawn_to = start;
    if (!options->tracks_only)
        SM_TRY(move_to(nest, stack));
    nest->drawn_to = end;
    nest->timeline->has_stackless |= !stack;
    return SM_OK;
}

/* Ends the track, gives it the spans so far, and starts the next. */
static sm_status nest_end_track(span_nest *nest, sm_track track)
{
    nest_close(nest, 0);
    track.first = nest->first;
    track.count = nest->timeline->spans.count - nest->first;
    track.end = nest->drawn_to;
    nest->first += track.count;
    nest->cursor = nest->drawn_to = 0;
    return track.end ? SM_VEC_PUSH(&nest->timeline->tracks, track) : SM_OK;
}

typedef struct call {
    uint32_t stack;
    int64_t end, unspent;
} call;

typedef struct block {
    size_t count;
    int64_t runs[SM_BLOCK_ROWS], threads[SM_BLOCK_ROWS], stacks[SM_BLOCK_ROWS];
    int64_t times[SM_BLOCK_ROWS], durations[SM_BLOCK_ROWS], values[SM_BLOCK_ROWS];
} block;

typedef struct walker {
    span_nest nest;
    sm_metric_id metric;
    int64_t unit_ns, divisor;
    uint32_t duration_column;
    sm_track track;
    int64_t run, thread;
    SM_VEC(call) calls; /* those that have not returned */
    int64_t now;
} walker;

static bool is_of_calls(const sm_profile *profile, const sm_events *table)
{
    return table == sm_profile_find_table(profile, SM_SLICE("calls"));
}

static sm_status check_table(const sm_profile *profile, const sm_events *table, sm_metric_id metric,
                             int64_t *total, sm_error *error)
{
    const char *name = sm_metric_measure(profile, metric).name.at;
    bool needs_times = is_of_calls(profile, table);
    int64_t values[SM_BLOCK_ROWS];
    for (size_t first = 0; first < table->count; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, table->count);
        if (sm_events_values(profile, table, metric, NULL, first, count, values))
            return sm_fail(error, SM_ERR_LIMIT, "the events have too much '%s' to add up", name);
        for (size_t i = 0; i < count; i++) {
            if (values[i] < 0)
                return sm_fail(error, SM_ERR_NOT_FOUND, "some events have a negative '%s'", name);
            if (__builtin_add_overflow(*total, values[i], total))
                return sm_fail(error, SM_ERR_LIMIT, "the events have too much '%s' to add up", name);
            if (needs_times && values[i] &&
                sm_events_get(table, SM_EVENT_TS, (uint32_t)(first + i)) == SM_NULL)
                return sm_fail(error, SM_ERR_NOT_FOUND, "some calls have no time");
        }
    }
    return SM_OK;
}

sm_status sm_timeline_check(const sm_profile *profile, sm_metric_id metric, sm_error *error)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        /* Folded stacks have no times, but their lines have an order. */
        bool has_order = (source->detail & SM_DETAIL_TIMES) ||
                         sm_slice_is(sm_profile_text(profile, source->format), "folded");
        if (source->runs && !(has_order && source->has_events))
            return sm_fail(error, SM_ERR_NOT_FOUND, "%s has only sums, and no order in time",
                           sm_profile_text(profile, source->path).at);
    }
    int64_t total = 0;
    for (size_t i = 0; i < profile->tables.count; i++) {
        if (sm_events_adds_to(&profile->tables.at[i], metric))
            SM_TRY(check_table(profile, &profile->tables.at[i], metric, &total, error));
    }
    if (total == sm_metric_total(profile, metric))
        return SM_OK;
    return sm_fail(error, SM_ERR_NOT_FOUND, "'%s' is not known for single events",
                   sm_metric_measure(profile, metric).name.at);
}

/* An unknown time is 0, which puts a piece right after the last. */
static int64_t position_of(const walker *w, __int128_t ns)
{
    if (ns <= 0)
        return 0;
    ns *= w->divisor;
    return ns > INT64_MAX ? INT64_MAX : w->unit_ns == 1 ? (int64_t)ns : (int64_t)ns / w->unit_ns;
}

static sm_status add_sample(walker *w, uint32_t stack, int64_t ts, int64_t value)
{
    /* Timers jitter, so only a pause longer than the sample itself is a gap. */
    int64_t start = w->unit_ns ? position_of(w, ts) : 0;
    return nest_add(&w->nest, stack, start - w->nest.cursor > value ? start : 0, value);
}

static sm_status spend(walker *w, call *c, int64_t amount)
{
    c->unspent -= amount;
    return nest_add(&w->nest, c->stack, w->now, amount);
}

static bool is_within(const sm_profile *profile, uint32_t stack, uint32_t outer)
{
    while (stack > outer)
        stack = profile->stacks.at[stack].parent.row;
    return stack == outer;
}

/* Ends the calls that are over at `start`, or that `stack` has left without their returning. */
static sm_status leave_calls(walker *w, uint32_t stack, int64_t start)
{
    for (; w->calls.count; w->calls.count--) {
        call *c = &w->calls.at[w->calls.count - 1];
        if (c->end > start && is_within(w->nest.profile, stack, c->stack))
            break;
        SM_TRY(spend(w, c, c->unspent));
        if (c->end <= start && c->end > w->now)
            w->now = c->end;
    }
    return SM_OK;
}

/* A call that is too brief or too far away to be seen takes the costs of the rows inside it, if they fill it.
 * Moves `*at` to the last of those. */
static int64_t absorb_callees(const walker *w, const block *b, size_t *at, int64_t start, int64_t end)
{
    const sm_timeline_options *options = &w->nest.options;
    size_t first = *at, next = first;
    bool is_outside = end <= options->from || (options->to && start >= options->to);
    if (options->packed || (end - start >= options->min_width && !is_outside))
        return b->values[first];
    int64_t left = end - start;
    for (; next < b->count && (__int128_t)b->times[next] - b->times[first] < b->durations[first]; next++) {
        if (b->runs[next] != w->run || b->threads[next] != w->thread || b->values[next] < 0 ||
            b->values[next] > left)
            return b->values[first];
        left -= b->values[next];
    }
    if (left || next == first || next == b->count)
        return b->values[first];
    *at = next - 1;
    return end - start;
}

static sm_status add_call(walker *w, const block *b, size_t *at)
{
    uint32_t stack = (uint32_t)b->stacks[*at];
    int64_t start = position_of(w, b->times[*at]),
            end = position_of(w, (__int128_t)b->times[*at] + b->durations[*at]);
    int64_t value = absorb_callees(w, b, at, start, end);
    SM_TRY(leave_calls(w, stack, start));
    uint32_t caller_stack = 0;
    if (w->calls.count) {
        call *caller = &w->calls.at[w->calls.count - 1];
        int64_t gap = start > w->now ? start - w->now : 0;
        SM_TRY(spend(w, caller, gap < caller->unspent ? gap : caller->unspent));
        caller_stack = caller->stack;
    }
    w->now = start;
    /* Each call is a span of its own, except that a hidden function has its caller's stack. */
    if (stack != caller_stack)
        nest_close(&w->nest, w->nest.depths[stack] - 1);
    return SM_VEC_PUSH(&w->calls, (call){stack, end, value > 0 ? value : 0});
}

static sm_status end_track(walker *w)
{
    SM_TRY(leave_calls(w, 0, INT64_MAX));
    w->now = 0;
    return nest_end_track(&w->nest, w->track);
}

static sm_status load_block(const walker *w, const sm_rowset *rowset, size_t first, block *b)
{
    b->count = sm_block_size(first, rowset->count);
    sm_rowset_load(rowset, SM_EVENT_RUN, first, b->count, b->runs);
    sm_rowset_load(rowset, SM_EVENT_THREAD_INDEX, first, b->count, b->threads);
    sm_rowset_load(rowset, SM_EVENT_STACK, first, b->count, b->stacks);
    for (size_t i = 0; w->nest.options.shown_stacks && i < b->count; i++)
        b->stacks[i] = w->nest.options.shown_stacks[b->stacks[i]];
    sm_rowset_load(rowset, SM_EVENT_TS, first, b->count, b->times);
    if (w->track.has_calls)
        sm_rowset_load(rowset, w->duration_column, first, b->count, b->durations);
    return sm_events_values(rowset->profile, rowset->table, w->metric,
                            rowset->rows ? rowset->rows + first : NULL, first, b->count, b->values);
}

static inline sm_status add_row(walker *w, const sm_rowset *rowset, size_t first, const block *b, size_t *at)
{
    size_t i = *at;
    if (b->runs[i] != w->run || b->threads[i] != w->thread) {
        SM_TRY(end_track(w));
        w->run = b->runs[i];
        w->thread = b->threads[i];
        w->track.table = rowset->table;
        w->track.row = sm_rowset_row(rowset, (uint32_t)(first + i));
    }
    return w->track.has_calls ? add_call(w, b, at)
                              : add_sample(w, (uint32_t)b->stacks[i], b->times[i], b->values[i]);
}

/* Rows that go between those of another table. */
typedef struct guests {
    const sm_rowset *rowset;
    size_t first, next; /* the block's first position, and the next within it */
    block b;
} guests;

static bool precedes(const block *a, size_t i, const block *b, size_t k)
{
    return a->runs[i] != b->runs[k]         ? a->runs[i] < b->runs[k]
           : a->threads[i] != b->threads[k] ? a->threads[i] < b->threads[k]
                                            : a->times[i] <= b->times[k];
}

/* Adds those that come before a row, or all if `host` is NULL. */
static sm_status add_guests(walker *w, guests *g, const block *host, size_t at)
{
    for (; g->first + g->next < g->rowset->count; g->next++) {
        if (g->next == g->b.count) {
            g->first += g->next;
            g->next = 0;
            SM_TRY(load_block(w, g->rowset, g->first, &g->b));
        }
        if (host && !precedes(&g->b, g->next, host, at))
            break;
        SM_TRY(add_row(w, g->rowset, g->first, &g->b, &g->next));
    }
    return SM_OK;
}

static sm_status walk(walker *w, const sm_rowset *rowset, const sm_rowset *between)
{
    block b;
    guests g;
    g.rowset = between;
    g.first = g.next = g.b.count = 0;
    for (size_t first = 0; first < rowset->count; first += SM_BLOCK_ROWS) {
        SM_TRY(load_block(w, rowset, first, &b));
        for (size_t i = 0; i < b.count; i++) {
            SM_TRY(between->count ? add_guests(w, &g, &b, i) : SM_OK);
            SM_TRY(add_row(w, rowset, first, &b, &i));
        }
    }
    SM_TRY(add_guests(w, &g, NULL, 0));
    return end_track(w);
}

/* `*rowset` becomes `sorted`, unless it is in that order anyway. */
static sm_status sort_by_thread(const sm_rowset **rowset, sm_rowset *sorted)
{
    const sm_sort_key keys[] = {{.field.column = SM_EVENT_RUN}, {.field.column = SM_EVENT_THREAD_INDEX}};
    const sm_rowset *given = *rowset;
    if (!given->count || !given->table->columns.at[SM_EVENT_THREAD_INDEX].cells.width)
        return SM_OK;
    *rowset = sorted;
    *sorted = sm_rowset_of(given->profile, given->table, given->threads);
    SM_TRY(given->rows ? sm_rowset_set_rows(sorted, given->rows, given->count) : SM_OK);
    return sm_rowset_sort(sorted, keys, SM_COUNT(keys));
}

static sm_status walk_by_thread(walker *w, const sm_rowset *rowset, const sm_rowset *between)
{
    sm_rowset sorted[2] = {0};
    sm_status status = sort_by_thread(&rowset, &sorted[0]);
    status = status ? status : sort_by_thread(&between, &sorted[1]);
    status = status ? status : walk(w, rowset, between);
    sm_rowset_fini(&sorted[0]);
    sm_rowset_fini(&sorted[1]);
    return status;
}

sm_status sm_timeline_add(sm_timeline *timeline, const sm_rowset *rowset, const sm_rowset *between,
                          sm_metric_id metric, const sm_timeline_options *options, sm_error *error)
{
    const sm_rowset none = {0};
    between = between ? between : &none;
    if (!rowset->count && !between->count)
        return SM_OK;
    sm_measure measure = sm_metric_measure(rowset->profile, metric);
    walker w = {.nest = {.timeline = timeline, .profile = rowset->profile, .options = *options},
                .metric = metric,
                .unit_ns = sm_unit_ns(measure.unit),
                .divisor = measure.divisor,
                .duration_column =
                    sm_profile_find_column(rowset->profile, rowset->table, SM_SLICE("duration")),
                .track.table = rowset->table};
    w.track.has_calls =
        w.unit_ns && is_of_calls(rowset->profile, rowset->table) && w.duration_column != SM_NO_COLUMN;
    sm_status status = nest_init(&w.nest);
    if (!status)
        status = walk_by_thread(&w, rowset, between);
    nest_fini(&w.nest);
    SM_VEC_FINI(&w.calls);
    if (w.nest.excess_frames > FREE_FRAMES)
        return sm_fail(
            error, status,
            "in order of time, the stacks change by more than %d frames from one event to the next; "
            "hiding functions makes them fewer",
            FRAMES_PER_PIECE);
    return status == SM_ERR_LIMIT ? sm_fail(error, status, "the times are too large to put in order")
                                  : status;
}

enum { DURATION = SM_EVENT_COMMON + SM_CALL_DURATION, SELF = SM_EVENT_COMMON + SM_CALL_SELF };

/* Skimming is for calls on one thread of each run. It passes over all that is inside a call
 * too brief or too far away to be seen. It places calls by the clock alone, and gives up if that does not
 * account for a call's self time, as with a suspended Fiber. */
typedef struct skimmer {
    span_nest nest;
    const sm_events *table;
    SM_VEC(call) calls; /* those that have not returned */
    int64_t tick_ns;    /* of a position */
    int64_t now;
} skimmer;

static sm_status run_until(skimmer *s, int64_t time)
{
    int64_t since = s->now;
    if (time < since)
        return SM_ERR_NOT_FOUND;
    s->now = time;
    if (!s->calls.count)
        return SM_OK;
    call *running = &s->calls.at[s->calls.count - 1];
    running->unspent -= time - since;
    return nest_add(&s->nest, running->stack, since, time - since);
}

static sm_status skim_returns(skimmer *s, int64_t time)
{
    for (; s->calls.count && s->calls.at[s->calls.count - 1].end <= time; s->calls.count--) {
        SM_TRY(run_until(s, s->calls.at[s->calls.count - 1].end));
        if (s->calls.at[s->calls.count - 1].unspent)
            return SM_ERR_NOT_FOUND;
    }
    return SM_OK;
}

/* Moves `*next`, in ns, past the call if what is inside it does not matter. */
static sm_status skim_call(skimmer *s, uint32_t row, int64_t start, int64_t *next)
{
    const sm_timeline_options *options = &s->nest.options;
    int64_t duration = sm_events_get(s->table, DURATION, row), self = sm_events_get(s->table, SELF, row), end;
    uint32_t stack = sm_events_stack(s->table, row).row;
    stack = options->shown_stacks ? options->shown_stacks[stack] : stack;
    if (duration < 0 || self < 0 || __builtin_add_overflow(start, duration, &end))
        return SM_ERR_NOT_FOUND;
    int64_t end_ns = end;
    start /= s->tick_ns;
    end /= s->tick_ns;
    SM_TRY(skim_returns(s, start));
    SM_TRY(run_until(s, start));
    if (stack != (s->calls.count ? s->calls.at[s->calls.count - 1].stack : 0))
        nest_close(&s->nest, s->nest.depths[stack] - 1);
    bool is_seen = end - start >= options->min_width && end > options->from && start < options->to;
    if (!is_seen)
        *next = end_ns;
    return SM_VEC_PUSH(&s->calls, (call){stack, end, is_seen ? self / s->tick_ns : end - start});
}

/* The first row after `row` whose cell is at least `least`, where the column does not fall. Most are near. */
static uint32_t gallop(const sm_cells *cells, uint32_t row, uint32_t end, int64_t least)
{
    uint64_t stride = 1;
    for (; stride < end - row && sm_cells_get(cells, row + stride) < least; stride *= 2)
        row += (uint32_t)stride;
    while (stride /= 2) {
        if (stride < end - row && sm_cells_get(cells, row + stride) < least)
            row += (uint32_t)stride;
    }
    return row + 1;
}

static sm_status skim_run(skimmer *s, uint32_t first, uint32_t end)
{
    const sm_cells *times = &s->table->columns.at[SM_EVENT_TS].cells;
    int64_t next = INT64_MIN;
    s->now = 0;
    for (uint32_t row = first; row < end; row = gallop(times, row, end, next))
        SM_TRY(skim_call(s, row, sm_cells_get(times, row), &next));
    SM_TRY(skim_returns(s, INT64_MAX));
    return nest_end_track(&s->nest, (sm_track){s->table, first, .has_calls = true});
}

static sm_status skim(skimmer *s)
{
    const sm_cells *runs = &s->table->columns.at[SM_EVENT_RUN].cells;
    for (uint32_t first = 0, end; first < s->table->count; first = end) {
        end = gallop(runs, first, s->table->count, sm_cells_get(runs, first) + 1);
        SM_TRY(skim_run(s, first, end));
    }
    return SM_OK;
}

static bool is_self_time(const sm_events *table, sm_metric_id metric, double tick_ns)
{
    for (size_t n = 0; n < table->rules.count; n++) {
        const sm_event_rule *rule = &table->rules.at[n];
        if (rule->metric.row == metric.row &&
            (rule->column != SELF || rule->factor != 1 || (double)rule->divisor != tick_ns))
            return false;
    }
    return true;
}

/* If it does not apply, it adds nothing and returns false. */
static bool try_skimming(sm_timeline *timeline, const sm_rowset *rowset, sm_metric_id metric, double tick_ns,
                         const sm_timeline_options *options)
{
    const sm_events *table = rowset->table;
    if (rowset->rows || !rowset->count || !is_of_calls(rowset->profile, table) ||
        !is_self_time(table, metric, tick_ns) || table->columns.at[SM_EVENT_THREAD_INDEX].cells.width)
        return false;
    size_t span_count = timeline->spans.count, track_count = timeline->tracks.count;
    skimmer s = {.nest = {timeline, rowset->profile, *options}, .table = table, .tick_ns = (int64_t)tick_ns};
    bool is_done = !nest_init(&s.nest) && !skim(&s);
    if (!is_done) {
        timeline->spans.count = span_count;
        timeline->tracks.count = track_count;
    }
    nest_fini(&s.nest);
    SM_VEC_FINI(&s.calls);
    return is_done;
}

typedef struct adding {
    sm_timeline *timeline;
    const sm_profile *profile;
    sm_metric_id metric;
    const sm_timeline_options *options;
    unsigned threads;
    sm_error *error;
} adding;

static sm_status select_rows(const adding *a, const sm_events *table, sm_rowset *rows)
{
    if (a->options->select)
        return a->options->select(a->options->context, table, rows);
    *rows = sm_rowset_of(a->profile, table, a->threads);
    return SM_OK;
}

static sm_status add_table(const adding *a, const sm_events *table, const sm_events *between)
{
    sm_rowset rows = {0}, others = {0};
    sm_status status = select_rows(a, table, &rows);
    status = status || !between ? status : select_rows(a, between, &others);
    if (!status && !(a->options->tick_ns > 0 &&
                     try_skimming(a->timeline, &rows, a->metric, a->options->tick_ns, a->options)))
        status = sm_timeline_add(a->timeline, &rows, &others, a->metric, a->options, a->error);
    sm_rowset_fini(&rows);
    sm_rowset_fini(&others);
    return status;
}

sm_status sm_timeline_add_all(sm_timeline *timeline, const sm_profile *profile, sm_metric_id metric,
                              const sm_timeline_options *options, unsigned threads, sm_error *error)
{
    const adding a = {timeline, profile, metric, options, threads, error};
    /* The PHP sampler's samples leave out the time that its spans have. */
    const sm_events *samples = sm_profile_find_table(profile, SM_SLICE("samples")),
                    *spans = sm_profile_find_table(profile, SM_SLICE(SM_TABLE_NAME_SPANS));
    if (!samples || !spans || !sm_events_adds_to(samples, metric) || !sm_events_adds_to(spans, metric))
        spans = NULL;
    for (const sm_events *table = profile->tables.at; table < profile->tables.at + profile->tables.count;
         table++) {
        if (table != spans && sm_events_adds_to(table, metric))
            SM_TRY(add_table(&a, table, table == samples ? spans : NULL));
    }
    return SM_OK;
}

void sm_timeline_fini(sm_timeline *timeline)
{
    SM_VEC_FINI(&timeline->tracks);
    SM_VEC_FINI(&timeline->spans);
    timeline->has_stackless = false;
}

void sm_track_name(const sm_profile *profile, const sm_track *track, sm_buffer *text)
{
    const sm_source *source = &profile->sources.at[sm_track_cell(track, SM_EVENT_SOURCE)];
    if (profile->sources.count > 1)
        sm_buffer_printf(text, "%s, ", sm_slice_basename(sm_profile_text(profile, source->path)).at);
    if (source->runs > 1)
        sm_buffer_printf(text, "run %lld, ", (long long)sm_track_cell(track, SM_EVENT_RUN));
    sm_labels_id labels = {(uint32_t)sm_track_cell(track, SM_EVENT_LABELS)};
    const sm_label *name = sm_profile_find_label(profile, labels, SM_SLICE("thread"));
    int64_t tid = sm_track_cell(track, SM_EVENT_TID);
    if (name && name->text.row)
        sm_buffer_add(text, sm_profile_text(profile, name->text));
    else
        sm_buffer_printf(text, "thread %lld",
                         (long long)(tid == SM_NULL ? sm_track_cell(track, SM_EVENT_THREAD_INDEX) : tid));
}
