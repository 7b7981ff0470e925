/* Running totals of the heap. Frees that are yet to come wait in a binary heap, by time. */
#include "analysis/heap/replay.h"

#include "read/sink_events.h"

typedef struct coming_free {
    int64_t ts, bytes;
    uint32_t process;
} coming_free;

typedef struct replay {
    const sm_rowset *view;
    SM_DICT(int64_t) pids;
    sm_i64_vec totals; /* by process */
    uint32_t process;  /* of the last row */
    SM_VEC(coming_free) frees;
} replay;

const sm_events *sm_heap_table(const sm_profile *profile)
{
    const sm_events *table = sm_profile_find_table(profile, SM_SLICE("heap"));
    bool is_ours = table && sm_profile_find_column(profile, table, SM_SLICE("freed_ts")) ==
                                SM_EVENT_COMMON + SM_HEAP_FREED_TS;
    return is_ours ? table : NULL;
}

static inline int64_t common(const sm_rowset *view, uint32_t position, uint32_t column)
{
    return sm_events_get(view->table, column, sm_rowset_row(view, position));
}

static inline int64_t own(const sm_rowset *view, uint32_t position, uint32_t cell)
{
    return common(view, position, SM_EVENT_COMMON + cell);
}

static inline bool is_of_dump(const sm_rowset *view, uint32_t position)
{
    return own(view, position, SM_HEAP_LEAKED) == SM_NULL;
}

static sm_status push_free(replay *r, coming_free added)
{
    size_t at = r->frees.count;
    SM_TRY(SM_VEC_PUSH(&r->frees, added));
    for (; at && r->frees.at[(at - 1) / 2].ts > added.ts; at = (at - 1) / 2)
        r->frees.at[at] = r->frees.at[(at - 1) / 2];
    r->frees.at[at] = added;
    return SM_OK;
}

static void pop_free(replay *r)
{
    coming_free *frees = r->frees.at, last = frees[--r->frees.count];
    size_t at = 0;
    for (size_t child = 1; child < r->frees.count; at = child, child = 2 * child + 1) {
        child += child + 1 < r->frees.count && frees[child + 1].ts < frees[child].ts;
        if (frees[child].ts >= last.ts)
            break;
        frees[at] = frees[child];
    }
    frees[at] = last;
}

static inline sm_status find_process(replay *r, uint32_t position)
{
    int64_t pid = common(r->view, position, SM_EVENT_PID);
    if (r->totals.count && r->pids.at[r->process] == pid)
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&r->pids, &pid, &r->process));
    return SM_VEC_COVER(&r->totals, r->pids.count);
}

static inline sm_status apply(replay *r, uint32_t position, bool is_dump)
{
    const sm_rowset *view = r->view;
    SM_TRY(find_process(r, position));
    int64_t size = own(view, position, SM_HEAP_SIZE), freed_ts = own(view, position, SM_HEAP_FREED_TS);
    int64_t change = is_dump ? size - own(view, position, SM_HEAP_FREED) : size;
    if (__builtin_add_overflow(r->totals.at[r->process], change, &r->totals.at[r->process]))
        return SM_ERR_LIMIT;
    return freed_ts == SM_NULL
               ? SM_OK
               : push_free(r,
                           (coming_free){freed_ts, size - own(view, position, SM_HEAP_LEAKED), r->process});
}

/* Applies the events that happen as one, from `*position` on, and moves past them. */
static sm_status apply_moment(replay *r, uint32_t *position, uint32_t end)
{
    int64_t ts = common(r->view, *position, SM_EVENT_TS);
    for (; r->frees.count && r->frees.at[0].ts <= ts; pop_free(r))
        r->totals.at[r->frees.at[0].process] -= r->frees.at[0].bytes;
    bool is_dump = is_of_dump(r->view, *position);
    SM_TRY(apply(r, (*position)++, is_dump));
    for (; is_dump && *position < end && common(r->view, *position, SM_EVENT_TS) == ts; ++*position)
        SM_TRY(apply(r, *position, is_of_dump(r->view, *position)));
    return SM_OK;
}

static sm_status replay_run(replay *r, uint32_t end, int64_t *live, sm_heap_peak *peak)
{
    r->frees.count = r->totals.count = 0;
    SM_DICT_FINI(&r->pids);
    for (uint32_t position = peak->begin, next = position; position < end;) {
        SM_TRY(apply_moment(r, &next, end));
        for (bool is_alone = next == position + 1; position < next; position++) {
            if (!is_alone)
                SM_TRY(find_process(r, position));
            int64_t total = r->totals.at[r->process];
            if (live)
                live[position] = total;
            if (total > peak->bytes)
                *peak = (sm_heap_peak){total,
                                       common(r->view, position, SM_EVENT_TS),
                                       r->pids.at[r->process],
                                       peak->run,
                                       peak->begin,
                                       next};
        }
    }
    return SM_OK;
}

sm_status sm_heap_replay(const sm_rowset *view, int64_t *live, sm_heap_peaks *peaks)
{
    replay r = {.view = view};
    sm_status status = SM_OK;
    for (uint32_t end = 0; !status && end < view->count;) {
        sm_heap_peak peak = {.run = (uint32_t)common(view, end, SM_EVENT_RUN), .begin = end};
        while (end < view->count && common(view, end, SM_EVENT_RUN) == peak.run)
            end++;
        status = replay_run(&r, end, live, &peak);
        if (!status && peak.bytes)
            status = SM_VEC_PUSH(peaks, peak);
    }
    SM_DICT_FINI(&r.pids);
    SM_VEC_FINI(&r.totals);
    SM_VEC_FINI(&r.frees);
    return status;
}

int64_t sm_heap_held(const sm_rowset *view, const sm_heap_peak *peak, uint32_t position)
{
    if (common(view, position, SM_EVENT_PID) != peak->pid)
        return 0;
    if (is_of_dump(view, position))
        return own(view, position, SM_HEAP_SIZE) - own(view, position, SM_HEAP_FREED);
    int64_t freed_ts = own(view, position, SM_HEAP_FREED_TS);
    bool is_freed = freed_ts != SM_NULL && freed_ts <= peak->ts && position + 1 < peak->end;
    return own(view, position, is_freed ? SM_HEAP_LEAKED : SM_HEAP_SIZE);
}
