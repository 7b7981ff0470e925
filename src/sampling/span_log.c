/* When memory is out, a span is lost: nothing here may fail the call that it measures. */
#include "sampling/span_log.h"

#include "base/number.h"
#include "model/import.h"
#include "model/rewrite.h"

enum { MAX_ROWS_TO_CALL = 16 }; /* how far back the call may be that a wait is for */

void sm_span_log_fini(sm_span_log *log)
{
    sm_span_names_fini(&log->names);
    SM_VEC_FINI(&log->frame_of_name);
    SM_VEC_FINI(&log->marks);
    SM_VEC_FINI(&log->running);
    SM_VEC_FINI(&log->slots);
    SM_VEC_FINI(&log->free_slots);
    SM_DICT_FINI(&log->pieces);
}

/* NULL if it has ended. */
static sm_open_span *find(const sm_span_log *log, sm_span_id id)
{
    bool is_open =
        id.began_ns && id.slot < log->slots.count && log->slots.at[id.slot].began_ns == id.began_ns;
    return is_open ? &log->slots.at[id.slot] : NULL;
}

bool sm_span_log_is_open(const sm_span_log *log, sm_span_id id)
{
    return find(log, id) != NULL;
}

/* Returns the span that time is going to, if any. */
static sm_open_span *settle(sm_span_log *log, uint64_t now_ns)
{
    int64_t elapsed_ns = now_ns > log->settled_ns ? (int64_t)(now_ns - log->settled_ns) : 0;
    log->settled_ns += (uint64_t)elapsed_ns;
    if (!log->running.count)
        return NULL;
    sm_open_span *newest = &log->slots.at[log->running.at[log->running.count - 1]];
    newest->wall_ns += elapsed_ns;
    log->measured_ns += elapsed_ns;
    return newest;
}

/* `*name` becomes one that lasts. */
static sm_status add_frame(sm_span_log *log, sm_open_span *span, sm_slice *name)
{
    sm_profile *profile = log->recording->profile;
    uint32_t row;
    SM_TRY(sm_span_names_admit(&log->names, span->kind, *name, &row));
    SM_TRY(SM_VEC_COVER(&log->frame_of_name, (size_t)row + 1));
    sm_frame_id *frame = &log->frame_of_name.at[row];
    *name = log->names.names.at[row];
    SM_TRY(frame->row ? SM_OK : sm_profile_frame_named(profile, *name, frame));
    return sm_profile_stack(profile, span->stack, *frame, &span->stack);
}

sm_span_id sm_span_log_begin(sm_span_log *log, sm_open_span span, sm_slice name, sm_address call)
{
    size_t depth = log->running.count + 1, slots = log->slots.count + 1;
    if (name.size && add_frame(log, &span, &name))
        return (sm_span_id){0};
    if (SM_VEC_RESERVE(&log->marks, depth) || SM_VEC_RESERVE(&log->running, depth) ||
        SM_VEC_RESERVE(&log->slots, slots) || SM_VEC_RESERVE(&log->free_slots, slots))
        return (sm_span_id){0};
    uint32_t slot =
        log->free_slots.count ? log->free_slots.at[--log->free_slots.count] : (uint32_t)log->slots.count++;
    log->slots.at[slot] = span;
    if (span.roles & SM_SPAN_TIMED) {
        settle(log, span.began_ns);
        log->marks.at[log->marks.count++] = (sm_zend_mark){call, name};
        log->running.at[log->running.count++] = slot;
    }
    return (sm_span_id){span.began_ns, slot};
}

/* With fibers, it need not be the newest. */
void sm_span_log_pause(sm_span_log *log, sm_span_id id, uint64_t now_ns)
{
    sm_open_span *span = find(log, id);
    if (!span)
        return;
    /* A sample can come between the call's end and its turn at the lock. */
    if (settle(log, now_ns) == span)
        span->wall_ns -= sm_clamp((int64_t)(log->settled_ns - now_ns), 0, span->wall_ns);
    size_t kept = 0;
    for (size_t i = 0; i < log->running.count; i++) {
        log->marks.at[kept] = log->marks.at[i];
        log->running.at[kept] = log->running.at[i];
        kept += log->running.at[i] != id.slot;
    }
    log->marks.count = log->running.count = kept;
}

