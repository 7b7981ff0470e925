/* One thread wakes at each tick and looks at all of the target's. Between ticks it now and then scans for new
 * ones. */
#include "record/attach/sampler.h"

#include <stdio.h>

#include "base/dates.h"
#include "base/number.h"
#include "sampling/recording_profile.h"
#include "sampling/scheduling.h"

enum {
    /* Scans come as often as a hundredth of a core allows, within these bounds. */
    SCAN_PAUSE_FACTOR = 100,
    MIN_SCAN_PAUSE_NS = 20000000,
    MAX_SCAN_PAUSE_NS = SM_NS_PER_S,
    MAX_LATENESS_NS = SM_NS_PER_S, /* beyond it we were suspended, and know nothing of that time */
    MAX_RECORDING_BYTES = 256 << 20
};

sm_status sm_attach_sampler_open(sm_attach_sampler *sampler, const sm_attach_options *options,
                                 sm_error *error)
{
    sampler->options = *options;
    sampler->recording = (sm_recording){.profile = sm_profile_new(),
                                        .period_ns = SM_NS_PER_S / options->hz,
                                        .prefers_cpu = options->prefers_cpu};
    if (!sampler->recording.profile)
        return SM_ERR_MEMORY;
    SM_TRY(sm_target_open(&sampler->target, options->pid, sampler->recording.profile, error));
    snprintf(sampler->name, sizeof sampler->name, "process %d", sampler->target.pid);
    sm_thread_wake_promptly();
    sampler->recording.start_ns = sm_clock_ns(CLOCK_REALTIME);
    sampler->start_ns = sm_clock_ns(CLOCK_MONOTONIC);
    return SM_OK;
}

void sm_attach_sampler_fini(sm_attach_sampler *sampler)
{
    sm_target_fini(&sampler->target);
    sm_recording_fini(&sampler->recording);
}

static sm_status sample_thread(sm_attach_sampler *sampler, sm_attached_thread *thread, int64_t ticks)
{
    sm_recording *recording = &sampler->recording;
    SM_TRY(sm_attached_thread_look(thread));
    if (thread->is_lost)
        return SM_OK;
    int64_t cpu_ticks = sm_attached_thread_charge(thread, (uint64_t)(sampler->start_ns + sampler->elapsed_ns),
                                                  ticks, recording->period_ns);
    if (sm_attached_thread_is_idle(thread))
        return SM_OK;
    if (!thread->row) {
        SM_TRY(SM_VEC_PUSH(&recording->threads, (sm_recorded_thread){thread->pid, thread->tid}));
        thread->row = (uint32_t)recording->threads.count;
    }
    return sm_recording_add_ticks(recording, (sm_recorded_sample){sampler->elapsed_ns, ticks, cpu_ticks,
                                                                  thread->stack, .thread = thread->row - 1});
}

static sm_status sample_all(sm_attach_sampler *sampler, int64_t ticks)
{
    sampler->ticks_due += ticks;
    ticks = (ticks - 1) * sampler->recording.period_ns > MAX_LATENESS_NS ? 1 : ticks;
    sampler->ticks_taken++;
    for (size_t p = 0; p < sampler->target.processes.count; p++) {
        sm_attached_process *process = &sampler->target.processes.at[p];
        for (size_t t = 0; t < process->threads.count; t++) {
            if (!process->threads.at[t].is_lost)
                SM_TRY(sample_thread(sampler, &process->threads.at[t], ticks));
        }
    }
    return SM_OK;
}

static sm_status scan(sm_attach_sampler *sampler)
{
    int64_t before_ns = sm_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    SM_TRY(sm_target_scan(&sampler->target));
    int64_t cost_ns = sm_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    sampler->next_scan_ns =
        sampler->elapsed_ns + sm_clamp(cost_ns * SCAN_PAUSE_FACTOR, MIN_SCAN_PAUSE_NS, MAX_SCAN_PAUSE_NS);
    bool is_full = sm_recording_size_bytes(&sampler->recording) +
                       sm_profile_dictionary_bytes(sampler->recording.profile) >
                   MAX_RECORDING_BYTES;
    if (is_full)
        sm_warn(&sampler->target.warnings,
                "stopped early, with %d MiB of samples; a lower --frequency lets a recording last longer",
                MAX_RECORDING_BYTES >> 20);
    sampler->is_done |= is_full || sampler->target.has_ended;
    return SM_OK;
}

/* A signal cuts it short. */
static void sleep_until(sm_attach_sampler *sampler, int64_t elapsed_ns)
{
    int64_t then_ns = sampler->start_ns + elapsed_ns;
    struct timespec then = {then_ns / SM_NS_PER_S, then_ns % SM_NS_PER_S};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL);
    sampler->elapsed_ns = sm_clock_ns(CLOCK_MONOTONIC) - sampler->start_ns;
}

sm_status sm_attach_sampler_run(sm_attach_sampler *sampler, int64_t span_ns)
{
    int64_t period_ns = sampler->recording.period_ns, begin_ns = sampler->elapsed_ns;
    int64_t end_ns = sampler->options.duration_ns ? sampler->options.duration_ns : INT64_MAX;
    while (!sampler->is_done && sampler->elapsed_ns - begin_ns < span_ns) {
        int64_t tick_ns = (int64_t)sm_tick_due_ns((uint64_t)sampler->start_ns, (uint64_t)sampler->ticks_due,
                                                  (uint64_t)period_ns);
        sleep_until(sampler, sm_clamp(tick_ns, 0, end_ns));
        sampler->elapsed_ns = sm_clamp(sampler->elapsed_ns, 0, end_ns);
        sampler->is_done = sampler->elapsed_ns == end_ns || sampler->options.must_stop();
        if (sampler->elapsed_ns >= tick_ns)
            SM_TRY(sample_all(sampler, 1 + (sampler->elapsed_ns - tick_ns) / period_ns));
        if (sampler->elapsed_ns >= sampler->next_scan_ns)
            SM_TRY(scan(sampler));
    }
    return SM_OK;
}

sm_status sm_attach_sampler_fill_profile(sm_attach_sampler *sampler, int64_t since_ns)
{
    sm_recording part = sampler->recording; /* borrows all that it has */
    size_t first = part.ticks.count;
    while (first && part.ticks.at[first - 1].ts_ns >= since_ns)
        first--;
    if (first) {
        part.ticks.at += first;
        part.ticks.count -= first;
    }
    return sm_recording_fill_profile(&part, sampler->name, "stackmill " SM_VERSION, sampler->elapsed_ns,
                                     SM_NO_LABELS);
}
