/* As a thread leaves the CPU, the kernel writes a sample of sched_switch or context-switches, which has the
 * stack, and then a switch record. Another switch record marks its return. Without those records, that is
 * marked by the sched_switch of the thread before it, which only a recording of whole CPUs has. Failing both,
 * the next sign of life must do. */
#include "read/formats/perf/data/waits.h"

/* A counter can still overflow between the record of a switch and the switch. */
enum { SWITCHING_NS = 100000, MAX_EARLY = 1 << 16 };

static sm_status report_early(sm_perf_waits *w)
{
    for (size_t i = 0; i < w->early.count; i++) {
        const sm_perf_stretch *s = &w->early.at[i];
        SM_TRY(sm_perf_metrics_stretch(w->metrics, w->names->sink, s->event, s->state, s->duration_ns));
    }
    w->early.count = 0;
    return SM_OK;
}

static sm_status report(sm_perf_waits *w, sm_perf_stretch stretch)
{
    if (stretch.duration_ns <= 0)
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&w->early, stretch));
    return w->metrics->events.count || w->early.count == MAX_EARLY ? report_early(w) : SM_OK;
}

static sm_status end_wait(sm_perf_waits *w, sm_perf_thread_time *t, int64_t ns)
{
    bool was_off = t->is_off;
    if (was_off || !t->is_on)
        t->on_ns = ns = was_off && ns < t->wait.ts ? t->wait.ts : ns;
    t->is_off = false;
    t->is_on = true;
    if (!was_off)
        return SM_OK;
    w->waited_ns += ns - t->wait.ts;
    w->stackless_ns += t->wait_has_stack ? 0 : ns - t->wait.ts;
    return report(w, (sm_perf_stretch){t->wait, ns - t->wait.ts,
                                       t->is_preempted ? SM_PERF_PREEMPTED : SM_PERF_BLOCKED});
}

/* For anything that shows the thread on the CPU, other than the start of its turn. */
static sm_status see_running(sm_perf_waits *w, sm_perf_thread_time *t, int64_t ns)
{
    w->estimated_ns += t->is_off && ns > t->wait.ts && !w->header->has_switch_records ? ns - t->wait.ts : 0;
    return end_wait(w, t, ns);
}

static sm_status leave_cpu(sm_perf_waits *w, sm_perf_thread_time *t, const sm_perf_entry *entry)
{
    SM_TRY(see_running(w, t, entry->ns));
    sm_perf_stretch ran = {.duration_ns = entry->ns > t->on_ns ? entry->ns - t->on_ns : 0};
    t->unsampled_ns =
        ran.duration_ns < INT64_MAX - t->unsampled_ns ? t->unsampled_ns + ran.duration_ns : INT64_MAX;
    t->is_on = false;
    if (w->header->running)
        return SM_OK;
    SM_TRY(sm_perf_names_of_stretch(w->names, entry, "[on-cpu]", &ran.event));
    ran.event.ts = t->on_ns;
    return report(w, ran);
}

static sm_status begin_wait(sm_perf_waits *w, sm_perf_thread_time *t, const sm_perf_entry *entry)
{
    SM_TRY(leave_cpu(w, t, entry));
    t->is_off = true;
    t->is_preempted = entry->is_preempted;
    t->wait.stack = t->blocking;
    t->wait_has_stack = t->blocking.row;
    t->blocking.row = 0;
    return sm_perf_names_of_stretch(w->names, entry, t->wait_has_stack ? NULL : "[off-cpu]", &t->wait);
}

/* NULL for the idle thread, of which each CPU has one. It moves when another is added. */
static sm_status find_thread(sm_perf_waits *w, int32_t tid, sm_perf_thread_time **thread)
{
    *thread = NULL;
    if (tid <= 0)
        return SM_OK;
    if (!sm_id_map_get(&w->by_tid, (uint32_t)tid)) {
        SM_TRY(SM_VEC_COVER(&w->threads, w->threads.count + 1));
        SM_TRY(sm_id_map_set(&w->by_tid, (uint32_t)tid, (uint32_t)w->threads.count));
    }
    *thread = &w->threads.at[sm_id_map_get(&w->by_tid, (uint32_t)tid) - 1];
    return SM_OK;
}