void sm_span_log_cancel(sm_span_log *log, sm_span_id id)
{
    sm_open_span *span = find(log, id);
    if (span) {
        span->began_ns = 0;
        log->free_slots.at[log->free_slots.count++] = id.slot;
    }
}

/* Negative for a span that began in an earlier recording. */
static int64_t ts_of(const sm_span_log *log, const sm_open_span *span)
{
    return (int64_t)(span->began_ns - log->recording_began_ns);
}

static sm_recorded_sample piece_of(const sm_span_log *log, const sm_open_span *span)
{
    return (sm_recorded_sample){sm_clamp(ts_of(log, span), 0, INT64_MAX), .stack = span->stack,
                                .extra_ns = span->wall_ns};
}

/* Those of one stack and period add up, so that a loop cannot fill the memory with them. */
static void add_piece(sm_span_log *log, sm_recorded_sample piece)
{
    sm_recorded_samples *pieces = &log->recording->pieces;
    sm_piece_key key = {piece.stack.row, (uint32_t)(piece.ts_ns / log->recording->period_ns)};
    uint32_t row;
    if ((!piece.extra_ns && !piece.calls) || SM_VEC_RESERVE(pieces, pieces->count + 1) ||
        SM_DICT_INTERN(&log->pieces, &key, &row))
        return;
    if (row == pieces->count) {
        pieces->at[pieces->count++] = piece;
    } else {
        pieces->at[row].extra_ns += piece.extra_ns;
        pieces->at[row].calls += piece.calls;
    }
}

static sm_recorded_span row_of(const sm_span_log *log, const sm_open_span *span, int64_t duration_ns)
{
    return (sm_recorded_span){ts_of(log, span), duration_ns, span->wall_ns, span->stack, span->kind};
}

static void prolong_call(sm_span_log *log, const sm_open_span *wait, int64_t duration_ns)
{
    const sm_profile *profile = log->recording->profile;
    sm_recorded_spans *rows = &log->recording->spans;
    for (size_t back = 1; back <= rows->count && back <= MAX_ROWS_TO_CALL && !log->has_dropped_rows; back++) {
        sm_recorded_span *row = &rows->at[rows->count - back];
        if (sm_profile_leaf(profile, row->stack).row == sm_profile_leaf(profile, wait->stack).row) {
            row->duration_ns += duration_ns;
            return;
        }
    }
}

void sm_span_log_end(sm_span_log *log, sm_span_id id, uint64_t now_ns, int64_t duration_ns)
{
    sm_open_span *span = find(log, id);
    if (!span)
        return;
    sm_span_log_pause(log, id, now_ns);
    sm_recording *recording = log->recording;
    sm_recorded_sample piece = piece_of(log, span);
    duration_ns = duration_ns < 0 ? (int64_t)(now_ns - span->began_ns) : duration_ns;
    if (!(span->roles & SM_SPAN_COUNTED)) {
        prolong_call(log, span, duration_ns);
        add_piece(log, piece);
    } else if (recording->spans.count < SM_MAX_SPAN_ROWS || duration_ns >= recording->period_ns) {
        (void)SM_VEC_PUSH(&recording->spans, row_of(log, span, duration_ns));
    } else {
        log->has_dropped_rows = true;
        piece.calls = 1;
        add_piece(log, piece);
    }
    sm_span_log_cancel(log, id);
}

