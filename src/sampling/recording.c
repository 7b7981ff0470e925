/* Gathering samples. */
#include "sampling/recording.h"

enum { MAX_SPREAD_ROWS = 1000 }; /* a process that was stopped for a day must not fill the memory */

void sm_recording_clear(sm_recording *recording)
{
    recording->ticks.count = recording->pieces.count = recording->spans.count = recording->blocks.count = 0;
    recording->peak = (sm_recorded_sample){0};
    recording->unlisted_bytes = 0;
}

void sm_recording_fini(sm_recording *recording)
{
    sm_profile_free(recording->profile);
    recording->profile = NULL;
    SM_VEC_FINI(&recording->threads);
    SM_VEC_FINI(&recording->ticks);
    SM_VEC_FINI(&recording->pieces);
    SM_VEC_FINI(&recording->spans);
    SM_VEC_FINI(&recording->blocks);
}

sm_status sm_recording_add_ticks(sm_recording *recording, sm_recorded_sample sample)
{
    sm_recorded_sample rest = sample;
    sm_recorded_samples *list = &recording->ticks;
    int64_t earliest_ns = list->count ? list->at[list->count - 1].ts_ns : 0;
    for (int64_t rows = rest.amount < MAX_SPREAD_ROWS ? rest.amount : MAX_SPREAD_ROWS; rows > 0; rows--) {
        sm_recorded_sample row = rest;
        rest.amount -= row.amount /= rows;
        rest.cpu_periods -= row.cpu_periods /= rows;
        rest.extra_ns -= row.extra_ns /= rows;
        row.ts_ns -= rest.amount * recording->period_ns;
        row.ts_ns = row.ts_ns > earliest_ns ? row.ts_ns : earliest_ns;
        SM_TRY(SM_VEC_PUSH(list, row));
    }
    return SM_OK;
}

size_t sm_profile_dictionary_bytes(const sm_profile *profile)
{
    return profile->strings.bytes.held_bytes + profile->strings.count * 2 * sizeof(sm_slice) +
           SM_DICT_BYTES(&profile->functions) + SM_DICT_BYTES(&profile->frames) +
           SM_DICT_BYTES(&profile->stacks);
}

size_t sm_recording_size_bytes(const sm_recording *recording)
{
    return (recording->ticks.count + recording->pieces.count) * sizeof(sm_recorded_sample) +
           recording->spans.count * sizeof(sm_recorded_span);
}