static sm_status take_running(sm_perf_waits *w, sm_perf_thread_time *t, const sm_perf_entry *entry,
                              int64_t *running_ns)
{
    bool is_clock = entry->attr->is_clock;
    if (!t->is_off || entry->ns - t->wait.ts > SWITCHING_NS)
        SM_TRY(see_running(w, t, is_clock && t->is_off ? entry->ns - entry->period : entry->ns));
    int64_t ran_ns = t->is_on && entry->ns > t->on_ns ? entry->ns - t->on_ns : 0;
    *running_ns = is_clock                               ? entry->period
                  : ran_ns < INT64_MAX - t->unsampled_ns ? t->unsampled_ns + ran_ns
                                                         : INT64_MAX;
    t->on_ns = entry->ns;
    t->unsampled_ns = 0;
    return SM_OK;
}

static sm_status take_sample(sm_perf_waits *w, sm_perf_thread_time *t, const sm_perf_entry *entry,
                             sm_stack_id stack, int64_t *running_ns)
{
    sm_perf_stretch waited = {{.stack = stack}, entry->period, SM_PERF_BLOCKED};
    switch (entry->attr->role) {
    case SM_PERF_RUNNING:
        return take_running(w, t, entry, running_ns);
    case SM_PERF_BLOCKING:
        t->blocking = stack;
        w->misses_switches |= !w->header->has_switch_records && entry->period > 1;
        return w->header->has_switch_records || entry->attr->raw.type != PERF_TYPE_TRACEPOINT || t->has_ended
                   ? SM_OK
                   : begin_wait(w, t, entry);
    case SM_PERF_WAITED:
        SM_TRY(sm_perf_names_of_stretch(w->names, entry, NULL, &waited.event));
        return report(w, waited);
    default:
        return t->is_off && entry->ns - t->wait.ts > SWITCHING_NS ? see_running(w, t, entry->ns) : SM_OK;
    }
}

static sm_status take_change(sm_perf_waits *w, sm_perf_thread_time *t, const sm_perf_entry *entry)
{
    switch (entry->kind) {
    case SM_PERF_SWITCH_OUT:
        return t->has_ended ? SM_OK : begin_wait(w, t, entry);
    case SM_PERF_SWITCH_IN:
        t->blocking.row = 0;
        t->is_on = false;
        return end_wait(w, t, entry->ns);
    case SM_PERF_THREAD_END:
        t->has_ended = true;
        return leave_cpu(w, t, entry);
    default:
        *t = t->has_ended ? (sm_perf_thread_time){0} : *t;
        return SM_OK;
    }
}

sm_status sm_perf_waits_take(sm_perf_waits *w, const sm_perf_entry *entry, sm_stack_id stack,
                             int64_t *running_ns)
{
    sm_perf_thread_time *t;
    *running_ns = SM_NULL;
    w->last_ns = entry->ns > w->last_ns ? entry->ns : w->last_ns;
    sm_perf_metrics_start(w->metrics, entry->ns);
    SM_TRY(find_thread(w, entry->tid, &t));
    if (entry->kind != SM_PERF_SAMPLE)
        return t ? take_change(w, t, entry) : SM_OK;
    if (t)
        SM_TRY(take_sample(w, t, entry, stack, running_ns));
    if (w->header->has_switch_records)
        return SM_OK;
    SM_TRY(find_thread(w, entry->next_tid, &t));
    return t ? end_wait(w, t, entry->ns) : SM_OK;
}

sm_status sm_perf_waits_finish(sm_perf_waits *w, int64_t end_ns)
{
    for (size_t i = 0; i < w->threads.count; i++)
        SM_TRY(end_wait(w, &w->threads.at[i], end_ns > w->last_ns ? end_ns : w->last_ns));
    return report_early(w);
}

void sm_perf_waits_fini(sm_perf_waits *w)
{
    sm_id_map_fini(&w->by_tid);
    SM_VEC_FINI(&w->threads);
    SM_VEC_FINI(&w->early);
}
