/* Saved differences. `pprof -base` and `-diff_base` save one profile less another, and the latter marks the
 * samples of the base with a label. Such a total is a net change, so shares are of the metric's `base`. */
#ifndef SM_MODEL_DIFFERENCE_H
#define SM_MODEL_DIFFERENCE_H

#include "model/metric.h"

#define SM_LABEL_BASE "pprof::base"

bool sm_label_marks_base(const sm_profile *profile, const sm_label *label);
bool sm_labels_mark_base(const sm_profile *profile, sm_labels_id set);

/* For a reader, once it has added the magnitudes of the marked samples to each base. Where pprof's files have
 * negative values and no marks, the base is the sum of all magnitudes, as in pprof. */
void sm_profile_settle_bases(sm_profile *profile);

/* What shares are of, given the total of what is shown. */
static inline int64_t sm_measure_whole(const sm_measure *measure, int64_t total)
{
    return measure->base ? measure->base : total;
}

#endif
