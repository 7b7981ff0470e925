/* Joining and sorting runs. */
#include "model/runs.h"

#include <stdio.h>

#include "model/rewrite.h"

/* What all the sources with runs have in common. */
static sm_status describe_sum(sm_profile *profile, sm_source *sum, size_t *count)
{
    for (sm_source *s = profile->sources.at; s < profile->sources.at + profile->sources.count; s++) {
        if (!s->runs)
            continue;
        if (!(*count)++)
            *sum = *s;
        if (s->format.row != sum->format.row)
            SM_TRY(sm_profile_string(profile, SM_SLICE("mixed"), &sum->format));
        sum->producer.row *= s->producer.row == sum->producer.row;
        sum->period *= s->period == sum->period && s->period_unit.row == sum->period_unit.row;
        sum->start_ns = s->start_ns < sum->start_ns ? s->start_ns : sum->start_ns;
        sum->detail |= s->detail;
        sum->marks_recursion &= s->marks_recursion;
        s->runs = 0;
    }
    char name[64];
    snprintf(name, sizeof name, "the sum of %zu inputs", *count);
    sum->duration_ns = 0;
    sum->runs = 1;
    return sm_profile_string(profile, sm_slice_of(name), &sum->path);
}

static sm_status add_sum_source(sm_profile *profile)
{
    sm_source sum = {0};
    size_t count = 0;
    SM_TRY(describe_sum(profile, &sum, &count));
    size_t offer_count = profile->offers.count;
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++) {
        size_t offered = 0;
        for (size_t i = 0; i < offer_count; i++)
            offered += profile->offers.at[i].metric.row == m.row;
        if (offered >= count)
            SM_TRY(SM_VEC_PUSH(&profile->offers, (sm_offer){(uint32_t)profile->sources.count, m}));
    }
    return SM_VEC_PUSH(&profile->sources, sum);
}

sm_status sm_profile_join_runs(sm_profile *profile)
{
    if (profile->run_count <= 1)
        return SM_OK;
    profile->run_count = 1;
    if (profile->sources.count == 1)
        profile->sources.at[0].runs = 1;
    else
        SM_TRY(add_sum_source(profile));
    return sm_profile_collapse(profile, true, false);
}

sm_status sm_profile_sort_runs(sm_profile *profile)
{
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        for (sm_part part = 0; part < SM_PART_COUNT; part++) {
            const sm_sum_key *keys = rewrite.old[part].keys.at;
            for (uint32_t row = 0; !status && row < rewrite.old[part].keys.count; row++) {
                if (keys[row].run == run)
                    status = sm_rewrite_carry(&rewrite, part, row, part, keys[row], SM_CARRY_ALL);
            }
        }
    }
    sm_rewrite_fini(&rewrite);
    return status;
}
