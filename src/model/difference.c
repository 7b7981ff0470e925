/* Finding the base of a saved difference. */
#include "model/difference.h"

bool sm_label_marks_base(const sm_profile *profile, const sm_label *label)
{
    return sm_slice_is(sm_profile_text(profile, label->key), SM_LABEL_BASE) &&
           sm_slice_is(sm_profile_text(profile, label->text), "true");
}

bool sm_labels_mark_base(const sm_profile *profile, sm_labels_id set)
{
    while (set.row && !sm_label_marks_base(profile, &profile->labels.at[set.row]))
        set = profile->labels.at[set.row].rest;
    return set.row;
}

void sm_profile_settle_bases(sm_profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (!sm_slice_is(sm_profile_text(profile, profile->sources.at[i].format), "pprof"))
            return;
    }
    for (sm_metric_id id = {0}; id.row < profile->metrics.count; id.row++) {
        sm_metric *metric = &profile->metrics.at[id.row];
        if (!metric->base && sm_metric_total(profile, id) != (int64_t)metric->magnitude)
            metric->base = (int64_t)metric->magnitude;
    }
}
