/* The two sides of a comparison. */
#include "load/sides.h"

#include <math.h>

#include "model/labels.h"
#include "model/quantity.h"
#include "model/rewrite.h"
#include "transform/php_names.h"

sm_status sm_sides_by_input(sm_profile *profile, uint32_t later_input)
{
    uint32_t number = 0;
    for (const sm_source *source = profile->sources.at; source < profile->sources.at + profile->sources.count;
         source++) {
        for (uint32_t last = number + source->runs; number < last;) {
            sm_run run = sm_profile_run(profile, ++number);
            run.side = source->input >= later_input;
            SM_TRY(sm_profile_set_run(profile, number, run));
        }
    }
    return SM_OK;
}

sm_status sm_sides_from_two_counts(sm_profile *profile, bool *has_two_counts)
{
    sm_metric_id counts[SM_SIDES] = {[SM_AFTER] = profile->default_metric};
    *has_two_counts = !sm_metric_choose(profile, SM_METRIC_BEFORE, &counts[SM_BEFORE], &(sm_error){0}) &&
                      counts[SM_BEFORE].row != counts[SM_AFTER].row &&
                      !sm_metric_find_lacking(profile, counts[SM_BEFORE]);
    if (!*has_two_counts)
        return SM_OK;
    unsigned places = profile->metrics.at[counts[SM_BEFORE].row].places;
    SM_TRY(sm_metric_refine(profile, counts[SM_AFTER], places));
    SM_TRY(sm_metric_refine(profile, counts[SM_BEFORE], profile->metrics.at[counts[SM_AFTER].row].places));
    for (size_t i = 0; i < profile->sources.count; i++)
        profile->sources.at[i].runs = i ? 0 : SM_SIDES;
    profile->run_count = SM_SIDES;
    profile->runs.count = 0;
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    const sm_sums *old = &rewrite.old[SM_PART_SAMPLES];
    sm_status status = SM_OK;
    for (sm_side side = 0; !status && side < SM_SIDES; side++) {
        status = sm_profile_set_run(profile, side + 1, (sm_run){.size = 1, .side = side});
        for (uint32_t i = 0, row; !status && i < old->keys.count; i++) {
            int64_t value = sm_sums_value(old, counts[side], i);
            sm_sum_key key = {old->keys.at[i].stack, .run = side + 1};
            status = value ? sm_profile_row(profile, SM_PART_SAMPLES, key, &row) : SM_OK;
            if (value && !status)
                status = sm_profile_add(profile, SM_PART_SAMPLES, row, counts[SM_AFTER], value);
        }
    }
    sm_rewrite_fini(&rewrite);
    return status;
}

static bool has_side(const sm_profile *profile, uint32_t runs_before, uint32_t count, sm_side side)
{
    for (uint32_t run = runs_before + 1; run <= runs_before + count; run++) {
        if (sm_profile_run(profile, run).side == side)
            return true;
    }
    return false;
}

/* The first source with a run on this side that has the metric, or that lacks it; NULL if there is none. */
static const sm_source *find_on_side(const sm_profile *profile, sm_side side, sm_metric_id metric,
                                     bool is_lacking)
{
    for (uint32_t i = 0, runs = 0; i < profile->sources.count; runs += profile->sources.at[i++].runs) {
        if (has_side(profile, runs, profile->sources.at[i].runs, side) &&
            sm_metric_is_lacking(profile, metric, i) == is_lacking)
            return &profile->sources.at[i];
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
static sm_status move_earlier_side(sm_profile *profile, sm_metric_id from, sm_metric_id to)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &profile->parts[part];
        for (uint32_t row = 0; row < sums->keys.count; row++) {
            if (sm_profile_run(profile, sums->keys.at[row].run).side != SM_BEFORE)
                continue;
            SM_TRY(sm_profile_add(profile, part, row, to, -sm_sums_value(sums, to, row)));
            SM_TRY(sm_profile_add(profile, part, row, to, sm_sums_value(sums, from, row)));
        }
    }
    profile->metrics.at[to.row].estimated |= profile->metrics.at[from.row].estimated;
    sm_offer *offer = profile->offers.at, *end = offer + profile->offers.count;
    for (uint32_t i = 0, runs = 0; i < profile->sources.count; runs += profile->sources.at[i++].runs) {
        bool is_earlier = has_side(profile, runs, profile->sources.at[i].runs, SM_BEFORE);
        for (; offer < end && offer->source == i; offer++)
            offer->metric = is_earlier && offer->metric.row == from.row ? to : offer->metric;
    }
    return SM_OK;
}

static double total_of_side(const sm_profile *profile, sm_metric_id metric, sm_side side)
{
    double total = 0;
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        if (sm_profile_run(profile, run).side == side)
            total += (double)sm_metric_total_of_runs(profile, metric, (sm_run_range){run, run});
    }
    return total;
}

/* Counts of samples say nothing unless they have one period. Where that is not stated it is measured, and
 * timers vary by a few percent. */
static void prefer_what_was_sampled(const sm_profile *profile, sm_metric_id *metric, sm_warnings *warnings)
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
            periods[side] =
                total_of_side(profile, other, side) / fmax(1, total_of_side(profile, *metric, side));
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

sm_status sm_sides_agree(sm_profile *profile, sm_comparison *comparison, sm_metric_id *metric,
                         sm_warnings *warnings, sm_error *error)
{
    for (sm_side side = 0; side < SM_SIDES; side++) {
        const sm_source *lacking = find_on_side(profile, side, *metric, true);
        if (!lacking || find_on_side(profile, side, *metric, false))
            continue;
        if (!comparison->normalize || side == SM_BEFORE)
            return refuse(profile, lacking, *metric, error);
        sm_metric_id earlier = *metric;
        *metric = lacking->default_metric;
        comparison->is_of_shares = true;
        sm_warn(warnings, "the sides measure %s and %s, so only their shares are compared",
                quantity_of(profile, earlier).at, quantity_of(profile, *metric).at);
        return move_earlier_side(profile, earlier, *metric);
    }
    prefer_what_was_sampled(profile, metric, warnings);
    return SM_OK;
}

sm_status sm_sides_reduce(sm_profile **profile, sm_comparison *comparison, sm_metric_id metric,
                          sm_slice label, sm_label_changes *changes, sm_warnings *warnings, sm_error *error)
{
    for (sm_side side = 0; side < SM_SIDES; side++) {
        if (!has_side(*profile, 0, (*profile)->run_count, side))
            return sm_fail(error, SM_ERR_NOT_FOUND, "the %s side has no run to compare",
                           side == SM_BEFORE ? "earlier" : "later");
    }
    /* Names are matched while the runs still show which deploy had which, and replaced once the rows are few.
     */
    sm_run_groups pages;
    sm_name_alignment *alignment = NULL;
    sm_status status = sm_run_groups_init(&pages, *profile, (sm_label_keys){&SM_SLICE(SM_LABEL_PATH), 1});
    status = status ? status : sm_name_alignment_new(*profile, &alignment);
    if (!status && label.size)
        status = sm_label_changes_find(changes, *profile, &pages, metric, label, comparison);
    status = status ? status : sm_batches_make(*profile, &pages, metric, comparison, warnings);
    status = status ? status : sm_name_alignment_apply(alignment, profile);
    sm_name_alignment_free(alignment);
    sm_run_groups_fini(&pages);
    return status == SM_ERR_LIMIT ? sm_fail(error, status, SM_TOO_LARGE_TO_COMPARE) : status;
}
