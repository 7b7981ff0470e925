/* Matching functions against the rules. Each pattern runs once for each distinct function. */
#include "transform/frame_filter.h"

#include <inttypes.h>

#include "filter/pattern.h"

const char *const sm_frame_rule_names[SM_FRAME_RULES] = {"focus", "ignore", "hide", "show"};

static sm_status mark_pattern(sm_frame_filter *filter, const sm_profile *profile, sm_frame_rule rule,
                              const char *text, sm_error *error)
{
    sm_pattern *pattern;
    sm_error option, reason;
    bool is_used = false;
    sm_error_set(&option, "--%s", sm_frame_rule_names[rule]);
    sm_status status = sm_pattern_new(sm_slice_of(text), &pattern);
    for (sm_function_id id = {1}; !status && id.row < profile->functions.count; id.row++) {
        bool found;
        status =
            sm_pattern_match_function(pattern, profile, sm_profile_identity(profile, id), &found, &reason);
        filter->rules[id.row] |= (uint8_t)(found << rule);
        is_used |= found;
    }
    if (status)
        sm_error_set(error, "%s: %s", option.message, sm_error_text(&reason, status));
    else if (!is_used)
        status = sm_pattern_warn_unused(pattern, option.message, &filter->warnings, error);
    sm_pattern_free(pattern);
    return status;
}

static void mark_ids(sm_frame_filter *filter, const sm_profile *profile, sm_frame_rule rule,
                     const sm_i64_vec *ids)
{
    size_t found = 0;
    for (sm_function_id id = {1}; ids->count && id.row < profile->functions.count; id.row++) {
        int64_t own = sm_profile_public_id(profile, id);
        for (size_t i = 0; i < ids->count; i++) {
            filter->rules[id.row] |= (uint8_t)((ids->at[i] == own) << rule);
            found += ids->at[i] == own;
        }
    }
    if (found < ids->count)
        sm_warn(&filter->warnings, "a function to %s is not in this profile", sm_frame_rule_names[rule]);
}

static bool is_given(const sm_frame_options *options, sm_frame_rule rule)
{
    return options->patterns[rule].count || options->ids[rule].count;
}

sm_status sm_frame_filter_init(sm_frame_filter *filter, const sm_profile *profile,
                               const sm_frame_options *options, sm_error *error)
{
    *filter = (sm_frame_filter){SM_NEW_ARRAY(uint8_t, profile->functions.count),
                                .has_focus = is_given(options, SM_FOCUS)};
    if (!filter->rules)
        return SM_ERR_MEMORY;
    for (sm_frame_rule rule = 0; rule < SM_FRAME_RULES; rule++) {
        for (size_t i = 0; i < options->patterns[rule].count; i++)
            SM_TRY(mark_pattern(filter, profile, rule, options->patterns[rule].at[i], error));
        mark_ids(filter, profile, rule, &options->ids[rule]);
    }
    unsigned used = 0;
    for (uint32_t row = 1; row < profile->functions.count; row++) {
        if (is_given(options, SM_SHOW) && !(filter->rules[row] >> SM_SHOW & 1))
            filter->rules[row] |= 1U << SM_HIDE;
        used |= filter->rules[row];
    }
    filter->is_focus_found = used >> SM_FOCUS & 1;
    filter->ignores = used >> SM_IGNORE & 1;
    filter->hides = used >> SM_HIDE & 1;
    for (uint32_t row = 1; options->no_inline && row < profile->frames.count; row++)
        filter->no_inline |= profile->frames.at[row].inlined != 0;
    if (options->no_inline && !filter->no_inline)
        sm_warn(&filter->warnings, "--no-inline changes nothing: the input marks no frame as inlined");
    return SM_OK;
}

void sm_frame_filter_fini(sm_frame_filter *filter)
{
    free(filter->rules);
    sm_pool_fini(&filter->warnings);
}

bool *sm_frame_filter_stacks(const sm_frame_filter *filter, const sm_profile *profile)
{
    uint32_t count = profile->stacks.count;
    uint8_t *rules = SM_NEW_ARRAY(uint8_t, count), wanted = (uint8_t)(filter->has_focus << SM_FOCUS);
    for (uint32_t row = 1; rules && row < count; row++) {
        sm_stack stack = profile->stacks.at[row];
        rules[row] =
            rules[stack.parent.row] | filter->rules[profile->frames.at[stack.frame.row].function.row];
    }
    for (uint32_t row = 0; rules && row < count; row++)
        rules[row] = (rules[row] & (1U << SM_FOCUS | 1U << SM_IGNORE)) == wanted;
    return (bool *)rules;
}