void sm_span_log_share(sm_span_log *log, sm_span_id id, const sm_span_id *others, size_t count)
{
    sm_profile *profile = log->recording->profile;
    sm_open_span *wait = find(log, id);
    if (!wait)
        return;
    sm_stack_id caller = profile->stacks.at[wait->stack.row].parent;
    for (size_t i = 0; i < count; i++) {
        const sm_open_span *other = find(log, others[i]);
        sm_recorded_sample piece = piece_of(log, wait);
        piece.extra_ns /= (int64_t)(count - i);
        if (other &&
            !sm_profile_stack(profile, caller, sm_profile_leaf(profile, other->stack), &piece.stack)) {
            wait->wall_ns -= piece.extra_ns;
            add_piece(log, piece);
        }
    }
    add_piece(log, piece_of(log, wait));
    sm_span_log_cancel(log, id);
}

static bool is_of_span(const sm_span_log *log, sm_stack_id stack)
{
    const sm_profile *profile = log->recording->profile;
    return sm_pool_find(&log->names.names, sm_profile_frame_name(profile, sm_profile_leaf(profile, stack))) !=
           SM_POOL_MISSING;
}

void sm_span_log_tick(sm_span_log *log, sm_recorded_sample *sample, uint64_t now_ns, bool is_late)
{
    sm_open_span *newest = settle(log, now_ns);
    int64_t period_ns = log->recording->period_ns, whole_ns = sample->amount * period_ns, wall_ns = 0;
    /* A tick that was missed is as likely to have fallen in measured time as any moment since the last. */
    double unmeasured = 1 - (double)log->measured_ns / ((double)(now_ns - log->ticked_ns) + 1);
    log->missed_periods += (double)(sample->amount - !is_late) * (unmeasured > 0 ? unmeasured : 0);
    log->measured_ns = 0;
    log->ticked_ns = now_ns;
    bool is_repeat =
        is_late && !newest && sample->stack.row && sample->stack.row == log->last_inner_stack.row;
    bool adds_time = !is_repeat && !is_of_span(log, sample->stack);
    log->last_inner_stack = newest ? sample->stack : SM_STACK_ROOT;
    if (adds_time && newest) {
        wall_ns = sm_clamp(whole_ns, 0, newest->wall_ns);
        newest->wall_ns -= wall_ns;
    } else if (adds_time) {
        int64_t missed = (int64_t)(log->missed_periods + 0.5);
        log->missed_periods -= (double)missed;
        wall_ns = (missed + !is_late) * period_ns;
    }
    sample->extra_ns = wall_ns - whole_ns;
}

void sm_span_log_add_open(sm_span_log *log, uint64_t now_ns, bool only_time)
{
    sm_recording *recording = log->recording;
    settle(log, now_ns);
    for (const sm_open_span *span = log->slots.at; span < log->slots.at + log->slots.count; span++) {
        if (span->began_ns && span->roles & SM_SPAN_COUNTED && !only_time)
            (void)SM_VEC_PUSH(&recording->spans,
                              row_of(log, span, (int64_t)(log->settled_ns - span->began_ns)));
        else if (span->began_ns && span->wall_ns)
            (void)SM_VEC_PUSH(&recording->pieces, piece_of(log, span));
    }
}

void sm_span_log_carry_on(sm_span_log *log, const sm_profile *old, uint64_t now_ns)
{
    sm_importer importer = {old, .to = log->recording->profile};
    log->recording_began_ns = now_ns;
    log->has_dropped_rows = false;
    log->frame_of_name.count = 0;
    log->last_inner_stack = SM_STACK_ROOT;
    SM_DICT_CLEAR(&log->pieces);
    for (uint32_t slot = 0; slot < log->slots.count; slot++) {
        sm_open_span *span = &log->slots.at[slot];
        span->wall_ns = 0;
        if (span->began_ns && (!importer.to || sm_import_stack(&importer, &span->stack))) {
            sm_span_log_pause(log, (sm_span_id){span->began_ns, slot}, now_ns);
            sm_span_log_cancel(log, (sm_span_id){span->began_ns, slot});
        }
    }
    sm_importer_fini(&importer);
}
