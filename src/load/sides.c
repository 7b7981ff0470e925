/* The two sides of a comparison. */
#include "load/sides.h"

#include <math.h>

#include "model/quantity.h"

void sm_sides_find(const sm_profile *profile, uint32_t later_input, sm_run_range *sides)
{
    uint32_t runs = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        runs += profile->sources.at[i].input < later_input ? profile->sources.at[i].runs : 0;
    sides[SM_BEFORE] = (sm_run_range){1, runs};
    sides[SM_AFTER] = (sm_run_range){runs + 1, profile->run_count};
}

/* The first of a side's sources with runs that has the metric, or that lacks it; NULL if there is none. */
static const sm_source *find_on_side(const sm_profile *profile, uint32_t later_input, sm_side side,
                                     sm_metric_id metric, bool is_lacking)
{
    for (uint32_t i = 0; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        if (source->runs && (source->input >= later_input) == side &&
            sm_metric_is_lacking(profile, metric, i) == is_lacking)
            return source;
    }
    return NULL;
}

static sm_slice quantity_of(const sm_profile *profile, sm_metric_id metric)
{
    return sm_profile_text(profile, profile->metrics.at[metric.row].quantity);
}

static sm_status refuse(const sm_profile *profile, const sm_source *lacking, sm_metric_id metric,
                        sm_error *error)
{
    sm_error_set(error, "the sides cannot be compared: metric %s is missing from %s, which measures %s",
                 sm_metric_describe(profile, metric).message, sm_profile_text(profile, lacking->path).at,
                 sm_metric_describe(profile, lacking->default_metric).message);
    for (sm_metric_id other = {0}; other.row < profile->metrics.count; other.row++) {
        if (!sm_metric_find_lacking(profile, other)) {
            sm_error_append(error, "; all inputs have '%s'", sm_metric_measure(profile, other).name.at);
            break;
        }
    }
    sm_error_append(error, "\n--normalize compares the shares of each side's default metric.");
    return SM_ERR_NOT_FOUND;
}

/* The earlier side's rows get the values of `from` in place of those of `to`. */
static sm_status move_earlier_side(sm_profile *profile, uint32_t later_input, uint32_t last_run,
                                   sm_metric_id from, sm_metric_id to)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &profile->parts[part];
        for (uint32_t row = 0, end = sm_sums_of_runs(sums, 1, last_run).end; row < end; row++) {
            SM_TRY(sm_profile_add(profile, part, row, to, -sm_sums_value(sums, to, row)));
            SM_TRY(sm_profile_add(profile, part, row, to, sm_sums_value(sums, from, row)));
        }
    }
    profile->metrics.at[to.row].estimated |= profile->metrics.at[from.row].estimated;
    for (sm_offer *offer = profile->offers.at; offer < profile->offers.at + profile->offers.count; offer++) {
        if (profile->sources.at[offer->source].input < later_input && offer->metric.row == from.row)
            offer->metric = to;
    }
    return SM_OK;
}

/* Counts of samples say nothing unless they have one period. Where that is not stated it is measured, and
 * timers vary by a few percent. */
static void prefer_what_was_sampled(const sm_profile *profile, const sm_run_range *sides,
                                    sm_metric_id *metric, sm_warnings *warnings)
{
    sm_slice sampled = quantity_of(profile, *metric);
    if (!sm_slice_ends(sampled, SM_SAMPLES_SUFFIX))
        return;
    sampled.size -= strlen(SM_SAMPLES_SUFFIX);
    bool differs = false, is_stated = true;
    for (size_t i = 0; i < profile->sources.count; i++) {
        is_stated &= profile->sources.at[i].period != 0;
        differs |= profile->sources.at[i].period != profile->sources.at[0].period;
    }
    for (sm_metric_id other = {0}; other.row < profile->metrics.count; other.row++) {
        if (!sm_slice_equal(quantity_of(profile, other), sampled) || sm_metric_find_lacking(profile, other))
            continue;
        double periods[SM_SIDES];
        for (sm_side side = 0; side < SM_SIDES; side++)
            periods[side] = (double)sm_metric_total_of_runs(profile, other, sides[side]) /
                            fmax(1, (double)sm_metric_total_of_runs(profile, *metric, sides[side]));
        if (is_stated ? differs : fabs(periods[SM_AFTER] - periods[SM_BEFORE]) > periods[SM_BEFORE] / 10) {
            *metric = other;
            sm_warn(warnings, "the samples have different periods, so '%s' is compared in their place",
                    sm_metric_measure(profile, other).name.at);
        }
        return;
    }
    if (is_stated && differs)
        sm_warn(warnings,
                "the samples have different periods, and no times; --normalize compares their shares");
}

sm_status sm_sides_agree(sm_profile *profile, uint32_t later_input, sm_diff_options *diff,
                         sm_metric_id *metric, sm_warnings *warnings, sm_error *error)
{
    sm_sides_find(profile, later_input, diff->sides);
    for (sm_side side = 0; side < SM_SIDES; side++) {
        const sm_source *lacking = find_on_side(profile, later_input, side, *metric, true);
        if (!lacking || find_on_side(profile, later_input, side, *metric, false))
            continue;
        if (!diff->normalize || side == SM_BEFORE)
            return refuse(profile, lacking, *metric, error);
        sm_metric_id earlier = *metric;
        *metric = lacking->default_metric;
        diff->is_of_shares = true;
        sm_warn(warnings, "the sides measure %s and %s, so only their shares are compared",
                quantity_of(profile, earlier).at, quantity_of(profile, *metric).at);
        return move_earlier_side(profile, later_input, diff->sides[SM_BEFORE].last, earlier, *metric);
    }
    prefer_what_was_sampled(profile, diff->sides, metric, warnings);
    return SM_OK;
}
