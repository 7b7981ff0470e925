/* Charging each sample with the CPU time since the one before would give a sleep the work that preceded it.
 * Instead, a sample that finds the thread on a core counts in full and one that finds it off counts for
 * nothing, which is right on average. One that finds it runnable, and cannot tell more, gets what the
 * thread's CPU clock shows to be missing. */
#include "sampling/cpu_meter.h"

#include <math.h>

#include "base/number.h"

enum { STANDARD_DEVIATIONS = 2 };

sm_thread_state sm_thread_state_parse(sm_slice stat)
{
    /* "PID (NAME) STATE ...", where the name may hold brackets. */
    sm_slice rest;
    bool is_runnable = sm_slice_cut_last(&stat, ')', &rest) && sm_slice_skip(&rest, " R");
    return is_runnable ? SM_THREAD_RUNNABLE : SM_THREAD_ASLEEP;
}

int sm_thread_core_parse(sm_slice stat)
{
    enum { FIELDS_FROM_NAME = 38 };
    sm_slice rest, field;
    int64_t core;
    bool has_field = sm_slice_cut_last(&stat, ')', &rest);
    for (int i = 0; has_field && i < FIELDS_FROM_NAME; i++)
        has_field = sm_slice_next(&rest, ' ', &field);
    return has_field && sm_parse_i64(field, &core) ? (int)core : -1;
}

/* How much of the time since the last sample counts as CPU time, before it is limited to that. */
static int64_t claim_ns(const sm_cpu_meter *meter, sm_thread_state state, bool has_just_woken,
                        int64_t tick_ns)
{
    /* The kernel bills a thread for waking it, before it is seen to run. That shows as a debt beyond chance.
     */
    if (has_just_woken)
        return meter->owed_ns - (int64_t)(STANDARD_DEVIATIONS * sqrt(meter->variance));
    if (state == SM_THREAD_ON_CORE)
        return meter->owed_ns > tick_ns ? meter->owed_ns : tick_ns;
    return state == SM_THREAD_RUNNABLE ? meter->owed_ns : 0;
}

int64_t sm_cpu_meter_charge(sm_cpu_meter *meter, const sm_profile *profile, sm_cpu_reading now, int64_t ticks)
{
    int64_t elapsed_ns = (int64_t)(now.wall_ns - meter->wall_ns);
    int64_t used_ns = (int64_t)(now.cpu_ns - meter->cpu_ns);
    meter->owed_ns += used_ns;
    meter->wall_ns = now.wall_ns;
    meter->cpu_ns = now.cpu_ns;
    if (elapsed_ns <= 0)
        return 0;
    /* A sample counts for all of the elapsed time or none: a Bernoulli trial, with this variance. */
    meter->variance += (double)used_ns * (double)sm_clamp(elapsed_ns - used_ns, 0, elapsed_ns);
    sm_frame_id leaf = profile->stacks.at[now.stack.row].frame;
    if (now.state == SM_THREAD_ASLEEP) {
        /* Only built-ins wait, and they have no line. PHP code sleeps by accident, as in a page fault. */
        if (leaf.row && !profile->frames.at[leaf.row].line)
            (void)SM_DICT_INTERN(&meter->waits, &leaf, &(uint32_t){0});
        return 0;
    }
    /* A thread that has woken is still in its sleep's frame while it waits for a core. */
    bool has_just_woken = now.state != SM_THREAD_ON_CORE && used_ns < elapsed_ns - elapsed_ns / 10 &&
                          SM_DICT_FIND(&meter->waits, &leaf) != SM_DICT_MISSING;
    int64_t paid_ns = sm_clamp(claim_ns(meter, now.state, has_just_woken, elapsed_ns / ticks), 0, elapsed_ns);
    meter->owed_ns -= paid_ns;
    /* A request's first sample comes after part of a period, and stands for a whole one. */
    meter->fraction += (double)ticks * ((double)paid_ns / (double)elapsed_ns);
    int64_t whole = (int64_t)meter->fraction;
    meter->fraction -= (double)whole;
    return whole;
}

void sm_cpu_meter_fini(sm_cpu_meter *meter)
{
    SM_DICT_FINI(&meter->waits);
}
