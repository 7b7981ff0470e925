/* Leaving out the runs that were kept for a reason. */
#include "load/fair_runs.h"

#include <inttypes.h>

#include "model/metric.h"
#include "model/runs.h"

typedef struct side_survey {
    bool has_runs, has_fair;
} side_survey;

/* Surveys the runs that have the metric in `with`, and the others in `without`. Both are by side. */
static void mark_unfair(const sm_profile *profile, sm_metric_id metric, side_survey *with,
                        side_survey *without, bool *is_unfair)
{
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        side_survey *sides = sm_metric_is_lacking(profile, metric, source) ? without : with;
        for (uint32_t end = run + profile->sources.at[source].runs; run < end; run++) {
            side_survey *side = &sides[sm_profile_run(profile, run).side];
            is_unfair[run] = !sm_profile_is_fair_run(profile, run);
            side->has_runs = true;
            side->has_fair |= !is_unfair[run];
        }
    }
}

static void warn_of_bias(const side_survey *sides, sm_side side, sm_warnings *warnings)
{
    const char *which = !sides[SM_AFTER].has_runs ? ""
                        : side == SM_BEFORE       ? " on the earlier side"
                                                  : " on the later side";
    sm_warn(warnings, "no run%s was drawn at random (see the label `kept`), so the figures are not typical",
            which);
}

sm_status sm_fair_runs_keep(sm_profile *profile, sm_metric_id metric, uint64_t dropped_before,
                            bool *is_biased, sm_warnings *warnings)
{
    side_survey sides[SM_SIDES] = {0}, lacking[SM_SIDES] = {0};
    bool *is_dropped = SM_NEW_ARRAY(bool, profile->run_count);
    if (!is_dropped)
        return SM_ERR_MEMORY;
    mark_unfair(profile, metric, sides, lacking, is_dropped);
    /* With --normalize, a side can be compared by a metric of its own. */
    for (sm_side side = 0; side < SM_SIDES; side++)
        sides[side] = sides[side].has_runs ? sides[side] : lacking[side];
    for (sm_side side = 0; side < SM_SIDES; side++) {
        if (sides[side].has_runs && !sides[side].has_fair) {
            *is_biased = true;
            warn_of_bias(sides, side, warnings);
        }
    }
    uint64_t count = dropped_before;
    for (uint32_t run = 1; run <= profile->run_count; run++)
        count += is_dropped[run] &= sides[sm_profile_run(profile, run).side].has_fair;
    if (count)
        sm_warn(warnings, "%" PRIu64 " run%s left out for not being drawn at random (see the label `kept`)",
                count, count == 1 ? "" : "s");
    sm_status status = count > dropped_before ? sm_profile_drop_runs(profile, is_dropped) : SM_OK;
    free(is_dropped);
    return status;
}
