/* Pairing beginnings with ends, and nesting slices by time. */
#include "read/formats/trace_event/slices.h"

static inline bool precedes(const sm_trace_slice *a, const sm_trace_slice *b, bool longer_first)
{
    return a->start_ns < b->start_ns || (a->start_ns == b->start_ns && longer_first && a->end_ns > b->end_ns);
}

/* A stable merge sort that moves only what is out of place. Most writers put a slice at its start, or just
 * after those that it holds. */
static sm_status sort(sm_trace_slice *slices, size_t count, bool longer_first, sm_trace_slices *spare)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t middle = width; middle < count; middle += 2 * width) {
            size_t left = middle, right = middle, end = middle + width < count ? middle + width : count;
            while (right < end && precedes(&slices[right], &slices[middle - 1], longer_first))
                right++;
            size_t moved = right - middle;
            if (!moved)
                continue;
            SM_TRY(SM_VEC_RESERVE(spare, moved));
            memcpy(spare->at, slices + middle, moved * sizeof *slices);
            while (moved) {
                bool is_left =
                    left > middle - width && precedes(&spare->at[moved - 1], &slices[left - 1], longer_first);
                slices[--right] = is_left ? slices[--left] : spare->at[--moved];
            }
        }
    }
    return SM_OK;
}

static sm_status sort_slices(sm_trace_slices *slices, bool longer_first)
{
    size_t sorted = 1;
    while (sorted < slices->count && !precedes(&slices->at[sorted], &slices->at[sorted - 1], longer_first))
        sorted++;
    sm_trace_slices spare = {0};
    sm_status status = sorted < slices->count ? sort(slices->at, slices->count, longer_first, &spare) : SM_OK;
    SM_VEC_FINI(&spare);
    return status;
}

sm_status sm_trace_slices_sort(sm_trace_slices *slices)
{
    return sort_slices(slices, false);
}

static sm_status end_slice(sm_trace_slice *slices, sm_sink *sink, sm_u64_vec *open, sm_trace_slice end)
{
    size_t at = open->count;
    while (at && end.frame && slices[open->at[at - 1]].frame != end.frame)
        at--;
    SM_TRY(sm_sink_charge(sink, open->count - at));
    if (!at)
        return sm_sink_pass_over(sink, SM_SLICE("ends of slices that never began"), 1);
    slices[open->at[at - 1]].end_ns = end.start_ns;
    for (; at < open->count; at++)
        open->at[at - 1] = open->at[at];
    open->count--;
    return SM_OK;
}

sm_status sm_trace_slices_pair(sm_trace_slices *slices, sm_sink *sink, int64_t last_ns)
{
    sm_u64_vec open = {0};
    size_t kept = 0;
    sm_status status = sm_trace_slices_sort(slices);
    for (size_t i = 0; !status && i < slices->count; i++) {
        sm_trace_slice slice = slices->at[i];
        if (slice.end_ns == SM_TRACE_END) {
            status = end_slice(slices->at, sink, &open, slice);
            continue;
        }
        if (slice.end_ns == SM_TRACE_BEGIN) {
            slice.end_ns = last_ns;
            status = SM_VEC_PUSH(&open, kept);
        }
        slices->at[kept++] = slice;
    }
    slices->count = kept;
    SM_VEC_FINI(&open);
    return status;
}

static sm_status leave(sm_call_tracker *calls)
{
    SM_TRY(sm_calls_advance(calls, &sm_calls_innermost(calls)->tag));
    return sm_calls_leave(calls);
}

/* A slice goes into the innermost open one that holds all of it and has that much time to spare. Slices that
 * overlap thus become siblings: the clock goes back from the end of one to the start of the next, and each
 * keeps its length. Only what can come from rounding, up to 1 us and 1%, is cut off to make a slice fit. */
static sm_status enter(sm_call_tracker *calls, sm_trace_slice slice, const sm_event *threads)
{
    while (calls->open.count) {
        int64_t end_ns = sm_calls_innermost(calls)->tag;
        if (end_ns > slice.start_ns) {
            SM_TRY(sm_calls_advance(calls, &slice.start_ns));
            int64_t self_ns = sm_calls_self(calls, 0), limit_ns = self_ns < 0 ? end_ns + self_ns : end_ns;
            int64_t excess_ns = slice.end_ns - limit_ns;
            if (excess_ns <= 0 || (excess_ns <= 1000 && excess_ns * 100 <= slice.end_ns - slice.start_ns))
                return sm_calls_enter(calls, (sm_frame_id){slice.frame},
                                      excess_ns > 0 ? limit_ns : slice.end_ns);
        }
        SM_TRY(leave(calls));
    }
    calls->thread = threads[slice.thread];
    SM_TRY(sm_calls_advance(calls, &slice.start_ns));
    return sm_calls_enter(calls, (sm_frame_id){slice.frame}, slice.end_ns);
}

sm_status sm_trace_slices_report(sm_trace_slices *slices, sm_call_tracker *calls, const sm_event *threads)
{
    SM_TRY(sort_slices(slices, true));
    for (size_t i = 0; i < slices->count; i++)
        SM_TRY(enter(calls, slices->at[i], threads));
    while (calls->open.count)
        SM_TRY(leave(calls));
    SM_VEC_FINI(slices);
    return SM_OK;
}
